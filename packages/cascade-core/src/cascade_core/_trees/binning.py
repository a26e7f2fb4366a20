"""Numeric columns as 8-bit codes, which are all that the trees ever read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._runtime.arrays import Floats, Indices, Matrix, dense
from cascade_core._runtime.checks import require, require_array, require_offsets
from cascade_core._runtime.parallel import map_threads, split_range
from cascade_core._trees.binning_kernels import MAX_EDGES, choose_edges, look_up, look_up_cells

Codes = NDArray[np.uint8]
"""Binned values, of shape (columns, rows) so that each column is contiguous."""

# Columns become floats a few at a time, so a large or sparse matrix is never copied whole.
_CELLS_AT_ONCE = 1 << 20
_CELLS_WORTH_A_THREAD = 1 << 15


@dataclass(frozen=True, eq=False)
class Bins:
    """The bin edges of every column of a matrix."""

    edges: Floats
    starts: NDArray[np.int64]
    """Column j's edges are `edges[starts[j]:starts[j + 1]]`."""
    usual: Floats
    """What a missing cell counts as; NaN where training had gaps, which then have their own bin."""

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return len(self.usual)

    def encode(self, values: Matrix) -> Codes:
        """Return the codes of `values` (rows, columns)."""
        if sparse.issparse(values):
            codes, stored = self.zero_codes[:, None].repeat(values.shape[0], axis=1), values.tocsr()
            rows = np.arange(values.shape[0]).repeat(np.diff(stored.indptr))
            codes[stored.indices, rows] = self.encode_stored(stored)
            return codes
        codes = np.empty(values.shape[::-1], np.uint8)
        step = max(1, _CELLS_AT_ONCE // max(1, values.shape[0]))
        for first in range(0, self.n_columns, step):
            part = slice(first, first + step)
            floats = _float_columns(values, part)
            look_up(floats, self.edges, self.starts[first:], self.usual[part], codes[part])
        return codes

    def encode_stored(self, values: Matrix) -> NDArray[np.uint8]:
        """Return the code of each stored cell of a CSR array."""
        codes = np.empty(values.nnz, np.uint8)
        cells = values.data.astype(np.float64), values.indices.astype(np.int64)
        look_up_cells(*cells, self.edges, self.starts, self.usual, codes)
        return codes

    @cached_property
    def zero_codes(self) -> NDArray[np.uint8]:
        """Each column's code for the value 0."""
        return self.encode(np.zeros((1, self.n_columns)))[:, 0]

    def take(self, columns: Indices) -> "Bins":
        """Return the bins of some columns."""
        counts = np.diff(self.starts)[columns]
        starts = np.concatenate([[0], counts.cumsum()])
        places = np.arange(starts[-1]) + (self.starts[columns] - starts[:-1]).repeat(counts)
        return Bins(self.edges[places], starts, self.usual[columns])

    def check(self) -> None:
        """Raise ValueError unless a kernel can safely read these arrays."""
        require_array("bin edges", self.edges, np.float64, None)
        require_offsets("bin offsets", self.starts, len(self.edges))
        require_array("usual values", np.nan_to_num(self.usual), np.float64, len(self.starts) - 1)
        require(np.diff(self.starts).max() <= MAX_EDGES, "a column has too many bins")


def bin_columns(values: Matrix, n_jobs: int | None = 1) -> tuple[Bins, Codes]:
    """Choose up to 255 bins for each column of `values`, and return them with its codes."""
    values = values if isinstance(values, np.ndarray) else sparse.csc_array(values)
    n_rows, n_columns = values.shape
    codes = np.empty((n_columns, n_rows), np.uint8)

    def bin_part(part: slice) -> Bins:
        floats = _float_columns(values, part)
        bins = choose_bins(floats)
        look_up(floats, bins.edges, bins.starts, bins.usual, codes[part])
        return bins

    parts = split_range(
        n_columns, 1 + _CELLS_WORTH_A_THREAD // n_rows, _CELLS_AT_ONCE // n_rows, n_jobs
    )
    return side_by_side(list(map_threads(bin_part, parts, n_jobs))), codes


def choose_bins(floats: Floats) -> Bins:
    """Choose the bins of `floats` (columns, rows)."""
    edges = np.empty((len(floats), MAX_EDGES))
    n_edges = np.zeros(len(floats) + 1, np.int64)
    usual = np.empty(len(floats))
    choose_edges(np.sort(floats), edges, n_edges[1:], usual)
    return Bins(edges[np.arange(MAX_EDGES) < n_edges[1:, None]], n_edges.cumsum(), usual)


def side_by_side(parts: list[Bins]) -> Bins:
    """Join the bins of several sets of columns."""
    if len(parts) == 1:
        return parts[0]
    return Bins(
        np.concatenate([part.edges for part in parts]),
        np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum(),
        np.concatenate([part.usual for part in parts]),
    )


def _float_columns(values: Any, part: slice) -> Floats:
    """Return some columns as rows of the one array type that the kernels are compiled for."""
    floats = np.ascontiguousarray(dense(values[:, part]).T, np.float64)
    return floats if floats.flags.writeable else floats.copy()
