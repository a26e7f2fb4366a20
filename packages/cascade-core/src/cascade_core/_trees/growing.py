"""The kernel that grows trees, depth first."""

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import NO_FOLD
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.jit import kernel, subkernel
from cascade_core._trees.bagging import Bags, bootstrap_count
from cascade_core._trees.nodes import CHILD, DETAIL, PURE_LEAF, THRESHOLD_BITS, VECTOR_LEAF, Trees
from cascade_core._trees.randomness import random_fraction
from cascade_core._trees.sample import Sample, view_column
from cascade_core._trees.sparse_nodes import SparseWork, view_sparse_column
from cascade_core._trees.splitting import NO_COLUMN, divide_rows, find_split, is_pure, load_node
from cascade_core._trees.workspace import Node, Rules, Workspace


@kernel
def grow_trees(
    sample: Sample,
    bags: Bags,
    rules: Rules,
    work: Workspace,
    trees: Trees,
    gains: Floats,
    sparse: SparseWork | None,
) -> int:
    """Grow a tree for each of `bags` into `trees` while it has room, and return how many.

    Each tree's fold must leave it a row of some weight. `gains` (trees, columns) gets the falls in
    impurity. A seed that draws an empty bag is replaced in place. With `sparse` None, the
    steps for sparse codes are not even compiled.
    """
    for tree in range(len(bags.seeds)):
        nodes = trees.nodes[trees.node_starts[tree] :]
        leaves = trees.leaves[trees.leaf_starts[tree] :]
        if len(nodes) < 2 * len(sample.labels) or len(leaves) < len(sample.labels):
            return tree
        while True:
            n_rows = _fill_bag(sample, bags, tree, rules, work)
            if n_rows > 0:
                break
            bags.seeds[tree] += np.uint64(1)
        work.random[0] = ~bags.seeds[tree]
        n_nodes, n_leaves = _grow_tree(
            sample, n_rows, rules, work, nodes, leaves, gains[tree], sparse
        )
        trees.node_starts[tree + 1] = trees.node_starts[tree] + n_nodes
        trees.leaf_starts[tree + 1] = trees.leaf_starts[tree] + n_leaves
    return len(bags.seeds)


@subkernel
def _fill_bag(
    sample: Sample,
    bags: Bags,
    tree: int,
    rules: Rules,
    work: Workspace,
) -> int:
    seed, fold = bags.seeds[tree], bags.folds[tree]
    n_rows = 0
    for row in range(len(sample.labels)):
        count = bootstrap_count(seed, sample.hold_out.units[row]) if rules.bootstrap else 1
        if rules.bag_share < 1:
            count *= random_fraction(~seed, row) < rules.bag_share
        count *= (fold == NO_FOLD) | (sample.hold_out.folds[row] != fold)
        work.bag_amounts[0, row] = count * sample.amounts[0, row]
        for k in range(1, len(sample.amounts)):
            work.bag_amounts[k, row] = count * sample.amounts[k, row]
        work.rows[np.uint64(n_rows)] = row
        n_rows += work.bag_amounts[0, row] > 0
    return n_rows


@subkernel
def _grow_tree(
    sample: Sample,
    n_rows: int,
    rules: Rules,
    work: Workspace,
    nodes: NDArray[np.int32],
    leaves: NDArray[np.float32],
    gains: Floats,
    sparse: SparseWork | None,
) -> tuple[int, int]:
    """Grow one tree on the bag. Return how many nodes and leaf vectors it has."""
    for column in range(len(sample.codes)):
        work.columns[column] = column
    _put(work.pending[0], (0, 0, n_rows, 0, 0))
    n_pending, n_nodes, n_leaves = 1, 1, 0
    while n_pending > 0:
        n_pending -= 1
        index, start, stop, depth, n_constant = _get(work.pending[n_pending])
        rows = work.rows[start:stop]
        pure = is_pure(rows, sample)
        if pure and len(sample.numbers) == 0:
            nodes[index, CHILD], nodes[index, DETAIL] = PURE_LEAF, sample.labels[rows[0]]
            continue
        node = load_node(rows, sample.labels, rules.l2, work)
        if not pure and depth < rules.max_depth and len(rows) >= rules.min_samples_split:
            split = find_split(sample, rows, node, n_constant, rules, work, sparse)
            if split.column != NO_COLUMN:
                gains[split.column] += split.gain
                nodes[index, CHILD] = n_nodes
                nodes[index, DETAIL] = split.column << THRESHOLD_BITS | split.threshold
                if sparse is None:
                    view = view_column(sample, split.column, len(rows))
                else:
                    view = view_sparse_column(split.column, rows, sparse)
                cut = start + divide_rows(view, split.threshold, rows, work.spare_rows)
                inherited = (depth + 1, split.n_constant)
                _put(work.pending[n_pending], (n_nodes + 1, cut, stop, *inherited))
                _put(work.pending[n_pending + 1], (n_nodes, start, cut, *inherited))
                n_pending, n_nodes = n_pending + 2, n_nodes + 2
                continue
        nodes[index, CHILD], nodes[index, DETAIL] = VECTOR_LEAF, n_leaves
        _fill_leaf(leaves[n_leaves], rows, node, sample, work)
        n_leaves += 1
    return n_nodes, n_leaves


@subkernel
def _fill_leaf(
    leaf: NDArray[np.float32],
    rows: NDArray[np.uint32],
    node: Node,
    sample: Sample,
    work: Workspace,
) -> None:
    is_regression = len(sample.numbers) > 0
    for output in range(len(leaf)):
        leaf[output] = work.totals[output + 1] / node.weight if is_regression else 0.0
    if not is_regression:
        for i in range(len(rows)):
            leaf[sample.labels[rows[i]]] = work.totals[work.slots[i]] / node.weight


@subkernel
def _put(entry: NDArray[np.int64], fields: tuple[int, int, int, int, int]) -> None:
    entry[0], entry[1], entry[2], entry[3], entry[4] = fields


@subkernel
def _get(entry: NDArray[np.int64]) -> tuple[int, int, int, int, int]:
    return entry[0], entry[1], entry[2], entry[3], entry[4]
