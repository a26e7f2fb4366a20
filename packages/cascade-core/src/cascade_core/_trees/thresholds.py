"""The thresholds that one column offers one node: their range, a random one, and their score.

A split's score is the sum, over both sides, of (sum of squared slots) / weight. Less the node's
own such figure, that is the weighted fall in Gini impurity or in variance.
"""

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.jit import subkernel
from cascade_core._trees.binning_kernels import MISSING
from cascade_core._trees.randomness import random_below
from cascade_core._trees.sample import ColumnView
from cascade_core._trees.workspace import Node, Rules, Workspace


@subkernel
def load_column(column: ColumnView, rows: NDArray[np.uint32], work: Workspace) -> None:
    """Copy the rows' codes to `work.codes`."""
    for i in range(len(rows)):
        work.codes[i] = column.cells[rows[i] * column.stride]


@subkernel
def threshold_range(n_rows: int, rules: Rules, work: Workspace) -> tuple[int, int]:
    """Return `low` and `high` for `work.codes`. Thresholds from `low` to `high` - 1 are allowed."""
    lowest = highest = work.codes[0]
    for i in range(n_rows):  # Apart from the loop that loads the codes, this one is vectorised.
        lowest, highest = min(lowest, work.codes[i]), max(highest, work.codes[i])
    low, high = lowest + 0, highest + 0  # As plain integers, which subtract safely.
    if low < high and (rules.min_samples_leaf > 1 or rules.min_weight_leaf > 0):
        return _narrow_range(n_rows, low, high, rules, work)
    return low, high


@subkernel
def _narrow_range(
    n_rows: int, low: int, high: int, rules: Rules, work: Workspace
) -> tuple[int, int]:
    """Return the codes up to which, from each end, it takes to fill the smallest leaf allowed."""
    for i in range(n_rows):
        work.counts[work.codes[i]] += work.sizes[i]
        work.histogram[work.codes[i]] += work.amounts[0, i]
    first, last = _leaf_end(low, high, 1, rules, work), _leaf_end(high, low, -1, rules, work)
    for code in range(low, high + 1):
        work.counts[code] = work.histogram[code] = 0
    return first, last


@subkernel
def _leaf_end(start: int, stop: int, step: int, rules: Rules, work: Workspace) -> int:
    n_rows = weight = 0
    for code in range(start, stop, step):
        n_rows, weight = n_rows + work.counts[code], weight + work.histogram[code]
        if n_rows >= rules.min_samples_leaf and weight >= rules.min_weight_leaf:
            return code
    return stop


@subkernel
def random_threshold(node: Node, low: int, high: int, work: Workspace) -> tuple[float, int]:
    """Draw a threshold and return its score with it."""
    threshold = low + random_below(work.random, high - low)
    if low == MISSING and random_below(work.random, 2) == 0:
        threshold = MISSING  # Being missing is a question of its own, not one value among 255.
    left_squares, right_squares, left_weight = 0.0, 0.0, 0
    for k in range(len(work.amounts)):
        start = np.uint32(0)
        for slot in range(node.n_weight_slots):
            left = 0
            for i in range(start, work.slot_ends[slot]):
                left += work.amounts[k, i] & -np.int64(work.codes[i] <= np.uint8(threshold))
            start = work.slot_ends[slot]
            left_weight += left if k == 0 else 0
            left_squares += float(left) ** 2
            right_squares += float(work.totals[slot + k] - left) ** 2
    return split_score(left_squares, right_squares, left_weight, node), threshold


@subkernel
def split_score(left_squares: float, right_squares: float, left_weight: int, node: Node) -> float:
    """Return a split's score from each side's sum of squared slots.

    With `l2`, a side of weight H and sums G scores H + G² / (H + l2), as in boosting.
    """
    left, right = float(left_weight), float(node.weight - left_weight)
    left_squares, right_squares = left_squares + left * node.l2, right_squares + right * node.l2
    left, right = left + node.l2, right + node.l2
    return (left_squares * right + right_squares * left) / (left * right)  # One division, not two.
