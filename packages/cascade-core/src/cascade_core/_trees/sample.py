"""The training rows as the growing kernels read them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import HoldOut
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.jit import subkernel
from cascade_core._trees.bagging import MAX_COUNT
from cascade_core._trees.binning import Codes
from cascade_core._trees.nodes import MAX_COLUMNS
from cascade_core._trees.sparse_codes import AnyCodes, SparseCodes, take_rows

_CACHED_CELLS = 1 << 21
_ROWS_IN_A_CACHE_LINE = 64


class StoredCells(NamedTuple):
    """Sparse codes, listed both by column and by row."""

    column_starts: NDArray[np.int64]
    rows: NDArray[np.uint32]
    codes: NDArray[np.uint8]
    row_starts: NDArray[np.int64]
    columns: NDArray[np.uint32]
    zeros: NDArray[np.uint8]
    """The code of each column's other cells."""

    @classmethod
    def of(cls, codes: SparseCodes) -> "StoredCells":
        """List the cells."""
        by_column = codes.cells.tocsc()
        return cls(
            by_column.indptr.astype(np.int64),
            by_column.indices.astype(np.uint32),
            by_column.data ^ codes.zeros.repeat(np.diff(by_column.indptr)),
            codes.cells.indptr.astype(np.int64),
            codes.cells.indices.astype(np.uint32),
            codes.zeros,
        )


class Sample(NamedTuple):
    """The rows of positive weight, sorted by class: binned columns and targets."""

    codes: Codes
    codes_by_row: NDArray[np.uint8]
    """The transpose, flattened; empty if the codes are few enough to stay in the cache."""
    labels: NDArray[np.int32]
    numbers: Floats
    amounts: NDArray[np.int64]
    """Each row's weight, then its weighted outputs in regression: (1 + outputs, rows).

    They are in fixed point. Integer sums are quick, and exact in any order, so that a tree is the
    same on any processor.
    """
    hold_out: HoldOut
    stored: StoredCells | None = None
    """The cells of a sparse table. `codes` then has its columns, but no rows."""

    @classmethod
    def of(cls, codes: AnyCodes, targets: Targets, hold_out: HoldOut | None) -> "Sample":
        """Arrange the rows. Without a `hold_out` plan, each is a unit of its own."""
        if len(codes) > MAX_COLUMNS:
            raise ValueError(f"Trees read at most {MAX_COLUMNS} columns; got {len(codes)}.")
        # numpy sorts 16-bit keys by counting.
        by_class = np.argsort(targets.labels.astype(np.uint16), kind="stable")
        by_class = by_class[targets.weights[by_class] > 0]
        if len(by_class) == 0:
            raise ValueError("Trees need at least one row of positive weight.")
        if hold_out is None:
            hold_out = HoldOut.out_of_bag(np.arange(codes.shape[1]))
        codes, targets = take_rows(codes, by_class), targets.take(by_class)
        stored = None
        if isinstance(codes, SparseCodes):
            stored = StoredCells.of(codes)
            codes = np.empty((len(codes), 0), np.uint8)
        amounts, hold_out = _in_fixed_point(targets), hold_out.take(by_class)
        return cls(codes, by_row(codes), targets.labels, targets.numbers, amounts, hold_out, stored)


def by_row(codes: Codes) -> NDArray[np.uint8]:
    """Return a sample's `codes_by_row`."""
    return codes.T.flatten() if codes.size > _CACHED_CELLS else np.empty(0, np.uint8)


class ColumnView(NamedTuple):
    """Row r's code is `cells[r * stride]`."""

    cells: NDArray[np.uint8]
    stride: np.uint64


@subkernel
def view_column(sample: Sample, column: int, n_rows: int) -> ColumnView:
    """Return a column in the layout that is quicker to read for a node of `n_rows`.

    A small node's rows lie far apart, so by column every code would be a cache miss. By row, one
    miss serves all columns and the whole subtree.
    """
    is_scattered = n_rows * _ROWS_IN_A_CACHE_LINE < 2 * sample.codes.shape[1]
    if is_scattered and len(sample.codes_by_row) > 0:
        return ColumnView(sample.codes_by_row[column:], np.uint64(len(sample.codes)))
    return ColumnView(sample.codes[column], np.uint64(1))


def _in_fixed_point(targets: Targets) -> NDArray[np.int64]:
    amounts = np.vstack([targets.weights, targets.weights * targets.numbers])
    _, exponent = np.frexp(MAX_COUNT * np.abs(amounts).sum(axis=1).max())
    integers: NDArray[np.int64] = np.rint(np.ldexp(amounts, 62 - exponent)).astype(np.int64)
    np.maximum(integers[0], 1, out=integers[0])
    return integers
