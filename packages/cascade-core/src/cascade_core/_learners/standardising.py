"""A table as a few hundred standardised numbers, on which distances and sums make sense."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._data.table import Table
from cascade_core._runtime.arrays import Floats, Matrix, dense, fullest_columns
from cascade_core._runtime.checks import require, require_array

_NUMERIC = -1
_MOST_LEVELS = 32
_MOST_SPARSE_COLUMNS = 1024
_LEVEL_SCALE = 1.5  # Two categories then lie about as far apart as two values of a number do.
FARTHEST_SCORE = 1e6
_CELLS_TO_MEASURE = 1 << 20


@dataclass(frozen=True, eq=False)
class Standardiser:
    """A *term* is a numeric column's z-score, or an indicator of one frequent category.

    Missing cells count as the mean. More than `most_width` terms are added up, with random signs,
    into that many outputs: unlike a choice of columns, this cannot leak the labels.
    """

    columns: NDArray[np.int64]
    levels: NDArray[np.int64]
    centres: Floats
    units: Floats
    """Signed. What a term's distance from its centre is divided by."""
    reach: float = 3.0
    """Scores are bent so that none gets beyond this, or one outlier would be far from all rows."""
    most_width: int = 256

    @classmethod
    def of(cls, table: Table, rng: np.random.Generator, most_width: int = 256) -> "Standardiser":
        """Measure the terms on a sample of the rows."""
        n_rows, read = table.values.shape[0], np.arange(table.values.shape[1])
        if sparse.issparse(table.values):
            read = fullest_columns(table.values, _MOST_SPARSE_COLUMNS)
        rows = np.sort(rng.permutation(n_rows)[: max(200, _CELLS_TO_MEASURE // len(read))])
        sample = dense(table.values[rows][:, read])
        is_category = [table.columns[number].kind == "category" for number in read]
        terms = [
            (place, level)
            for place in range(len(read))
            for level in (_frequent(sample[:, place]) if is_category[place] else [_NUMERIC])
        ]
        columns, levels = np.array(terms, np.int64).reshape(-1, 2).T
        centres, spreads = _measure(_read_terms(sample, columns, levels))
        units = np.where(levels == _NUMERIC, spreads, 1 / _LEVEL_SCALE)
        (varying,) = np.nonzero(spreads > 0)
        if len(varying) > most_width:
            varying = rng.permutation(varying)
            units = units * rng.choice([-1, 1], len(units))
        kept = read[columns[varying]], levels[varying], centres[varying], units[varying]
        return cls(*kept, most_width=most_width)

    @property
    def width(self) -> int:
        """The number of outputs. Term t goes to output t % width."""
        return min(len(self.columns), self.most_width)

    def transform(self, values: Matrix) -> Floats:
        """Return the outputs of some rows, few enough to be held dense."""
        terms = _read_terms(values, self.columns, self.levels)
        with np.errstate(over="ignore"):
            scores = np.clip((terms - self.centres) / self.units, -FARTHEST_SCORE, FARTHEST_SCORE)
        scores[np.isnan(scores)] = 0
        scores /= np.sqrt(1 + (scores / self.reach) ** 2)
        for first in range(self.most_width, scores.shape[1], self.most_width):
            further = scores[:, first : first + self.most_width]
            scores[:, : further.shape[1]] += further
        return np.ascontiguousarray(scores[:, : self.most_width])

    def sources(self, n_columns: int) -> sparse.csr_array:
        """Return the share of each output that comes from each column."""
        outputs = np.arange(len(self.columns)) % self.most_width
        shares = 1 / np.bincount(outputs)[outputs]
        return sparse.csr_array((shares, (outputs, self.columns)), (self.width, n_columns))

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless the arrays agree with each other and with the table."""
        require_array("the terms' columns", self.columns, np.int64, None)
        require_array("the terms' levels", self.levels, np.int64, len(self.columns))
        require_array("the terms' centres", self.centres, np.float64, len(self.columns))
        require_array("the terms' units", self.units, np.float64, len(self.columns))
        is_known = (self.columns >= 0) & (self.columns < n_columns)
        require(is_known.all() and self.units.all(), "a term is not valid")
        require(
            self.reach >= 1 and 1 <= self.most_width <= 2**16, "the terms' limits are not valid"
        )


def _frequent(cells: Floats) -> list[int]:
    counts = np.bincount(cells[~np.isnan(cells)].astype(np.intp))
    return list(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])


def _read_terms(cells: Matrix, columns: NDArray[np.int64], levels: NDArray[np.int64]) -> Floats:
    read = dense(cells[:, columns]).astype(np.float64, copy=False)
    return np.where((levels == _NUMERIC) | np.isnan(read), read, read == levels)


def _measure(terms: Floats) -> tuple[Floats, Floats]:
    """Return each term's mean and standard deviation, even where their squares would overflow."""
    known = ~np.isnan(terms)
    n_known = np.maximum(known.sum(axis=0), 1)
    sizes = np.abs(terms).max(axis=0, where=known, initial=np.finfo(float).tiny)
    shrunk = terms / sizes
    means = shrunk.sum(axis=0, where=known) / n_known
    spreads = np.sqrt(((shrunk - means) ** 2).sum(axis=0, where=known) / n_known)
    return means * sizes, spreads * sizes
