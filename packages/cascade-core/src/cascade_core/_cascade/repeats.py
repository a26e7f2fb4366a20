"""Repeated rows: held out together, and remembered outside the trees.

Held out one by one, identical rows leak: each one's vector is its copies' labels without its own,
and the next layer decodes that. So trees hold them out together. What the copies rightly say about
one another is then added back by a formula of one parameter, which can decode nothing:

    answer = (sum of the copies' targets + strength * the layer's answer) / (copies + strength)
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cascade_core._cascade.hashing import hash_rows, hash_values
from cascade_core._cascade.twins import connect, find_twins
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, Indices, Matrix
from cascade_core._runtime.checks import require, require_array
from cascade_core._runtime.linear_algebra import one_blas_thread
from cascade_core._trees.sparse_codes import AnyCodes

LEAST_STRENGTH = 1 / 16
_STRENGTHS = LEAST_STRENGTH * 2.0 ** np.arange(11)
_CLEAR_GAIN = 3.0
"""In standard errors."""
_MOST_TIMES_APPENDED = 10
_FEWEST_RECORDS = 50
_LARGEST_UNIT = 0.05
"""The share of the rows to which groups may be joined through their copies."""


class Copies(NamedTuple):
    """For each of some rows, the total weight of its copies, and their weighted targets."""

    weights: Floats
    sums: NDArray[np.float32]

    def take(self, rows: NDArray[np.intp]) -> "Copies":
        """Return the copies of some of the rows."""
        return Copies(self.weights[rows], self.sums[rows])

    def blend(self, answers: Floats, strength: float) -> Floats:
        """Move each row's answer towards the targets of its copies."""
        weights = self.weights[:, None]
        return answers + (self.sums - weights * answers) / (weights + strength)

    def fit_strength(self, answers: Floats, targets: Targets) -> float:
        """Return the strength of least held-out squared error; infinity if the gain is unclear."""
        (repeated,) = np.nonzero(self.weights > 0)
        whole_error = (targets.weights[:, None] * (answers - targets.vectors()) ** 2).sum()
        copies, answers, targets = self.take(repeated), answers[repeated], targets.take(repeated)
        truth = targets.vectors()

        def errors(strength: float) -> Floats:
            squares = (copies.blend(answers, strength) - truth) ** 2
            return np.asarray(targets.weights * squares.sum(axis=1))

        best = min(_STRENGTHS, key=lambda strength: errors(strength).sum())
        gains = errors(math.inf) - errors(best)
        # A few rows cannot make three standard errors, even if they are all that is to be learnt.
        needed = min(_CLEAR_GAIN * np.sqrt((gains**2).sum()), whole_error / 2)
        return float(best) if gains.sum() > needed else math.inf


@dataclass(frozen=True, eq=False)
class Memory:
    """The targets of every distinct training row, under a hash of its exact values.

    Only someone who has a row already can find it there.
    """

    keys: NDArray[np.uint64]
    copies: Copies
    hashes_codes: bool = False
    """Whether the keys are of the rows' bins instead, as in the files of release 0.1."""

    def recall(self, values: Matrix, codes: AnyCodes) -> Copies:
        """Return the training copies of new rows."""
        keys = hash_rows(codes) if self.hashes_codes else hash_values(values)
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        found = self.keys[places] == keys
        return Copies(
            self.copies.weights[places] * found, self.copies.sums[places] * found[:, None]
        )

    def check(self, n_outputs: int) -> None:
        """Raise ValueError unless the arrays agree."""
        require_array("the remembered rows", self.keys, np.uint64, None)
        require_array("the copies' weights", self.copies.weights, np.float64, len(self.keys))
        require_array("the copies' sums", self.copies.sums, np.float32, len(self.keys), n_outputs)
        require(len(self.keys) > 0 and self.copies.weights.min() >= 0, "the memory is not valid")


