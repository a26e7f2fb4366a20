"""Finding and scoring a threshold in one column of one node.

A split's score is the sum, over both sides, of (sum of squared slots) / weight. Less the node's
own such figure, that is the weighted fall in Gini impurity or in variance.
"""

import numpy as np
from numpy.typing import NDArray

from cascade_core.binning_kernels import MISSING
from cascade_core.instructions import lowest_bit, pick
from cascade_core.jit import subkernel
from cascade_core.trees.randomness import random_below
from cascade_core.trees.workspace import Node, Rules, Workspace


@subkernel
def load_column(
    column: NDArray[np.uint8], rows: NDArray[np.uint32], rules: Rules, work: Workspace
) -> tuple[int, int]:
    """Copy the rows' codes to `work.codes`. Thresholds from `low` to `high` - 1 are allowed."""
    for i in range(len(rows)):
        work.codes[i] = column[rows[i]]
    lowest = highest = work.codes[0]
    for i in range(len(rows)):  # Apart from the loop above, this one is vectorised.
        lowest, highest = min(lowest, work.codes[i]), max(highest, work.codes[i])
    low, high = lowest + 0, highest + 0  # As plain integers, which subtract safely.
    if low < high and (rules.min_samples_leaf > 1 or rules.min_weight_leaf > 0):
        return _narrow_range(len(rows), low, high, rules, work)
    return low, high


@subkernel
def _narrow_range(
    n_rows: int, low: int, high: int, rules: Rules, work: Workspace
) -> tuple[int, int]:
    """Return the codes up to which, from each end, it takes to fill the smallest leaf allowed."""
    for i in range(n_rows):
        work.counts[work.codes[i]] += 1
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
    return _score(left_squares, right_squares, left_weight, node), threshold


@subkernel
def best_threshold(node: Node, low: int, high: int, work: Workspace) -> tuple[float, int]:
    """Try every allowed gap between the node's codes, and return the best score and threshold."""
    _mark_occupied(work.codes[: node.n_rows], work.occupied)
    if node.n_slots == 2:  # Told that the number is constant, the compiler unrolls the loops on it.
        return _scan(Node(node.n_rows, 2, node.n_weight_slots, node.weight), low, high, work)
    return _scan(node, low, high, work)


@subkernel
def _mark_occupied(codes: NDArray[np.uint8], occupied: NDArray[np.uint64]) -> None:
    nothing = first = second = third = fourth = np.uint64(0)  # In registers, the loop vectorises.
    for i in range(len(codes)):
        word, bit = codes[i] >> 6, np.uint64(1) << np.uint64(codes[i] & 63)
        first |= pick(word == 0, bit, nothing)
        second |= pick(word == 1, bit, nothing)
        third |= pick(word == 2, bit, nothing)
        fourth |= pick(word == 3, bit, nothing)
    occupied[0], occupied[1], occupied[2], occupied[3] = first, second, third, fourth


@subkernel
def _scan(node: Node, low: int, high: int, work: Workspace) -> tuple[float, int]:
    """Sum the rows by code, then move the codes to the left side one by one."""
    for k in range(len(work.amounts)):
        for i in range(node.n_rows):
            cell = work.codes[i] * np.uint64(node.n_slots) + work.slots[i] + np.uint64(k)
            work.histogram[cell] += work.amounts[k, i]
    for slot in range(node.n_slots):
        work.left[slot] = 0
    best_score, twice_best, score, previous, left_weight = -1.0, 0, -1.0, 0, 0
    for word in range(len(work.occupied)):
        bits = work.occupied[word]
        while bits:
            code = word * 64 + lowest_bit(bits)
            bits &= bits - np.uint64(1)
            twice_best = pick(score > best_score, previous + code - 1, twice_best)  # Mid-gap.
            best_score = max(best_score, score)
            left_squares, right_squares, moved = _move_left(code, node, work)
            left_weight += moved
            score = _score(left_squares, right_squares, left_weight, node)
            score, previous = score if low <= code < high else -1.0, code
    return best_score, twice_best >> 1


@subkernel
def _move_left(code: int, node: Node, work: Workspace) -> tuple[float, float, int]:
    """Empty one bin into `work.left`. Return both sides' squared sums, and the weight moved."""
    left_squares, right_squares, moved = 0.0, 0.0, 0
    for slot in range(node.n_slots):
        cell = np.uint64(code * node.n_slots + slot)
        amount = work.histogram[cell]
        work.histogram[cell] = 0
        left = work.left[slot] + amount
        work.left[slot] = left
        moved += amount if slot < node.n_weight_slots else 0
        left_squares += float(left) ** 2
        right_squares += float(work.totals[slot] - left) ** 2
    return left_squares, right_squares, moved


@subkernel
def _score(left_squares: float, right_squares: float, left_weight: int, node: Node) -> float:
    left, right = float(left_weight), float(node.weight - left_weight)
    return (left_squares * right + right_squares * left) / (left * right)  # One division, not two.
