"""Made-up rows that stand for the training table, for explanations to compare a row with."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.table import Table
from cascade_core._runtime.arrays import Floats, Indices, dense
from cascade_core._runtime.checks import require, require_array

_MOST_ROWS = 32
_ROWS_AVERAGED = 5
_ROWS_SAMPLED = 1024
_CELLS_SAMPLED = 1 << 19


@dataclass(frozen=True, eq=False)
class Background:
    """Each column's quantiles, shuffled apart from the other columns', so that no row is real."""

    values: Floats
    """Of shape (rows, the matrix's columns). A number is the mean of five neighbouring values."""

    @classmethod
    def of(cls, table: Table, weights: Floats) -> Self:
        """Summarise the rows that have a weight."""
        rng = np.random.default_rng(0)  # Not the model's, whose draws must not depend on this.
        rows, kinds = np.flatnonzero(weights), np.array([column.kind for column in table.columns])
        n_sampled = np.clip(_CELLS_SAMPLED // len(kinds), 4 * _ROWS_AVERAGED, _ROWS_SAMPLED)
        if len(rows) > n_sampled:
            rows = np.sort(rng.choice(rows, n_sampled, replace=False))
        sample = dense(table.values[rows]).astype(np.float64)
        n_rows = np.clip(len(rows) // _ROWS_AVERAGED, 1, _MOST_ROWS)
        places = ((np.arange(n_rows) + 0.5) * len(rows) / n_rows).astype(np.intp)
        values = rng.permuted(
            _quantiles(sample, places, np.isin(kinds, ("number", "date"))), axis=0
        )
        for position in sorted({c.position for c in table.columns if c.kind == "text"}):
            words = [at for at, column in enumerate(table.columns) if column.position == position]
            values[:, words] = rng.permutation(_usual_texts(sample[:, words], places))
        return cls(values)

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless these are a few rows of such a table."""
        known = np.where(np.isnan(self.values), 0, self.values)
        require_array("the background", known, np.float64, None, n_columns)
        require(0 < len(known) <= _MOST_ROWS, "the background has too few or too many rows")


def _quantiles(sample: Floats, places: Indices, is_quantity: NDArray[np.bool_]) -> Floats:
    ordered = np.sort(sample, axis=0)  # Gaps come last.
    steps = np.arange(_ROWS_AVERAGED)[:, None] - _ROWS_AVERAGED // 2
    middles, around = ordered[places], ordered[(places + steps).clip(0, len(sample) - 1)]
    # Summed as differences, so that a value that all five share comes out exactly.
    shifts = np.nansum(around / _ROWS_AVERAGED - middles / _ROWS_AVERAGED, axis=0)
    return np.asarray(middles + shifts * is_quantity)


def _usual_texts(words: Floats, places: Indices) -> NDArray[np.bool_]:
    """Return the words that most of five similar texts have, for texts of every sort.

    Shuffled one by one, words would make texts that nobody writes, and that mislead the model.
    """
    words = np.nan_to_num(words)
    sorted_by_commonest = np.lexsort(words.T[np.argsort(words.sum(axis=0), kind="stable")])
    seeds = words[sorted_by_commonest[places]]
    shared = seeds @ words.T
    likeness = (shared + 1) / (seeds.sum(axis=1)[:, None] + words.sum(axis=1) - shared + 1)
    similar = np.argsort(-likeness, axis=1, kind="stable")[:, :_ROWS_AVERAGED]
    return np.asarray(2 * words[similar].sum(axis=1) > _ROWS_AVERAGED)
