"""The best threshold in one column of one node."""

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.instructions import lowest_bit, pick
from cascade_core._runtime.jit import subkernel
from cascade_core._trees.thresholds import split_score
from cascade_core._trees.workspace import Node, Workspace

_CELLS_PER_SORTED_ROW = 4
"""Sorting and scanning a row costs about as much as scanning this many cells of a histogram."""


@subkernel
def best_threshold(node: Node, low: int, high: int, work: Workspace) -> tuple[float, int]:
    """Try every allowed gap between the node's codes, and return the best score and threshold."""
    _mark_occupied(work.codes[: node.n_rows], work.occupied)
    if node.n_slots == 2:  # Told that the number is constant, the compiler unrolls the loops on it.
        pair = Node(node.n_rows, 2, node.n_weight_slots, node.weight, node.l2)
        return _scan_histogram(pair, low, high, work)
    n_cells = min(node.n_rows, high - low + 1) * node.n_slots
    if len(work.amounts) == 1 and n_cells > _CELLS_PER_SORTED_ROW * node.n_rows:
        return _scan_rows(node, low, high, work)
    return _scan_histogram(node, low, high, work)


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
def _scan_histogram(node: Node, low: int, high: int, work: Workspace) -> tuple[float, int]:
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
            score = split_score(left_squares, right_squares, left_weight, node)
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
def _scan_rows(node: Node, low: int, high: int, work: Workspace) -> tuple[float, int]:
    """Move the rows to the left one by one, in order of code. It suits few rows of many classes."""
    _sort_by_code(node.n_rows, work)
    left_squares, right_squares, left_weight = 0.0, 0.0, 0
    for slot in range(node.n_slots):
        work.left[slot] = 0
        right_squares += float(work.totals[slot]) ** 2
    best_score, twice_best = -1.0, 0
    for place in range(node.n_rows - 1):
        i = work.spare_rows[place]
        slot, amount = work.slots[i], work.amounts[0, i]
        left = work.left[slot]
        work.left[slot] = left + amount
        left_weight += amount
        left_squares += float(amount) * float(2 * left + amount)
        right_squares -= float(amount) * float(2 * (work.totals[slot] - left) - amount)
        code, next_code = work.codes[i] + 0, work.codes[work.spare_rows[place + 1]] + 0
        is_allowed = (code != next_code) & (low <= code) & (code < high)
        score = pick(is_allowed, split_score(left_squares, right_squares, left_weight, node), -1.0)
        twice_best = pick(score > best_score, code + next_code - 1, twice_best)
        best_score = max(best_score, score)
    return best_score, twice_best >> 1


@subkernel
def _sort_by_code(n_rows: int, work: Workspace) -> None:
    """List the node's rows in `work.spare_rows` by a counting sort over the occupied codes."""
    for i in range(n_rows):
        work.counts[work.codes[i]] += 1
    start = np.uint32(0)
    for word in range(len(work.occupied)):
        bits = work.occupied[word]
        while bits:
            code = np.uint64(word * 64 + lowest_bit(bits))
            bits &= bits - np.uint64(1)
            work.counts[code], start = start, np.uint32(start + work.counts[code])
    for i in range(n_rows):
        work.spare_rows[work.counts[work.codes[i]]] = i
        work.counts[work.codes[i]] += 1
    for i in range(n_rows):
        work.counts[work.codes[i]] = 0
