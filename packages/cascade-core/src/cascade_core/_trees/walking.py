"""The kernel that takes rows down fitted trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import HoldOut
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.jit import kernel, subkernel
from cascade_core._trees.bagging import Bags, is_held_out
from cascade_core._trees.binning import Codes
from cascade_core._trees.nodes import (
    CHILD,
    DETAIL,
    PURE_LEAF,
    THRESHOLD_BITS,
    THRESHOLD_MASK,
    Trees,
)

_SMALL_TREE = 255
_MANY_ROWS = 64
_ROWS_IN_A_SWEEP = 2048


class Scratch(NamedTuple):
    """One thread's work arrays."""

    chosen: NDArray[np.uint32]
    walking: NDArray[np.uint32]
    reached: NDArray[np.uint32]
    places: NDArray[np.uint8]

    @classmethod
    def allocate(cls, n_rows: int) -> "Scratch":
        """Make room for so many rows."""
        chosen, walking, reached = np.empty((3, n_rows), np.uint32)
        return cls(chosen, walking, reached, np.empty(min(n_rows, _ROWS_IN_A_SWEEP), np.uint8))


@kernel
def add_leaves(
    trees: Trees,
    codes: Codes,
    hold_out: HoldOut,
    bags: Bags,
    scratch: Scratch,
    sums: Floats,
    n_votes: NDArray[np.int64],
) -> None:
    """Add every tree's leaf for each row to `sums` (rows, outputs).

    If `bags` is not empty, a tree answers only the rows that it held out, and `n_votes` counts it.
    """
    chosen, reached = scratch.chosen, scratch.reached
    n_chosen = len(sums)
    for row in range(len(sums)):
        chosen[row] = row
    for tree in range(len(trees.node_starts) - 1):
        if len(bags.seeds) > 0:
            n_chosen = 0
            for row in range(len(sums)):
                chosen[np.uint64(n_chosen)] = row
                is_out = is_held_out(hold_out, row, bags.seeds[tree], bags.folds[tree])
                n_chosen += is_out
                n_votes[row] += is_out
        nodes = trees.nodes[trees.node_starts[tree] : trees.node_starts[tree + 1]]
        find_leaves(nodes, codes, chosen[:n_chosen], scratch)
        leaves = trees.leaves[trees.leaf_starts[tree] :]
        if sums.shape[1] == 1:  # Told that the number is constant, the compiler drops the loop.
            _add_reached(nodes, leaves, chosen[:n_chosen], reached, sums, 1)
        elif sums.shape[1] == 2:
            _add_reached(nodes, leaves, chosen[:n_chosen], reached, sums, 2)
        else:
            _add_reached(nodes, leaves, chosen[:n_chosen], reached, sums, sums.shape[1])


@subkernel
def _add_reached(
    nodes: NDArray[np.int32],
    leaves: NDArray[np.float32],
    rows: NDArray[np.uint32],
    reached: NDArray[np.uint32],
    sums: Floats,
    n_outputs: int,
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        detail = np.uint32(nodes[reached[row], DETAIL])
        if nodes[reached[row], CHILD] == PURE_LEAF:
            sums[row, detail] += 1.0
        else:
            for output in range(n_outputs):
                sums[row, output] += leaves[detail, output]


@subkernel
def find_leaves(
    nodes: NDArray[np.int32], codes: Codes, rows: NDArray[np.uint32], scratch: Scratch
) -> None:
    """Set `scratch.reached[row]` to the node of each row's leaf in one tree."""
    if len(nodes) <= _SMALL_TREE and len(rows) >= _MANY_ROWS:
        for first in range(0, codes.shape[1], _ROWS_IN_A_SWEEP):
            _sweep(nodes, codes, first, scratch.places[: codes.shape[1] - first], scratch.reached)
    else:
        _walk(nodes, codes, rows, scratch.walking, scratch.reached)


@subkernel
def _sweep(
    nodes: NDArray[np.int32],
    codes: Codes,
    first: int,
    places: NDArray[np.uint8],
    reached: NDArray[np.uint32],
) -> None:
    """Put each split of a small tree to all the rows from `first`, and move those that are at it.

    That is more tests than a walk makes, but the processor does dozens of them at once. Children
    follow their parents, so one pass is enough.
    """
    for i in range(len(places)):
        places[i] = 0
    for node in range(len(nodes)):
        if nodes[node, CHILD] > 0:
            test, here, left = nodes[node, DETAIL], np.uint8(node), np.uint8(nodes[node, CHILD])
            cells, threshold = (
                codes[test >> THRESHOLD_BITS, first:],
                np.uint8(test & THRESHOLD_MASK),
            )
            for i in range(len(places)):
                child = np.uint8(left + np.uint8(cells[i] > threshold))
                places[i] = child if places[i] == here else places[i]
    own = reached[first:]
    for i in range(len(places)):
        own[i] = places[i]


@subkernel
def _walk(
    nodes: NDArray[np.int32],
    codes: Codes,
    rows: NDArray[np.uint32],
    walking: NDArray[np.uint32],
    reached: NDArray[np.uint32],
) -> None:
    """Set `reached[row]` to each row's leaf.

    All rows take one step at a time, so that their loads overlap and no branch is mispredicted.
    """
    for i in range(len(rows)):
        walking[i] = rows[i]
        reached[rows[i]] = 0
    n_walking = len(rows) if nodes[0, CHILD] > 0 else 0
    while n_walking > 0:
        n_left = 0
        for i in range(n_walking):
            row = walking[i]
            node = reached[row]
            test = nodes[node, DETAIL]
            goes_right = codes[np.uint32(test >> THRESHOLD_BITS), row] > test & THRESHOLD_MASK
            node = np.uint32(nodes[node, CHILD] + goes_right)
            reached[row] = node
            walking[np.uint64(n_left)] = row
            n_left += nodes[node, CHILD] > 0
        n_walking = n_left
