"""A fitted forest: flat arrays that predict."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import HoldOut
from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._runtime.checks import require, require_array, require_offsets
from cascade_core._trees.bagging import Bags
from cascade_core._trees.binning import Codes
from cascade_core._trees.nodes import CHILD, DETAIL, PURE_LEAF, THRESHOLD_BITS, VECTOR_LEAF, Trees
from cascade_core._trees.walking import Scratch, add_leaves

_NEW_ROWS = HoldOut.out_of_bag(np.empty(0, np.int64))
_NO_BAGS = Bags(np.empty(0, np.uint64), np.empty(0, np.int64))


@dataclass(frozen=True, eq=False)
class Forest:
    """Fitted trees. Grown out of fold, it has the trees of all folds."""

    trees: Trees
    bags: Bags
    prior: Floats
    """The answer for a training row that no tree held out."""
    importances: Floats
    """Each column's mean decrease in impurity. They sum to 1 if any tree has a split."""

    @property
    def n_trees(self) -> int:
        """The number of trees."""
        return len(self.bags.seeds)

    def predict(self, codes: Codes, hold_out: HoldOut | None = None) -> Floats:
        """Return the mean leaf vector of each row, of shape (rows, outputs).

        For training rows, give their `hold_out`: only trees that did not see a row then answer it.
        """
        n_rows = codes.shape[1]
        sums, n_votes = np.zeros((n_rows, len(self.prior))), np.zeros(n_rows, np.int64)
        plan = (_NEW_ROWS, _NO_BAGS) if hold_out is None else (hold_out, self.bags)
        scratch = Scratch.allocate(n_rows)
        add_leaves(self.trees, np.ascontiguousarray(codes), *plan, scratch, sums, n_votes)
        if hold_out is None:
            sums /= self.n_trees
        else:
            sums /= np.maximum(n_votes, 1)[:, None]
            sums[n_votes == 0] = self.prior
        return sums

    def blurred(self) -> "Forest":
        """Round the leaves to 8 significant bits: a leaf of one row would hold its exact target."""
        fractions, exponents = np.frexp(self.trees.leaves)
        leaves = np.ldexp(np.rint(fractions * 256) / 256, exponents)
        return replace(self, trees=self.trees._replace(leaves=leaves))

    def widened(self, columns: Indices, n_columns: int) -> "Forest":
        """Return the same trees for a wider table, of which they read these columns."""
        nodes, importances = self.trees.nodes.copy(), np.zeros(n_columns)
        is_split = nodes[:, CHILD] > 0
        own = nodes[is_split, DETAIL] >> THRESHOLD_BITS
        nodes[is_split, DETAIL] += (columns[own] - own) << THRESHOLD_BITS
        importances[columns] = self.importances
        return replace(self, trees=self.trees._replace(nodes=nodes), importances=importances)

    def check(self, n_columns: int, n_outputs: int, *, are_shares: bool = False) -> None:
        """Raise ValueError unless every walk stays inside the arrays and ends at a leaf."""
        nodes, node_starts, leaves, leaf_starts = self.trees
        require_array("tree nodes", nodes, np.int32, None, 2)
        require_array("tree leaves", leaves, np.float32, None, n_outputs)
        in_range = leaves.min(initial=0) >= 0 and leaves.max(initial=0) <= 1
        require(in_range or not are_shares, "a leaf's class shares are out of range")
        require_offsets("node offsets", node_starts, len(nodes), least_step=1)
        require_offsets("leaf offsets", leaf_starts, len(leaves))
        require(len(leaf_starts) == len(node_starts), "the trees' offsets disagree")
        require_array("tree seeds", self.bags.seeds, np.uint64, len(node_starts) - 1)
        require_array("tree folds", self.bags.folds, np.int64, self.n_trees)
        require_array("a forest's prior", self.prior, np.float64, n_outputs)
        require_array("a forest's importances", self.importances, np.float64, n_columns)
        step = max(1, self.n_trees * 2**16 // len(nodes))  # Trees that fit the cache together.
        for first in range(0, self.n_trees, step):
            part = slice(first, first + step + 1)
            _check_nodes(nodes, node_starts[part], np.diff(leaf_starts[part]), n_columns, n_outputs)


def _check_nodes(
    nodes: NDArray[np.int32],
    starts: NDArray[np.int64],
    n_leaves: NDArray[np.int64],
    n_columns: int,
    n_outputs: int,
) -> None:
    sizes = np.diff(starts)
    child, detail = nodes[starts[0] : starts[-1]].T
    own_index = np.arange(starts[0], starts[-1]) - starts[:-1].repeat(sizes)
    leads_down = (child > own_index) & (child < (sizes - 1).repeat(sizes))
    is_split = leads_down & (detail >> THRESHOLD_BITS < n_columns)
    is_pure_leaf = (child == PURE_LEAF) & (detail < n_outputs)
    is_vector_leaf = (child == VECTOR_LEAF) & (detail < n_leaves.repeat(sizes))
    is_valid = (is_split | is_pure_leaf | is_vector_leaf) & (detail >= 0)
    require(is_valid.all(), "a tree node points outside its tree")
