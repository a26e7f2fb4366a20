"""Opening whatever the user passed as `X`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe, is_pandas_dataframe, is_polars_dataframe
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from cascade_core._data.cells import (
    Cells,
    Numbers,
    array_cells,
    find_levels,
    pandas_cells,
    series_cells,
)
from cascade_core._runtime.arrays import Matrix, dense

_PLAIN_NUMBERS = {nw.Float32, nw.Float64, nw.Int8, nw.Int16, nw.Int32, nw.Int64}


@dataclass(frozen=True, eq=False)
class CellTable:
    """Named columns that a `CellReader` has read, as from a file. Estimators take it as `X`."""

    columns: dict[str, Cells]
    missing: tuple[str, ...] = ()
    """The reader's own spellings of a missing cell, for a model to remember."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        first = next(iter(self.columns.values()))
        return len(first.values if isinstance(first, Numbers) else first.codes), len(self.columns)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: NDArray[np.intp]) -> "CellTable":
        return replace(self, columns={name: x.take(rows) for name, x in self.columns.items()})


class Source(NamedTuple):
    """The user's table, of which nothing has been converted yet."""

    shape: tuple[int, int]
    labels: list[Any] | None
    """The column names, of any type. None for an array."""
    cells: Callable[[int], Cells]
    """Reads the column at a position."""
    matrix: Matrix | None = None
    """The whole table, if it is numbers already."""
    is_sparse: bool = False
    numeric_block: Callable[[NDArray[np.intp]], tuple[NDArray[np.bool_], Matrix]] | None = None
    """Tells which of some columns have a numeric dtype, and reads those in one go."""
    missing: tuple[str, ...] = ()


def open_table(X: Any) -> Source:
    """Open a DataFrame, an array, a list of rows or a sparse matrix."""
    if isinstance(X, CellTable):
        source = Source(
            X.shape, list(X.columns), list(X.columns.values()).__getitem__, missing=X.missing
        )
    elif is_pandas_dataframe(X):
        source = _open_pandas(X)
    elif isinstance(frame := nw.from_native(X, pass_through=True), nw.DataFrame | nw.LazyFrame):
        source = _open_frame(frame.collect() if isinstance(frame, nw.LazyFrame) else frame)
    else:
        return _open_sparse(X) if sparse.issparse(X) else _open_array(X)
    if 0 in source.shape:
        raise ValueError(f"X needs at least one row and one column; its shape is {source.shape}.")
    return source


def open_new_rows(X: Any) -> Source:
    """Open a table to predict. A frame of one row is read whole: its columns each cost too much."""
    if is_pandas_dataframe(X) and X.shape[0] == 1 and X.shape[1]:
        row = X.to_numpy(object)[0].tolist()
        return _open_row(row, X.columns.tolist(), lambda at: pandas_cells(X.iloc[:, at]))
    source = open_table(X)
    if source.shape[0] == 1 and is_polars_dataframe(X):
        return _open_row(list(X.row(0)), X.columns, source.cells)
    return source


def _open_row(row: list[Any], labels: list[Any], by_dtype: Callable[[int], Cells]) -> Source:
    def cells(position: int) -> Cells:
        return find_levels([row[position]]) if type(row[position]) is str else by_dtype(position)

    def numeric_block(positions: NDArray[np.intp]) -> tuple[NDArray[np.bool_], Matrix]:
        values = [row[position] for position in positions.tolist()]
        found = [type(value) in (float, int, bool) or value is None for value in values]
        return np.array(found), np.array([list(compress(values, found))], np.float64)

    return Source((1, len(row)), labels, cells, numeric_block=numeric_block)


def is_matrix(X: Any) -> bool:
    """Tell whether `X` is a plain two-dimensional array of real numbers, with some in it."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf" and X.size > 0


def _open_pandas(frame: Any) -> Source:
    dtypes = frame.dtypes.tolist()
    kinds = [dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in dtypes]

    def numeric_block(positions: NDArray[np.intp]) -> tuple[NDArray[np.bool_], Matrix]:
        found = np.array([kind in "biuf" for kind in kinds])[positions]
        return found, frame.take(positions[found], axis=1).to_numpy(np.float64)

    is_numeric = set(kinds) <= set("iuf") or set(kinds) == {"b"}
    others = (dtype for dtype, kind in zip(dtypes, kinds, strict=True) if kind == "O")
    return Source(
        frame.shape,
        frame.columns.tolist(),
        lambda position: pandas_cells(frame.iloc[:, position]),
        matrix=frame.to_numpy() if is_numeric else None,
        is_sparse=2 * sum(hasattr(dtype, "fill_value") for dtype in others) > len(dtypes),
        numeric_block=numeric_block,
    )


def _open_frame(frame: nw.DataFrame[Any]) -> Source:
    names = frame.columns

    def numeric_block(positions: NDArray[np.intp]) -> tuple[NDArray[np.bool_], Matrix]:
        dtypes = frame.schema.dtypes()
        found = np.array([type(dtypes[at]) in _PLAIN_NUMBERS for at in positions], bool)
        return found, frame[:, positions[found].tolist()].to_numpy() if found.any() else None

    return Source(
        frame.shape,
        names,
        lambda position: series_cells(frame.get_column(names[position])),
        numeric_block=numeric_block,
    )


def _open_sparse(X: Any) -> Source:
    matrix = sparse.csr_array(_checked(X))
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Source(
        matrix.shape, None, lambda at: array_cells(dense(matrix[:, [at]])[:, 0]), matrix, True
    )


def _open_array(X: Any) -> Source:
    array = np.asarray(X)
    if np.ma.is_masked(X):
        array = np.where(X.mask, np.nan if array.dtype.kind in "iuf" else np.array(None), array)
    elif array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.array(X, dtype=object)  # numpy would spell the numbers among text.
    array = _checked(array)
    matrix = array if is_matrix(array) else None
    return Source(array.shape, None, lambda position: array_cells(array[:, position]), matrix)


def _checked(X: Any) -> Any:
    """Refuse complex numbers and wrong shapes, in the words that scikit-learn's users know."""
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")


def take_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """Return some rows of the user's table, in the same kind of container."""
    if is_into_dataframe(X):
        return nw.from_native(X, eager_only=True)[rows].to_native()
    return [X[row] for row in rows] if isinstance(X, list | tuple) else X[rows]
