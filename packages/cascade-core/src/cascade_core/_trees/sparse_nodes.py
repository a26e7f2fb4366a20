"""Reading a node's rows from sparse codes, at a cost that follows the cells that are stored.

In one column nearly all of a node's rows are zero. Those of a class are merged into one heavy row,
and the usual search for a threshold then runs on the few rows that are left.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.jit import subkernel
from cascade_core._trees.binning_kernels import count_below
from cascade_core._trees.sample import ColumnView, StoredCells
from cascade_core._trees.workspace import Node, Rules, Workspace

TOO_MANY = -1
_CELLS_IN_A_DRAW = 16
"""Trying a column that turns out to be empty costs about as much as listing this many cells."""
_CELLS_IN_A_SEARCH = 8
"""And looking one row up in a column, as much as passing this many of its cells."""


class SparseWork(NamedTuple):
    """The training rows' cells, and one thread's further scratch arrays."""

    cells: StoredCells
    merged: Workspace
    """The node's rows in the column being tried, with the zeros merged."""
    places: NDArray[np.uint32]
    """By row number: where the row stands in the current node, if it is there."""
    found: NDArray[np.uint32]
    """The places of the node's rows that have a cell in the column being tried."""
    found_codes: NDArray[np.uint8]
    row_codes: NDArray[np.uint8]
    present: NDArray[np.uint32]
    is_present: NDArray[np.bool_]
    """By column. All false between uses."""

    @classmethod
    def allocate(cls, cells: StoredCells, work: Workspace) -> "SparseWork":
        """Make room beside a thread's workspace."""
        n_rows, n_columns = len(work.codes), len(cells.zeros)
        own = ("slots", "slot_ends", "amounts", "codes", "sizes")
        return cls(
            cells=cells,
            merged=work._replace(**{name: getattr(work, name).copy() for name in own}),
            places=np.zeros(n_rows, np.uint32),
            found=np.empty(n_rows + 1, np.uint32),
            found_codes=np.empty(n_rows + 1, np.uint8),
            row_codes=np.empty(n_rows, np.uint8),
            present=np.empty(n_columns + 1, np.uint32),
            is_present=np.zeros(n_columns, np.bool_),
        )


@subkernel
def enter_node(rows: NDArray[np.uint32], rules: Rules, sparse: SparseWork) -> int:
    """Note the rows' places, and list their columns in `present` if that is quicker than drawing.

    Return how many columns are listed, or `TOO_MANY`.
    """
    starts, n_cells = sparse.cells.row_starts, 0
    most = _CELLS_IN_A_DRAW * rules.max_features + 4 * math.sqrt(len(sparse.is_present))
    for i in range(len(rows)):
        sparse.places[rows[i]] = i
    for row in rows:
        n_cells += starts[row + 1] - starts[row]
        if n_cells > most:
            return TOO_MANY
    n_present = 0
    for row in rows:
        for column in sparse.cells.columns[starts[row] : starts[row + 1]]:
            sparse.present[np.uint64(n_present)] = column
            n_present += not sparse.is_present[column]
            sparse.is_present[column] = True
    for column in sparse.present[:n_present]:
        sparse.is_present[column] = False
    return n_present


@subkernel
def merge_zeros(
    column: int, rows: NDArray[np.uint32], node: Node, work: Workspace, sparse: SparseWork
) -> Node:
    """Fill `sparse.merged` with the node's rows in one column. Return the node that they make."""
    merged, n_found = sparse.merged, _find_cells(column, rows, sparse)
    if n_found == 0:
        return Node(1, node.n_slots, node.n_weight_slots, node.weight, node.l2)
    n_rows, cell, start, rest = 0, 0, 0, work.left
    for slot in range(node.n_weight_slots):
        n_zeros, start = work.slot_ends[slot] - start, work.slot_ends[slot] + 0
        for k in range(len(work.amounts)):
            rest[k] = work.totals[slot + k]
        while cell < n_found and sparse.found[cell] < work.slot_ends[slot]:
            for k in range(len(work.amounts)):
                merged.amounts[k, n_rows] = work.amounts[k, sparse.found[cell]]
                rest[k] -= merged.amounts[k, n_rows]
            _put_row(merged, n_rows, slot, sparse.found_codes[cell], 1)
            n_rows, cell, n_zeros = n_rows + 1, cell + 1, n_zeros - 1
        if n_zeros > 0:
            for k in range(len(work.amounts)):
                merged.amounts[k, n_rows] = rest[k]
            _put_row(merged, n_rows, slot, sparse.cells.zeros[column], n_zeros)
            n_rows += 1
        merged.slot_ends[slot] = n_rows
    return Node(n_rows, node.n_slots, node.n_weight_slots, node.weight, node.l2)


@subkernel
def view_sparse_column(column: int, rows: NDArray[np.uint32], sparse: SparseWork) -> ColumnView:
    """Return a column as if it were dense. It holds for the node's rows only."""
    for row in rows:
        sparse.row_codes[row] = sparse.cells.zeros[column]
    for cell in range(_find_cells(column, rows, sparse)):
        sparse.row_codes[rows[sparse.found[cell]]] = sparse.found_codes[cell]
    return ColumnView(sparse.row_codes, np.uint64(1))


@subkernel
def next_to_zero(threshold: int, zero: int, codes: NDArray[np.uint8]) -> int:
    """Move a threshold down to zero's code, if that parts `codes` in the same way."""
    for code in codes:
        if zero < code <= threshold:
            return threshold
    return min(threshold, zero + 0)


@subkernel
def _put_row(merged: Workspace, place: int, slot: int, code: int, size: int) -> None:
    merged.slots[place], merged.codes[place], merged.sizes[place] = slot, code, size


@subkernel
def _find_cells(column: int, rows: NDArray[np.uint32], sparse: SparseWork) -> int:
    """Fill `found` and `found_codes`, in the order of the rows. Both lists of rows are rising."""
    part = slice(sparse.cells.column_starts[column], sparse.cells.column_starts[column + 1])
    owners, codes, n_found = sparse.cells.rows[part], sparse.cells.codes[part], 0
    if len(owners) <= _CELLS_IN_A_SEARCH * len(rows):
        for cell in range(len(owners)):
            place = min(sparse.places[owners[cell]], np.uint32(len(rows) - 1))
            at = np.uint64(n_found)
            sparse.found[at], sparse.found_codes[at] = place, codes[cell]
            n_found += rows[place] == owners[cell]
        return n_found
    for i in range(len(rows)):
        cell = min(count_below(owners, rows[i]), len(owners) - 1)
        sparse.found[n_found], sparse.found_codes[n_found] = i, codes[cell]
        n_found += owners[cell] == rows[i]
    return n_found
