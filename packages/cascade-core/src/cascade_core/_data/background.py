"""Made-up rows that stand for the training table, for explanations to compare a row with."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cascade_core._data.table import Table
from cascade_core._runtime.arrays import Floats, dense
from cascade_core._runtime.checks import require, require_array

_MOST_ROWS = 32
_ROWS_AVERAGED = 5
_ROWS_SAMPLED = 1024
_CELLS_SAMPLED = 1 << 21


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
        ordered = np.sort(dense(table.values[rows]).astype(np.float64), axis=0)  # Gaps come last.
        n_rows = np.clip(len(rows) // _ROWS_AVERAGED, 1, _MOST_ROWS)
        # Most words are too rare for any middle quantile, so each gets quantiles of its own.
        offsets = np.where(kinds == "text", rng.random(len(kinds)), 0.5)
        places = ((np.arange(n_rows)[:, None] + offsets) * len(rows) / n_rows).astype(np.intp)
        quantiles = np.take_along_axis(ordered, places, axis=0)
        steps = np.arange(_ROWS_AVERAGED)[:, None, None] - _ROWS_AVERAGED // 2
        around = ordered[(places + steps).clip(0, len(rows) - 1), np.arange(len(kinds))]
        # Summed as differences, so that a value that all five share comes out exactly.
        shifts = np.nansum(around / _ROWS_AVERAGED - quantiles / _ROWS_AVERAGED, axis=0)
        is_quantity = np.isin(kinds, ("number", "date"))
        return cls(rng.permuted(quantiles + shifts * is_quantity, axis=0))

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless these are a few rows of such a table."""
        known = np.where(np.isnan(self.values), 0, self.values)
        require_array("the background", known, np.float64, None, n_columns)
        require(0 < len(known) <= _MOST_ROWS, "the background has too few or too many rows")
