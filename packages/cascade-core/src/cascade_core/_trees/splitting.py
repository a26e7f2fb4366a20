"""Splitting one node: summing its rows, choosing a column, dividing the rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.jit import subkernel
from cascade_core._trees.best_threshold import best_threshold
from cascade_core._trees.randomness import random_below
from cascade_core._trees.sample import ColumnView, Sample, view_column
from cascade_core._trees.sparse_nodes import (
    TOO_MANY,
    SparseWork,
    enter_node,
    merge_zeros,
    next_to_zero,
)
from cascade_core._trees.thresholds import load_column, random_threshold, threshold_range
from cascade_core._trees.workspace import Node, Rules, Workspace

NO_COLUMN = -1
_TIE_MARGIN = 1 + 1e-12  # Equal splits can differ in their last bits.


class Split(NamedTuple):
    """Rows whose code in `column` is at most `threshold` go left."""

    column: int
    threshold: int
    gain: float
    n_constant: int


@subkernel
def is_pure(rows: NDArray[np.uint32], sample: Sample) -> bool:
    """Tell whether all the rows have one target."""
    for output in range(len(sample.numbers)):
        for row in rows:
            if sample.numbers[output, row] != sample.numbers[output, rows[0]]:
                return False
    return bool(sample.labels[rows[0]] == sample.labels[rows[-1]])


@subkernel
def load_node(
    rows: NDArray[np.uint32], labels: NDArray[np.int32], l2: float, work: Workspace
) -> Node:
    """Fill the slots, amounts and totals of `work` for these rows."""
    slot, label, total, weight = 0, labels[rows[0]], 0, 0
    for i in range(len(rows)):
        row = rows[i]
        if labels[row] != label:
            work.totals[slot], work.slot_ends[slot] = total, i
            slot, label, total, weight = slot + 1, labels[row], 0, weight + total
        amount = work.bag_amounts[0, row]
        work.slots[i], work.amounts[0, i] = slot, amount
        total += amount
    work.totals[slot], work.slot_ends[slot] = total, len(rows)
    for k in range(1, len(work.amounts)):
        output_total = 0
        for i in range(len(rows)):
            amount = work.bag_amounts[k, rows[i]]
            work.amounts[k, i] = amount
            output_total += amount
        work.totals[k] = output_total
    return Node(len(rows), slot + len(work.amounts), slot + 1, weight + total, l2)


@subkernel
def find_split(
    sample: Sample,
    rows: NDArray[np.uint32],
    node: Node,
    n_constant: int,
    rules: Rules,
    work: Workspace,
    sparse: SparseWork | None,
) -> Split:
    """Return the best split among `max_features` random columns, or among more if none has one.

    As in scikit-learn, a constant column uses up a draw. But it is read only once on each branch.
    """
    columns, n_constant, undrawn_constants = _list_columns(rows, n_constant, rules, work, sparse)
    best_rank, best_score, best_column, best = -1.0, 0.0, NO_COLUMN, 0
    perfect = node.weight / _TIE_MARGIN if len(work.amounts) == 1 else np.inf
    n_draws, next_place = 0, n_constant
    while next_place < len(columns) and (n_draws < rules.max_features or best_column == NO_COLUMN):
        if n_draws >= rules.max_features:
            undrawn_constants = 0
        n_draws += 1
        pick = random_below(work.random, undrawn_constants + len(columns) - next_place)
        if pick < undrawn_constants:
            undrawn_constants -= 1
            continue
        _swap(columns, next_place, next_place + pick - undrawn_constants)
        column = columns[next_place]
        if best_score >= perfect and column >= rules.n_preferred:
            next_place += 1
            continue
        if sparse is None:
            load_column(view_column(sample, column, len(rows)), rows, work)
            seen, loaded = node, work
        else:
            seen, loaded = merge_zeros(column, rows, node, work, sparse), sparse.merged
        low, high = threshold_range(seen.n_rows, rules, loaded)
        if low >= high:
            _swap(columns, next_place, n_constant)
            n_constant += 1
        else:
            score, threshold = _find_threshold(column, seen, low, high, rules, loaded, sparse)
            rank = score * _TIE_MARGIN if column < rules.n_preferred else score
            if rank > best_rank:
                best_rank, best_score, best_column, best = rank, score, column, threshold
            if rank >= perfect and (column < rules.n_preferred or rules.n_preferred == 0):
                break
        next_place += 1
    return Split(best_column, best, max(0.0, best_score - _unsplit_score(node, work)), n_constant)


@subkernel
def _list_columns(
    rows: NDArray[np.uint32],
    n_constant: int,
    rules: Rules,
    work: Workspace,
    sparse: SparseWork | None,
) -> tuple[NDArray[np.uint32], int, int]:
    """Return the columns to draw from, how many constants lead them, and how many there are."""
    if sparse is not None:
        n_present = enter_node(rows, rules, sparse)
        if n_present != TOO_MANY:
            return sparse.present[:n_present], 0, len(work.columns) - n_present
    return work.columns, n_constant, n_constant


@subkernel
def _find_threshold(
    column: int,
    node: Node,
    low: int,
    high: int,
    rules: Rules,
    work: Workspace,
    sparse: SparseWork | None,
) -> tuple[float, int]:
    """Return a score and its threshold. In a sparse column, zero or not tells most."""
    if rules.random_thresholds:
        if sparse is not None:  # noqa: SIM102  numba only drops a branch with a plain test.
            if low == sparse.cells.zeros[column] and random_below(work.random, 2) == 0:
                high = low + 1
        return random_threshold(node, low, high, work)
    score, threshold = best_threshold(node, low, high, work)
    if sparse is not None:
        threshold = next_to_zero(threshold, sparse.cells.zeros[column], work.codes[: node.n_rows])
    return score, threshold


@subkernel
def _unsplit_score(node: Node, work: Workspace) -> float:
    squares = 0.0
    for slot in range(node.n_slots):
        squares += float(work.totals[slot]) ** 2
    return (squares + node.weight * node.l2) / (node.weight + node.l2)


@subkernel
def _swap(columns: NDArray[np.uint32], first: int, second: int) -> None:
    columns[first], columns[second] = columns[second], columns[first]


@subkernel
def divide_rows(
    column: ColumnView, threshold: int, rows: NDArray[np.uint32], spare: NDArray[np.uint32]
) -> int:
    """Move the left side's rows to the front, keeping their order, and return how many they are."""
    n_left = 0
    for i in range(len(rows)):
        # Writing to both sides is cheaper than a branch that cannot be predicted.
        row = rows[i]
        rows[np.uint64(n_left)] = row
        spare[np.uint64(i - n_left)] = row
        n_left += int(column.cells[row * column.stride] <= threshold)
    right = rows[n_left:]
    for i in range(len(right)):
        right[i] = spare[i]
    return n_left
