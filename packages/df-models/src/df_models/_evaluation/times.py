"""When each row happened, so that a model can learn from the past and be tested on the future."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, learn_table


def read_times(X: Any, time: Any, n_rows: int) -> Floats:
    """Return `time`, which is the name of a column of `X` or a column itself, as numbers."""
    if isinstance(time, str):
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if not isinstance(frame, nw.DataFrame) or time not in frame.columns:
            raise ValueError(f"time names the column {time!r}, which X does not have.")
        time = frame[time].to_native()
    given = np.asarray(time)
    if given.shape != (n_rows,):
        raise ValueError(
            f"time must be a column's name, or one time for each of the {n_rows} rows."
        )
    times = given.astype(np.float64) if given.dtype.kind in "iuf" else _as_numbers(given)
    if n_missing := np.isnan(times).sum():
        raise ValueError(f"time is missing in {n_missing:,} of {len(times):,} rows.")
    return times


def _as_numbers(cells: NDArray[Any]) -> Floats:
    try:
        table = learn_table(cells[:, None])[1]
    except ValueError as error:
        raise ValueError(f"time must hold dates or numbers: {error}") from None
    if table.columns[0].kind not in ("date", "number"):
        raise ValueError(f"time must hold dates or numbers; it starts with {cells[0]!r:.60}.")
    return np.asarray(table.values[:, 0], np.float64)
