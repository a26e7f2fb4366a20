"""The kernel that takes rows down fitted trees."""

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


@kernel
def add_leaves(
    trees: Trees,
    codes: Codes,
    hold_out: HoldOut,
    bags: Bags,
    scratch: NDArray[np.uint32],
    sums: Floats,
    n_votes: NDArray[np.int64],
) -> None:
    """Add every tree's leaf for each row to `sums` (rows, outputs), and count it in `n_votes`.

    If `bags` is not empty, a tree answers only the rows that it held out. `scratch` is (3, rows).
    """
    chosen, walking, reached = scratch[0], scratch[1], scratch[2]
    for tree in range(len(trees.node_starts) - 1):
        n_chosen = 0
        for row in range(len(sums)):
            chosen[np.uint64(n_chosen)] = row
            n_chosen += len(bags.seeds) == 0 or is_held_out(
                hold_out, row, bags.seeds[tree], bags.folds[tree]
            )
        nodes = trees.nodes[trees.node_starts[tree] :]
        _walk(nodes, codes, chosen[:n_chosen], walking, reached)
        leaves = trees.leaves[trees.leaf_starts[tree] :]
        for row in chosen[:n_chosen]:
            n_votes[row] += 1
            detail = np.uint32(nodes[reached[row], DETAIL])
            if nodes[reached[row], CHILD] == PURE_LEAF:
                sums[row, detail] += 1.0
            else:
                for output in range(sums.shape[1]):
                    sums[row, output] += leaves[detail, output]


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
