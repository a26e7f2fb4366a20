"""Repeated rows: held out together, and remembered outside the trees.

Held out one by one, identical rows leak: each one's vector is its copies' labels without its own,
and the next layer decodes that. So trees hold them out together. What the copies rightly say about
one another is then added back by a formula of one parameter, which can decode nothing:

    answer = (sum of the copies' targets + strength * the layer's answer) / (copies + strength)
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._runtime.checks import require, require_array
from cascade_core._runtime.jit import kernel
from cascade_core._trees.binning import Codes
from cascade_core._trees.randomness import random_bits

LEAST_STRENGTH = 1 / 16
_STRENGTHS = LEAST_STRENGTH * 2.0 ** np.arange(17)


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
        """Return the strength with the least squared error on held-out answers."""
        (repeated,) = np.nonzero(self.weights > 0)
        copies, answers, targets = self.take(repeated), answers[repeated], targets.take(repeated)
        truth = targets.vectors()
        errors = [
            (targets.weights * ((copies.blend(answers, strength) - truth) ** 2).sum(axis=1)).sum()
            for strength in _STRENGTHS[::-1]
        ]
        return float(_STRENGTHS[::-1][np.argmin(errors)])  # A tie trusts the layer.


@dataclass(frozen=True, eq=False)
class Memory:
    """The targets of every distinct training row, under a hash of its codes."""

    keys: NDArray[np.uint64]
    copies: Copies

    def recall(self, codes: Codes) -> Copies:
        """Return the training copies of new rows."""
        keys = hash_rows(codes)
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
    learnt: Targets
    """The targets that layers learn, which may leave some copies out by a weight of 0."""
    memory: Memory | None = None
    held_out_copies: Copies | None = None
    """Each training row's copies, apart from itself and its group."""

    @classmethod
    def ignore(cls, targets: Targets, groups: Indices | None) -> "Repeats":
        """Treat every row as different from all others."""
        return cls(np.arange(len(targets.labels)) if groups is None else groups, targets)

    @classmethod
    def find(cls, codes: Codes, targets: Targets, groups: Indices | None) -> "Repeats":
        """Find the rows that the trees cannot tell apart."""
        plain = cls.ignore(targets, groups)
        keys, copy_of = np.unique(hash_rows(codes), return_inverse=True)
        if len(keys) == len(copy_of):
            return plain
        everyone = _total_by(copy_of, targets)
        _, own_cell = np.unique(copy_of * len(copy_of) + plain.units, return_inverse=True)
        total, own = everyone.take(copy_of), _total_by(own_cell, targets).take(own_cell)
        others = Copies(np.maximum(total.weights - own.weights, 0), total.sums - own.sums)
        # Every set of copies is led by one row, of positive weight if it has any.
        leader = np.empty(len(keys), np.int64)
        by_weight = np.argsort(targets.weights > 0, kind="stable")
        leader[copy_of[by_weight]] = by_weight
        found = replace(plain, memory=Memory(keys, everyone), held_out_copies=others)
        if groups is None:
            return replace(found, units=leader[copy_of])
        # Groups must stay whole, so only the leader's group teaches the trees about these copies.
        teaches = groups == groups[leader[copy_of]]
        return replace(found, learnt=targets._replace(weights=targets.weights * teaches))


def _total_by(cells: NDArray[np.intp], targets: Targets) -> Copies:
    weights = np.bincount(cells, targets.weights)
    if targets.is_regression:
        sums = np.array([np.bincount(cells, targets.weights * y) for y in targets.numbers]).T
    else:
        width = targets.n_outputs
        sums = np.bincount(cells * width + targets.labels, targets.weights, len(weights) * width)
    return Copies(weights.astype(np.float64), sums.reshape(len(weights), -1).astype(np.float32))


def hash_rows(codes: Codes) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each row. Saved models hold these, so it must never change."""
    keys = np.zeros(codes.shape[1], np.uint64)
    _add_hashes(np.ascontiguousarray(codes), keys)
    return keys


@kernel
def _add_hashes(codes: Codes, keys: NDArray[np.uint64]) -> None:
    for column in range(len(codes)):
        factor = random_bits(np.uint64(1), np.uint64(column))
        for row in range(len(keys)):
            keys[row] += factor * codes[column, row]
