"""Blocks of columns: the original ones, and those that constructors make from them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._cascade.seams import Constructor, Step
from cascade_core._data.table import Table, numbered_columns
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.arrays import Matrix
from cascade_core._trees.binning import Bins
from cascade_core._trees.sparse_codes import (
    AnyCodes,
    SparseCodes,
    bin_table,
    stack_codes,
    take_rows,
)

ORIGINAL = 0
"""The number of the block of original columns."""


@dataclass(frozen=True, eq=False)
class Block:
    """How to make and bin some columns. Several layers may read one block."""

    bins: Bins
    step: Step | None = None
    parent: int = ORIGINAL
    """The earlier block that `step` transforms."""


class Columns(NamedTuple):
    """Columns of some rows, as numbers for constructors and learners, and as codes for forests."""

    values: Matrix
    codes: AnyCodes

    def take(self, rows: NDArray[np.intp]) -> "Columns":
        """Return some of the rows, given in rising order."""
        if len(rows) == self.codes.shape[1]:
            return self
        return Columns(self.values[rows], take_rows(self.codes, rows))


def join_codes(parts: Sequence[Columns]) -> AnyCodes:
    """Put the codes side by side."""
    return stack_codes([part.codes for part in parts])


def join_values(parts: Sequence[Columns]) -> Matrix:
    """Put the numbers side by side; sparse if any of them is."""
    values = [part.values for part in parts]
    if len(values) == 1:
        return values[0]
    if any(map(sparse.issparse, values)):
        return sparse.hstack([sparse.csr_array(part) for part in values], format="csr")
    return np.hstack(values)


class BlockMaker:
    """Runs the chain of constructors for each layer, and keeps their blocks for later layers."""

    def __init__(
        self,
        table: Table,
        bins: Bins,
        codes: AnyCodes,
        constructors: Sequence[Constructor],
        only_codes: bool,
    ) -> None:
        self.blocks, self.is_sparse = [Block(bins)], isinstance(codes, SparseCodes)
        self._constructors, self._only_codes = constructors, only_codes
        self._names = table.columns
        self._made = [(np.arange(codes.shape[1]), Columns(table.values, codes))]
        self._numbers: dict[Hashable, int | None] = {}
        # A layer asks for its rows more than once, and each answer would be a copy.
        self._rows_in_hand: NDArray[np.intp] | None = None
        self._in_hand: dict[int, Columns] = {}

    def table(self, block: int, rows: NDArray[np.intp]) -> Table:
        """Return a block's numbers for some training rows."""
        values = self.columns(block, rows).values
        is_original = block == ORIGINAL
        return Table(values, self._names if is_original else numbered_columns(values.shape[1], "f"))

    def columns(self, block: int, rows: NDArray[np.intp]) -> Columns:
        """Return a block's columns for some of the training rows that it was made for."""
        if rows is not self._rows_in_hand:
            self._rows_in_hand, self._in_hand = rows, {}
        if block not in self._in_hand:
            own_rows, columns = self._made[block]
            self._in_hand[block] = columns.take(own_rows.searchsorted(rows))
        return self._in_hand[block]

    def choose(self, data: LayerData, rows: NDArray[np.intp]) -> tuple[int, ...]:
        """Return the blocks that this layer reads, after constructing those that are new."""
        base, added = ORIGINAL, []
        for place, constructor in enumerate(self._constructors):
            variant = constructor.variant(data.layer)
            if variant is None:
                continue
            key = (place, variant, base)
            if key not in self._numbers:
                self._numbers[key] = self._construct(constructor, base, data, rows)
            block = self._numbers[key]
            if block is not None and constructor.keeps_input:
                added.append(block)
            elif block is not None:
                base = block
        return (base, *added)

    def _construct(
        self, constructor: Constructor, parent: int, data: LayerData, rows: NDArray[np.intp]
    ) -> int | None:
        """Add a block, and return its number; None if the constructor made no column."""
        if parent != ORIGINAL:
            data = replace(data, table=self.table(parent, rows))
        step, values = constructor.construct(data)
        if values.shape[1] == 0:
            return None
        bins, codes = bin_table(values, data.n_jobs)
        self.blocks.append(Block(bins, step, parent))
        if constructor.keeps_input and self._only_codes:
            values = np.empty((len(rows), 0))  # Only the codes will be read, and they are smaller.
        self._made.append((rows, Columns(values, codes)))
        return len(self.blocks) - 1
