"""Arrays, sparse matrices, lists and DataFrames, handled alike."""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats
from sklearn.utils import check_array

from imbalance_resample.labels import Indices


def take_rows(data: Any, rows: Indices) -> Any:
    """Return the given rows of `data`, in the same kind of container, with the same dtypes."""
    if sparse.issparse(data):
        return data.tocsr()[rows].asformat(data.format)
    if isinstance(data, list | tuple):
        return type(data)(data[row] for row in rows.tolist())
    frame = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(frame, nw.DataFrame | nw.Series):
        return frame[rows].to_native()
    return data[rows] if hasattr(data, "__getitem__") else np.asarray(data)[rows]


def as_numbers(X: Any) -> Any:
    """Replace values by their ranks in each column: all that trees read, and safe in float32."""
    if sparse.issparse(X):
        return X
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        values = check_array(X, ensure_all_finite="allow-nan", input_name="X")
        return stats.rankdata(values, method="dense", axis=0, nan_policy="omit")
    if not frame.columns:
        raise ValueError("X has no columns.")
    return np.column_stack([_ranks(column) for column in frame.iter_columns()])


def _ranks(column: "nw.Series[Any]") -> NDArray[np.float32]:
    present = ~column.is_null()
    values = column.filter(present)
    if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
        values = values.cast(nw.String)
    ranks = np.full(len(column), np.nan, dtype=np.float32)
    if len(values):  # Older pyarrow cannot rank an empty column.
        ranks[present.to_numpy()] = values.rank("dense").to_numpy()
    return ranks
