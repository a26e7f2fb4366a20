"""Shapley values, by walking from background rows to a row, one column at a time.

Each step is credited to the column that it changes, so a walk's credits add up exactly. The walks
are drawn once for a model, so a row's values do not depend on the rows beside it.
"""

from collections.abc import Callable

import numpy as np

from cascade_core.toolkit import Floats, Indices, Matrix, dense

_STEPS_FOR_A_ROW = 640
"""What a row may cost, in predictions, unless one walk from each background row takes more."""
_MOST_PAIRS_OF_ROUNDS = 4
_CELLS_AT_ONCE = 1 << 21


class Walks:
    """Credits the outputs of `answer` to runs of columns, numbered from 0 in `groups`."""

    def __init__(
        self, answer: Callable[[Floats], Floats], background: Floats, groups: Indices
    ) -> None:
        self._answer, self._background = answer, background
        self._first_columns = np.flatnonzero(np.diff(groups, prepend=-1))
        n_groups = len(self._first_columns)
        n_pairs = min(_STEPS_FOR_A_ROW // (2 * len(background) * n_groups), _MOST_PAIRS_OF_ROUNDS)
        self._starts = np.tile(np.arange(len(background)), max(1, 2 * n_pairs))
        # Half of the walks reverse the others, which shares a joint effect of two columns evenly.
        in_order = np.tile(np.arange(n_groups), ((len(self._starts) + 1) // 2, 1))
        forth = np.random.default_rng(0).permuted(in_order, axis=1)
        self._orders = np.vstack([forth, forth[:, ::-1]])[: len(self._starts)]
        self._step_of_column = self._orders.argsort(axis=1).astype(np.int32)[:, groups]
        self._at_start = answer(background)

    @property
    def base(self) -> Floats:
        """The mean answer for the background, from which a row's values add up to its own."""
        return np.asarray(self._at_start.mean(axis=0))

    def values(self, rows: Matrix) -> Floats:
        """Return an array of shape (rows, groups, outputs)."""
        cells = max(self._orders.size * self._at_start.shape[1], self._background.size)
        step = max(1, _CELLS_AT_ONCE // cells)
        parts = (dense(rows[first : first + step]) for first in range(0, rows.shape[0], step))
        return np.concatenate([self._values(part.astype(np.float64)) for part in parts])

    def _values(self, rows: Floats) -> Floats:
        own, other = rows[:, None], self._background
        differs = (own != other) & ~(np.isnan(own) & np.isnan(other))
        differs = np.logical_or.reduceat(differs, self._first_columns, axis=2)
        # A step that changes no cell changes no answer, and is not taken.
        row, walk, step = np.nonzero(differs[:, self._starts[:, None], self._orders])
        journey = row * len(self._starts) + walk
        is_first, is_last = np.diff(journey, prepend=-1) != 0, np.diff(journey, append=-1) != 0

        after = self._answer(rows)[row]
        on_the_way = np.flatnonzero(~is_last)
        size = max(1, _CELLS_AT_ONCE // rows.shape[1])
        for first in range(0, len(on_the_way), size):
            at = on_the_way[first : first + size]
            is_changed = self._step_of_column[walk[at]] <= step[at, None]
            mixed = np.where(is_changed, rows[row[at]], self._background[self._starts[walk[at]]])
            after[at] = self._answer(mixed)
        before = np.roll(after, 1, axis=0)
        before[is_first] = self._at_start[self._starts[walk[is_first]]]

        credits = np.zeros((len(rows), len(self._first_columns), after.shape[1]))
        np.add.at(credits, (row, self._orders[walk, step]), after - before)
        return credits / len(self._starts)
