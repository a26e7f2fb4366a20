"""The leaves that read a table: scaled numbers, and indicators of gaps and of categories."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cascade_core import Column
from cascade_core.toolkit import Floats, Indices, Matrix, require, require_array

# Both kinds of number fill a missing cell; the second shows that in its formula's text.
NUMBER, NUMBER_WITH_GAPS, IS_MISSING, IS_LEVEL = range(4)

SECONDS_IN_A_DAY = 86_400.0

_MAX_LEVELS = 32
# A column keeps its own units within this many powers of ten, where products stay in range.
_MAX_DECADES = 12


class Terminal(NamedTuple):
    """One way to read a column as a number on which arithmetic makes sense."""

    kind: int
    # The number that stands for a missing cell, or the code of the level to look for.
    reference: float = 0.0
    offset: float = 0.0
    scale: float = 1.0


class Terminals(NamedTuple):
    """Many terminals: the column that each reads, and an array for each field of `Terminal`."""

    column: Indices
    kind: Indices
    reference: Floats
    offset: Floats
    scale: Floats

    def take(self, indices: Indices) -> "Terminals":
        """Keep the terminals at `indices`."""
        return Terminals._make(field[indices] for field in self)

    def starts(self) -> Indices:
        """Give where each column's terminals start, and last where they all end."""
        firsts = np.unique(self.column, return_index=True)[1]
        return np.append(firsts, len(self.column)).astype(np.int64)

    def check(self, columns: Sequence[Column]) -> None:
        """Raise ValueError unless these terminals can read `columns`."""
        require_array("GP terminals", self.column, np.int64, None)
        require_array("GP terminal kinds", self.kind, np.int64, len(self.column))
        for numbers in (self.reference, self.offset, self.scale):
            require_array("GP scaling", numbers, np.float64, len(self.column))
        require((self.scale > 0).all(), "a GP scale is not positive")
        for column, kind, level in zip(self.column, self.kind, self.reference, strict=True):
            require(0 <= column < len(columns), "a GP terminal reads an unknown column")
            require(NUMBER <= kind <= IS_LEVEL, "a GP terminal is of an unknown kind")
            is_known = kind != IS_LEVEL or 0 <= level < len(columns[column].categories)
            require(is_known, "a GP terminal looks for an unknown category")


def fit_terminals(
    matrix: Matrix, rows: Indices, columns: Sequence[Column], scaling: str
) -> Terminals:
    """Make the terminals of each column in turn, from `rows`; a constant column has none."""
    found = [
        (position, *terminal)
        for position, cells in enumerate(_cells(matrix, rows))
        for terminal in _column_terminals(columns[position], cells, scaling)
    ]
    column, kind, reference, offset, scale = np.array(found).reshape(-1, 5).T.copy()
    return Terminals(column.astype(np.int64), kind.astype(np.int64), reference, offset, scale)


def _cells(matrix: Matrix, rows: Indices) -> Iterator[Floats]:
    """Yield each column; a sparse one with just enough zeros to keep its range and its median."""
    if isinstance(matrix, np.ndarray):
        yield from (cells[rows].astype(np.float64, copy=False) for cells in matrix.T)
        return
    by_column = sparse.csc_array(matrix[rows])
    by_column.sum_duplicates()
    for stored in np.split(by_column.data, by_column.indptr[1:-1]):
        n_zeros = min(len(rows) - len(stored), len(stored) + 1)
        yield np.concatenate([stored, np.zeros(n_zeros)])


def _column_terminals(column: Column, cells: Floats, scaling: str) -> Iterator[Terminal]:
    if column.kind == "text":  # Its hundreds of words would crowd out the other columns.
        return
    known = np.sort(cells[~np.isnan(cells)])
    has_gaps = 0 < len(known) < len(cells)
    if has_gaps:
        yield Terminal(IS_MISSING)
    if len(known) == 0 or known[0] == known[-1]:
        return
    if column.kind == "category":
        levels, counts = np.unique(known, return_counts=True)
        for level in levels[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]]:
            yield Terminal(IS_LEVEL, level)
    else:
        median = known[(len(known) - 1) // 2]
        kind = NUMBER_WITH_GAPS if has_gaps else NUMBER
        low, high = float(known[0]), float(known[-1])
        if scaling == "none":
            yield Terminal(kind, _roughly(float(median), known), 0.0, _unit(column, low, high))
        else:
            yield Terminal(kind, median, *_offset_and_scale(low, high, scaling))


def _roughly(median: float, known: Floats) -> float:
    """Round to two digits of the column's spread: it reads better, and is no row's own value."""
    quarter = len(known) // 4
    spread = float(known[-1 - quarter]) - float(known[quarter])
    if not 0 < spread < math.inf:
        return median
    try:
        return round(median, 1 - math.floor(math.log10(spread)))
    except OverflowError:
        return median


def _unit(column: Column, low: float, high: float) -> float:
    if column.kind == "date":
        return SECONDS_IN_A_DAY
    decade = math.floor(math.log10(max(abs(low), abs(high))))
    return float(f"1e{max(decade, -300)}") if abs(decade) > _MAX_DECADES else 1.0


def _offset_and_scale(low: float, high: float, scaling: str) -> tuple[float, float]:
    # A range too wide for a float has zero inside it, so it loses nothing by staying unshifted.
    if scaling == "magnitude" or high - low == np.inf:
        return 0.0, max(abs(low), abs(high))
    return low, high - low
