"""Hashes of rows. Saved models hold them, so they must never change."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._runtime.arrays import Matrix
from cascade_core._runtime.jit import kernel
from cascade_core._trees.binning import Codes
from cascade_core._trees.randomness import random_bits
from cascade_core._trees.sparse_codes import AnyCodes, SparseCodes

_CELLS_AT_ONCE = 1 << 20


def hash_rows(codes: AnyCodes) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each row's bins."""
    if isinstance(codes, SparseCodes):
        return hash_values(codes.cells)
    keys = np.zeros(codes.shape[1], np.uint64)
    _add_hashes(np.ascontiguousarray(codes), keys)
    return keys


@kernel
def _add_hashes(codes: Codes, keys: NDArray[np.uint64]) -> None:
    for column in range(len(codes)):
        factor = random_bits(np.uint64(1), np.uint64(column))
        for row in range(len(keys)):
            keys[row] += factor * codes[column, row]


def hash_values(values: Matrix) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each row's values, the same for dense and sparse, 32 bits and 64."""
    keys = np.zeros(values.shape[0], np.uint64)
    if sparse.issparse(values):
        bits: Any = _bits(values.data).astype(np.uint64)
        hashes = random_bits(bits, values.indices.astype(np.uint64) + np.uint64(1)) * (bits != 0)
        np.add.at(keys, np.arange(len(keys)).repeat(np.diff(values.indptr)), hashes)
        return keys
    step = 1 + _CELLS_AT_ONCE // values.shape[1]
    for first in range(0, len(keys), step):
        _add_value_hashes(_bits(values[first : first + step]), keys[first : first + step])
    return keys


def _bits(values: NDArray[Any]) -> NDArray[np.uint32]:
    with np.errstate(over="ignore"):
        cells = np.array(values, np.float32, order="C")
    cells += 0  # Turns -0 into 0.
    cells[np.isnan(cells)] = np.nan
    return cells.view(np.uint32)


@kernel
def _add_value_hashes(bits: NDArray[np.uint32], keys: NDArray[np.uint64]) -> None:
    for row in range(len(keys)):
        for column in range(bits.shape[1]):
            if bits[row, column]:
                keys[row] += random_bits(np.uint64(bits[row, column]), np.uint64(column + 1))
