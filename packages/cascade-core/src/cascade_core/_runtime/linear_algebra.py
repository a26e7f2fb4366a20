"""Linear algebra whose rounding depends neither on the batch nor on the number of threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.jit import kernel

_BLAS_LOCK = threading.Lock()


def multiply(rows: Floats, matrix: Floats) -> Floats:
    """Return `rows @ matrix`, each row summed in one fixed order, which BLAS does not promise."""
    product = np.zeros((len(rows), matrix.shape[1]))
    _add_product(np.ascontiguousarray(rows), np.ascontiguousarray(matrix), product)
    return product


@kernel
def _add_product(rows: Floats, matrix: Floats, product: Floats) -> None:
    for row in range(len(rows)):
        for inner in range(len(matrix)):
            factor = rows[row, inner]
            for column in range(matrix.shape[1]):
                product[row, column] += factor * matrix[inner, column]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread. The limit is process-wide, so fits take turns."""
    with _BLAS_LOCK, _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
