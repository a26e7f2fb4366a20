"""Which rows a tree learns from, and which it holds out.

A row's count in a tree's bag is a Poisson draw, hashed from the tree's seed and the row's unit.
So bags need no storage, and rows that share a unit are in or out together.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.jit import subkernel
from cascade_core.trees.randomness import random_bits

NO_FOLD = -1
MAX_COUNT = 6

_POISSON_CDF = tuple(
    np.uint64(2**64 * sum(math.exp(-1) / math.factorial(k) for k in range(count + 1)))
    for count in range(MAX_COUNT)
)


class HoldOut(NamedTuple):
    """How training rows are kept from the trees that predict them."""

    units: NDArray[np.int64]
    """Rows of one unit, such as a patient, enter a bag together."""
    folds: NDArray[np.int64]
    """Each row's fold; all `NO_FOLD` to hold rows out by bagging instead."""

    @classmethod
    def out_of_bag(cls, units: NDArray[np.integer]) -> "HoldOut":
        """Hold out, for each tree, the units that its bootstrap sample missed."""
        return cls(units.astype(np.int64), np.full(len(units), NO_FOLD))

    @property
    def is_out_of_bag(self) -> bool:
        """Whether there are no folds."""
        return bool(self.folds[0] == NO_FOLD)

    def take(self, rows: NDArray[np.intp] | slice) -> "HoldOut":
        """Return the plan for some of the rows."""
        return HoldOut(self.units[rows], self.folds[rows])


class Bags(NamedTuple):
    """For each tree, what decides its bag."""

    seeds: NDArray[np.uint64]
    folds: NDArray[np.int64]
    """The fold that the tree leaves out, or `NO_FOLD`."""


@subkernel
def bootstrap_count(seed: np.uint64, unit: np.int64) -> int:
    """Return how often the tree of `seed` draws `unit`."""
    bits = random_bits(seed, np.uint64(unit))
    count = 0
    for limit in _POISSON_CDF:
        count += int(bits >= limit)
    return count


@subkernel
def is_held_out(hold_out: HoldOut, row: int, seed: np.uint64, fold: int) -> bool:
    """Tell whether a tree may predict this training row."""
    if fold == NO_FOLD:
        return bool(random_bits(seed, np.uint64(hold_out.units[row])) < _POISSON_CDF[0])
    return bool(hold_out.folds[row] == fold)
