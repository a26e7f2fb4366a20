"""The layout of fitted trees.

A node is two int32: `child` and `detail`. Indices count from the start of their own tree.

=============  ================================================================
child          detail
=============  ================================================================
above 0        column * 256 + threshold. The right child follows the left one.
PURE_LEAF      the class of all its rows
VECTOR_LEAF    the row of `leaves` that has its class shares or mean outputs
=============  ================================================================
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CHILD, DETAIL = 0, 1
PURE_LEAF, VECTOR_LEAF = 0, -1
THRESHOLD_BITS = 8
THRESHOLD_MASK = 2**THRESHOLD_BITS - 1
MAX_COLUMNS = 2 ** (31 - THRESHOLD_BITS)


class Trees(NamedTuple):
    """Trees laid end to end in flat arrays."""

    nodes: NDArray[np.int32]
    node_starts: NDArray[np.int64]
    """Tree t's nodes are `nodes[node_starts[t]:node_starts[t + 1]]`, and likewise its leaves."""
    leaves: NDArray[np.float32]
    leaf_starts: NDArray[np.int64]

    @classmethod
    def allocate(cls, n_trees: int, n_nodes: int, n_outputs: int) -> "Trees":
        """Make room for the grower to write into."""
        node_starts, leaf_starts = np.zeros((2, n_trees + 1), np.int64)
        leaves = np.empty((n_nodes // 2, n_outputs), np.float32)
        return cls(np.empty((n_nodes, 2), np.int32), node_starts, leaves, leaf_starts)

    def first(self, n_trees: int) -> "Trees":
        """Return a copy of the first so many trees."""
        return Trees(
            self.nodes[: self.node_starts[n_trees]].copy(),
            self.node_starts[: n_trees + 1].copy(),
            self.leaves[: self.leaf_starts[n_trees]].copy(),
            self.leaf_starts[: n_trees + 1].copy(),
        )


def join_trees(parts: list[Trees]) -> Trees:
    """Copy several sets of trees into one."""

    def join_starts(starts: list[NDArray[np.int64]]) -> NDArray[np.int64]:
        return np.concatenate([[0], *(each[1:] - each[:-1] for each in starts)]).cumsum()

    return Trees(
        np.concatenate([part.nodes for part in parts]),
        join_starts([part.node_starts for part in parts]),
        np.concatenate([part.leaves for part in parts]),
        join_starts([part.leaf_starts for part in parts]),
    )
