"""What the terminals do, as functions of a user's own cells, for exported formulas to call."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def fill(cells: ArrayLike, default: float) -> Any:
    """Put `default` into the gaps."""
    cells = np.asarray(cells, dtype=np.float64)
    return np.where(np.isnan(cells), default, cells)


def missing(cells: ArrayLike) -> Any:
    """Give 1 for a gap among numbers, else 0."""
    return np.isnan(np.asarray(cells, dtype=np.float64)) * 1.0


def one_of(cells: ArrayLike, *levels: str) -> Any:
    """Give 1 where the cell is one of the levels, else 0."""
    return np.isin(np.asarray(cells, dtype=object).astype(str), levels) * 1.0
