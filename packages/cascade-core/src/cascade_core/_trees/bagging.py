"""Which rows a tree learns from, and which it holds out.

A row's count in a tree's bag is a Poisson draw, hashed from the tree's seed and the row's unit.
So bags need no storage, and rows that share a unit are in or out together.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import NO_FOLD, HoldOut
from cascade_core._runtime.jit import subkernel
from cascade_core._trees.randomness import random_bits

MAX_COUNT = 6

_POISSON_CDF = tuple(
    np.uint64(2**64 * sum(math.exp(-1) / math.factorial(k) for k in range(count + 1)))
    for count in range(MAX_COUNT)
)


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
