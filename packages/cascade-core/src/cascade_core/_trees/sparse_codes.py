"""The codes of a wide, mostly empty table, of which only the cells that are not zero are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._runtime.arrays import Indices, Matrix, fullest_columns
from cascade_core._trees.binning import Bins, Codes, bin_columns, choose_bins, side_by_side

_FEWEST_CELLS = 1 << 22
_MOST_STORED = 1 / 24
"""With more of the cells stored, trees grow faster on dense codes, which are then no larger."""
_COLUMNS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class SparseCodes:
    """Stands in for `Codes` while trees are fitted."""

    cells: Any
    """A CSR array (rows, columns) of each code XOR its column's `zeros`. So 0 need not be kept."""
    zeros: NDArray[np.uint8]
    """Each column's code for the value 0."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of columns and of rows."""
        return self.cells.shape[1], self.cells.shape[0]

    def __len__(self) -> int:
        return len(self.zeros)


AnyCodes: TypeAlias = Codes | SparseCodes


def bin_table(values: Matrix, n_jobs: int | None) -> tuple[Bins, AnyCodes]:
    """Do as `bin_columns`, but keep the codes of a large and very sparse matrix sparse."""
    n_cells = values.shape[0] * values.shape[1]
    if (
        not sparse.issparse(values)
        or n_cells < _FEWEST_CELLS
        or values.nnz > _MOST_STORED * n_cells
    ):
        return bin_columns(values, n_jobs)
    values = sparse.csr_array(values)
    bins = _choose_bins(values.tocsc())
    differences = bins.encode_stored(values) ^ bins.zero_codes[values.indices]
    cells = sparse.csr_array((differences, values.indices, values.indptr), values.shape, copy=True)
    cells.eliminate_zeros()
    return bins, SparseCodes(cells, bins.zero_codes)


def take_rows(codes: AnyCodes, rows: NDArray[np.intp]) -> AnyCodes:
    """Return the codes of some rows, in the same form."""
    if isinstance(codes, SparseCodes):
        return SparseCodes(codes.cells[rows], codes.zeros)
    return codes.take(rows, axis=1)


def dense_rows(codes: AnyCodes, rows: slice = slice(None)) -> Codes:
    """Return the codes of a run of rows, few enough to be dense."""
    if isinstance(codes, SparseCodes):
        return _dense(codes.cells[rows], codes.zeros)
    return np.ascontiguousarray(codes[:, rows])


def dense_columns(codes: SparseCodes, n_columns: int) -> tuple[Indices, Codes]:
    """Return the numbers and the codes of the columns that most rows have."""
    columns = fullest_columns(codes.cells, n_columns)
    return columns, _dense(codes.cells[:, columns], codes.zeros[columns])


def stack_codes(parts: Sequence[AnyCodes]) -> AnyCodes:
    """Put the columns of the same rows together; sparse if any of them are."""
    if len(parts) == 1:
        return parts[0]
    if not any(isinstance(part, SparseCodes) for part in parts):
        return np.concatenate([dense_rows(part) for part in parts])
    stored = [_as_sparse(part) for part in parts]
    cells = sparse.hstack([part.cells for part in stored], format="csr")
    return SparseCodes(cells, np.concatenate([part.zeros for part in stored]))


def _as_sparse(codes: AnyCodes) -> SparseCodes:
    if isinstance(codes, SparseCodes):
        return codes
    return SparseCodes(sparse.csr_array(codes.T ^ codes[:, 0]), codes[:, 0])


def _dense(cells: Any, zeros: NDArray[np.uint8]) -> Codes:
    codes, stored = zeros[:, None].repeat(cells.shape[0], axis=1), cells.tocoo()
    codes[stored.col, stored.row] ^= stored.data
    return codes


def _choose_bins(by_column: Any) -> Bins:
    """Bin each column's stored values beside a few zeros, which stand for all its zeros.

    Columns of like length are padded with zeros to one length, and so make a small dense table.
    """
    n_rows, counts = by_column.shape[0], np.diff(by_column.indptr)
    lengths = np.minimum(n_rows, 2 ** np.ceil(np.log2(2 * counts + 2)).astype(np.int64))
    parts = []
    for length in np.unique(lengths):
        (alike,) = np.nonzero(lengths == length)
        for first in range(0, len(alike), _COLUMNS_AT_ONCE):
            columns = alike[first : first + _COLUMNS_AT_ONCE]
            padded = np.zeros((len(columns), length))
            padded[np.arange(length) < counts[columns, None]] = by_column[:, columns].data
            parts.append(choose_bins(padded))
    return side_by_side(parts).take(np.argsort(np.argsort(lengths, kind="stable")))
