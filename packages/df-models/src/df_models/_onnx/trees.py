"""Bins, forests and boosters.

ONNX's trees give one number for a leaf, so here that is the row of a table which has the leaf's
vector. The vectors are then summed in doubles, as in Python.
"""

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import (
    PURE_LEAF,
    THRESHOLD_BITS,
    THRESHOLD_MASK,
    Bins,
    Booster,
    Forest,
    Trees,
)
from df_models._onnx.arithmetic import softmax
from df_models._onnx.graph import Value, total

TREES_AT_ONCE = 128
_EXACT_IN_FLOAT32 = 2**24
_BRANCH_IF_AT_MOST = 0
_UNUSED_LEAVES = 2
"""Up to 1.23, ONNX Runtime misreads a root whose children, a leaf and a split, have one number.
With these in front, a tree's first leaf has a higher number than its second split."""


def encode(bins: Bins, values: Value) -> Value:
    """Return the codes of doubles (rows, columns) as float32, by a search by halves."""
    values = values.unless(values.is_nan(), bins.usual)
    # Each column's edges end in infinity, where a search that overshoots stays.
    edges = values.like(np.insert(bins.edges, bins.starts[1:], np.inf))
    starts = bins.starts + np.arange(len(bins.starts))
    before = values.graph.constant(starts[:-1] - 1, np.int32)
    ends, last_below = before.like(starts[1:] - 1), before
    for power in reversed(range(int(np.diff(bins.starts).max(initial=1)).bit_length())):
        probes = (last_below + 2**power).apply("Min", ends)
        last_below = last_below.unless(edges.take(probes) < values, probes)
    return (last_below - before + 1).unless(values.is_nan(), 0).cast(np.float32)


def predict_forest(forest: Forest, codes: Value) -> Value:
    """Return each row's mean leaf vector."""
    largest_table = np.diff(forest.trees.leaf_starts).max() + len(forest.prior)
    step = min(TREES_AT_ONCE, _EXACT_IN_FLOAT32 // int(largest_table))
    if step == 0:
        raise ValueError(f"Cannot export a tree of more than {_EXACT_IN_FLOAT32:,} leaves.")
    sums = total(
        _sum_leaves(_with_splits(_some(forest.trees, start, start + step)), codes)
        for start in range(0, forest.n_trees, step)
    )
    return sums / forest.n_trees


def predict_booster(booster: Booster, codes: Value) -> Value:
    """Return each row's probabilities or numbers."""
    forest = booster.forest
    scores = predict_forest(forest, codes) * (forest.n_trees / booster.n_folds) + forest.prior
    return scores if booster.is_regression else softmax(scores, len(forest.prior))


def _some(trees: Trees, start: int, stop: int) -> Trees:
    at_nodes, at_leaves = trees.node_starts[start : stop + 1], trees.leaf_starts[start : stop + 1]
    return Trees(
        trees.nodes[at_nodes[0] : at_nodes[-1]],
        at_nodes - at_nodes[0],
        trees.leaves[at_leaves[0] : at_leaves[-1]],
        at_leaves - at_leaves[0],
    )


def _with_splits(trees: Trees) -> Trees:
    """Turn each tree of one leaf into a split and two such leaves: in ONNX a root is a split."""
    sizes = np.diff(trees.node_starts)
    is_lone = sizes == 1
    nodes = trees.nodes.repeat(np.where(is_lone, 3, 1).repeat(sizes), axis=0)
    starts = np.append(0, (sizes + 2 * is_lone).cumsum())
    nodes[starts[:-1][is_lone]] = 1, 0
    return trees._replace(nodes=nodes, node_starts=starts)


def _sum_leaves(trees: Trees, codes: Value) -> Value:
    table, rows = _leaf_table(trees)
    vectors = codes.graph.constant(table).cast(np.float64)
    reached = _walk(trees, rows, codes).cast(np.int32).apply("Transpose")
    return vectors.take(reached).reduce("Sum", 0, keep=False)


def _tree_of_each_node(trees: Trees) -> NDArray[np.intp]:
    return np.arange(len(trees.node_starts) - 1).repeat(np.diff(trees.node_starts))


def _leaf_table(trees: Trees) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Return the distinct leaf vectors, and for each node that is a leaf the row of its own."""
    child, detail = trees.nodes.T
    is_pure, n_outputs = child == PURE_LEAF, trees.leaves.shape[1]
    pure = np.eye(n_outputs if is_pure.any() else 0, n_outputs, dtype=np.float32)
    vectors = np.vstack([pure, trees.leaves])
    as_bytes = vectors.view(f"V{vectors.itemsize * n_outputs}").ravel()
    _, distinct, rows = np.unique(as_bytes, return_index=True, return_inverse=True)
    places = detail + ~is_pure * (len(pure) + trees.leaf_starts[_tree_of_each_node(trees)])
    return vectors[distinct], rows[np.where(child > 0, 0, places)]


def _walk(trees: Trees, leaf_numbers: NDArray[np.intp], codes: Value) -> Value:
    """Return the number of the leaf that each row reaches in each tree: (rows, trees)."""
    (child, detail), roots = trees.nodes.T, trees.node_starts[:-1]
    tree, is_leaf = _tree_of_each_node(trees), child <= 0
    is_split = ~is_leaf
    left, tests = roots[tree[is_split]] + child[is_split], detail[is_split]
    right = left + 1
    # ONNX numbers splits and leaves apart.
    places = np.where(is_leaf, is_leaf.cumsum() + _UNUSED_LEAVES, is_split.cumsum()) - 1
    return codes.apply(
        "TreeEnsemble",
        n_targets=len(roots),
        tree_roots=places[roots].tolist(),
        nodes_featureids=(tests >> THRESHOLD_BITS).tolist(),
        nodes_splits=(tests & THRESHOLD_MASK).astype(np.float32),
        nodes_modes=np.full(len(tests), _BRANCH_IF_AT_MOST, np.uint8),
        nodes_truenodeids=places[left].tolist(),
        nodes_trueleafs=is_leaf[left].astype(int).tolist(),
        nodes_falsenodeids=places[right].tolist(),
        nodes_falseleafs=is_leaf[right].astype(int).tolist(),
        leaf_targetids=np.pad(tree[is_leaf], (_UNUSED_LEAVES, 0)).tolist(),
        leaf_weights=np.pad(leaf_numbers[is_leaf], (_UNUSED_LEAVES, 0)).astype(np.float32),
    )
