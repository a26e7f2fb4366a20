"""Linear algebra whose rounding depends neither on the batch nor on the number of threads."""

import threading
from contextlib import ExitStack
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.jit import kernel

_WIDE_ENOUGH = 32


def multiply(rows: Floats, matrix: Floats) -> Floats:
    """Return `rows @ matrix`, each row summed in one fixed order, which BLAS does not promise."""
    if matrix.shape[1] < min(_WIDE_ENOUGH, len(rows)):  # The same sums, along the longer side.
        return multiply(matrix.T, rows.T).T
    product = np.zeros((len(rows), matrix.shape[1]))
    _add_product(np.ascontiguousarray(rows), np.ascontiguousarray(matrix), product)
    return product


@kernel
def _add_product(rows: Floats, matrix: Floats, product: Floats) -> None:
    """Add four of the matrix's rows at a time, which saves loads and keeps the order of the sum."""
    n_even = len(matrix) - len(matrix) % 4
    for row in range(len(rows)):
        sums = product[row]
        for inner in range(0, n_even, 4):
            a, b = rows[row, inner], rows[row, inner + 1]
            c, d = rows[row, inner + 2], rows[row, inner + 3]
            first, second = matrix[inner], matrix[inner + 1]
            third, fourth = matrix[inner + 2], matrix[inner + 3]
            for i in range(len(sums)):
                sums[i] = sums[i] + a * first[i] + b * second[i] + c * third[i] + d * fourth[i]
        for inner in range(n_even, len(matrix)):
            factor, last = rows[row, inner], matrix[inner]
            for i in range(len(sums)):
                sums[i] += factor * last[i]


class _BlasLimit:
    """It is process-wide, so the first fit to come sets it and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._n_users, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._n_users == 0:
                self._undo.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._n_users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if self._n_users == 0:
                self._undo.close()


_BLAS_LIMIT = _BlasLimit()


def one_blas_thread() -> _BlasLimit:
    """Return a context that limits BLAS to one thread."""
    return _BLAS_LIMIT


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