@dataclass(frozen=True, eq=False)
class Repeats:
    """How one fit treats its rows."""

    units: Indices
    """Rows of one unit are held out together."""
    has_agreeing_twins: bool = False
    """If so, new rows may have twins too, of which held-out rows can show nothing."""
    memory: Memory | None = None
    copies: Copies | None = None
    """Each training row's copies, apart from itself and its group."""
    held_out_copies: Copies | None = None
    """Those that may speak for it in a held-out score: not the same record, listed again."""

    @classmethod
    def ignore(cls, targets: Targets, groups: Indices | None) -> "Repeats":
        """Treat every row as different from all others."""
        return cls(np.arange(len(targets.labels)) if groups is None else groups)

    @classmethod
    def find(
        cls, values: Matrix, codes: AnyCodes, targets: Targets, groups: Indices | None
    ) -> Self:
        """Find the rows that the trees cannot tell apart, or hardly."""
        _, distinct, copy_of = np.unique(hash_rows(codes), return_index=True, return_inverse=True)
        with one_blas_thread():  # Its idle threads would spin on, and slow down the trees.
            twins = find_twins(codes, distinct, targets)
        units = _in_order(twins.sets[copy_of])
        if groups is not None:
            units = _in_order(_join(units, groups))
        if len(distinct) == len(copy_of):
            return cls(units, twins.agree)
        keys, copy_of = np.unique(hash_values(values), return_inverse=True)
        everyone = _total_by(copy_of, targets)
        total = everyone.take(copy_of)

        def apart_from(own_cells: Indices) -> Copies:
            if groups is not None:
                own_cells = _components(own_cells, _cells(copy_of, groups))
            own = _total_by(own_cells, targets).take(own_cells)
            return Copies(np.maximum(total.weights - own.weights, 0), total.sums - own.sums)

        others, records = apart_from(np.arange(len(copy_of))), _same_record(copy_of, targets)
        witnesses = others if records is None else apart_from(records)
        return cls(units, twins.agree, Memory(keys, everyone), others, witnesses)


def _join(sets: Indices, groups: Indices) -> Indices:
    """Return units that keep both the sets of alike rows and the user's groups whole.

    On a table of few distinct rows, that chains everything into one unit. A row that several groups
    share cannot give its group away, so such rows then stay with their set alone.
    """
    joined = _components(sets, groups)
    allowed = max(_LARGEST_UNIT * len(sets), np.bincount(sets).max() + np.bincount(groups).max())
    if np.bincount(joined).max() <= allowed:
        return joined
    some_group = np.empty(sets.max() + 1, np.int64)
    some_group[sets] = groups
    is_shared = np.bincount(sets, groups != some_group[sets])[sets] > 0
    return np.where(is_shared, sets, len(sets) + groups)


def _components(first: Indices, second: Indices) -> Indices:
    """Number the rows alike that are linked by sharing a number in either array."""
    return connect(first, first.max() + 1 + second, first.max() + second.max() + 2)[first]


def _same_record(copy_of: Indices, targets: Targets) -> Indices | None:
    """Number the rows alike that are one record, listed again because the table was appended.

    Where nearly every row stands a multiple of k times, k copies are no evidence for one another.
    None for any other table, and for one so short that it is more likely a designed experiment.
    """
    outcomes = targets.numbers.sum(axis=0) if targets.is_regression else targets.labels
    alike = _cells(copy_of, np.unique(outcomes, return_inverse=True)[1])
    counts = np.bincount(alike)
    periods = range(_MOST_TIMES_APPENDED, 0, -1)
    period = next(k for k in periods if (counts % k == 0).mean() >= 0.9)
    if period == 1 or len(counts) < _FEWEST_RECORDS:
        return None
    order = np.argsort(alike, kind="stable")
    turns = np.empty(len(alike), np.int64)
    turns[order] = np.arange(len(alike)) - (counts.cumsum() - counts)[alike[order]]
    return _cells(alike, turns // period)


def _cells(first: Indices, second: Indices) -> Indices:
    """Number the pairs of two numberings of the rows."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _in_order(numbers: Indices) -> Indices:
    """Number the sets of rows by their first row, so that equal sets draw equal bags."""
    firsts = np.empty(numbers.max() + 1, np.int64)
    firsts[numbers[::-1]] = np.arange(len(numbers))[::-1]
    is_first = firsts[numbers] == np.arange(len(numbers))
    return np.asarray(is_first.cumsum()[firsts[numbers]] - 1, np.int64)


def _total_by(cells: NDArray[np.intp], targets: Targets) -> Copies:
    weights = np.bincount(cells, targets.weights)
    if targets.is_regression:
        sums = np.array([np.bincount(cells, targets.weights * y) for y in targets.numbers]).T
    else:
        width = targets.n_outputs
        sums = np.bincount(cells * width + targets.labels, targets.weights, len(weights) * width)
    return Copies(weights.astype(np.float64), sums.reshape(len(weights), -1).astype(np.float32))
