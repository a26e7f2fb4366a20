"""Kernels that choose a column's bin edges and look values up in them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.instructions import pick
from cascade_core._runtime.jit import kernel, subkernel

MISSING = 0
"""The code of a missing value. Other values have the codes 1 to 255."""
MAX_EDGES = 254


@kernel
def choose_edges(ordered: Floats, edges: Floats, n_edges: NDArray[np.int64], usual: Floats) -> None:
    """Fill `edges` (columns, MAX_EDGES) and `n_edges` from `ordered` (columns, rows; NaN last).

    `usual` gets a stand-in for missing cells, or NaN for a column that has some to learn from.
    """
    for column in range(len(ordered)):
        n_known = ordered.shape[1]
        while n_known > 0 and np.isnan(ordered[column, n_known - 1]):
            n_known -= 1
        values = ordered[column, :n_known]
        n_distinct, typical = _describe(values)
        n_edges[column] = _place_edges(values, n_distinct, edges[column])
        usual[column] = typical if n_known == ordered.shape[1] else np.nan


@subkernel
def _describe(values: Floats) -> tuple[int, float]:
    """Return how many sorted values differ, and their mode if it is common, else their median."""
    if len(values) == 0:
        return 0, np.nan
    n_distinct, run, longest, mode = 1, 1, 1, values[0]
    for i in range(1, len(values)):
        is_new = values[i] != values[i - 1]
        n_distinct += is_new
        run = 1 if is_new else run + 1
        if run > longest:
            longest, mode = run, values[i]
    is_common = longest > 1 and longest * 10 >= len(values)
    return n_distinct, mode if is_common else values[len(values) // 2]


@subkernel
def _place_edges(values: Floats, n_distinct: int, edges: Floats) -> int:
    """Put an edge in every gap between sorted values if they all fit, else in the telling ones.

    A value's place on the scale blends its rank among the rows (heavy values get their own bin),
    its rank among distinct values (no bin is wasted on ties) and its size (clusters stay apart).
    The ends get further edges after 1, 2, 4, ... values, since rare classes often live there.
    """
    if n_distinct < 2:
        return 0
    tail = n_distinct // 64
    n_cells = MAX_EDGES - 2 * int(np.log2(tail + 1.0) + 1)
    lowest, half_span = values[0] / 2, values[-1] / 2 - values[0] / 2  # Halves cannot overflow.
    per_row, per_rank = 0.4 * n_cells / len(values), 0.4 * n_cells / n_distinct
    n_edges, rank, start, previous_cell = 0, 0, 0, 0
    for stop in range(1, len(values) + 1):
        if stop < len(values) and values[stop] == values[start]:
            continue
        size = (values[start] / 2 - lowest) / half_span if half_span > 0 else 0.0
        cell = int((start + stop) / 2 * per_row + rank * per_rank + 0.2 * n_cells * size)
        from_end = min(rank, n_distinct - rank)
        in_tail = from_end <= tail and from_end & (from_end - 1) == 0
        if rank > 0 and (n_distinct <= MAX_EDGES + 1 or cell != previous_cell or in_tail):
            edges[n_edges] = _between(values[start - 1], values[start])
            n_edges += 1
        rank, start, previous_cell = rank + 1, stop, cell
    return n_edges


@subkernel
def _between(below: float, above: float) -> float:
    """Return a round number near the middle. From exact middles, the values could be worked out."""
    middle = below / 2 + above / 2
    step = math.ldexp(0.5, math.frexp(above / 2 - below / 2)[1])
    rounded = np.rint(middle / step) * step
    return rounded if below <= rounded < above else below  # Neighbouring floats have no middle.


@kernel
def look_up(
    values: Floats,
    edges: Floats,
    starts: NDArray[np.int64],
    usual: Floats,
    codes: NDArray[np.uint8],
) -> None:
    """Fill `codes` from `values`, both (columns, rows). Column j's edges begin at `starts[j]`."""
    for column in range(len(values)):
        own_edges = edges[starts[column] : starts[column + 1]]
        for row in range(values.shape[1]):
            codes[column, row] = _code_of(values[column, row], own_edges, usual[column])


@kernel
def look_up_cells(
    values: Floats,
    columns: NDArray[np.int64],
    edges: Floats,
    starts: NDArray[np.int64],
    usual: Floats,
    codes: NDArray[np.uint8],
) -> None:
    """Do as `look_up` for a list of cells, each in its own column."""
    for cell, column in enumerate(columns):
        own_edges = edges[starts[column] : starts[column + 1]]
        codes[cell] = _code_of(values[cell], own_edges, usual[column])


@subkernel
def _code_of(value: float, edges: Floats, usual: float) -> int:
    if np.isnan(value):
        value = usual
    return MISSING if np.isnan(value) else 1 + count_below(edges, value)


@subkernel
def count_below(edges: NDArray[Any], value: float) -> int:
    """Search by halves, with no branch that depends on the value."""
    if len(edges) == 0:
        return 0
    first, length = 0, len(edges)
    while length > 1:
        half = length >> 1
        first = pick(edges[np.uint64(first + half - 1)] < value, first + half, first)
        length -= half
    return first + int(edges[np.uint64(first)] < value)
