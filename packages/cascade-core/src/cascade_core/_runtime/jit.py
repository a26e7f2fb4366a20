"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba

from cascade_core._runtime.kernel_cache import KernelCache

P = ParamSpec("P")
R = TypeVar("R")

# Kernels work in arrays that their callers allocate. So they need no reference counts (`_nrt`),
# whose atomic updates would cost more than the work on a small tree node.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on its first call, to run without the GIL; it must not allocate.

    The machine code is cached on disk where a folder is writable, until the kernel or anything
    that it calls or reads changes.
    """
    return _compiled(function, {**_OPTIONS, "no_cfunc_wrapper": True})


def blas_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Do as `kernel` for a function that calls `np.dot`, which needs reference counts."""
    return _compiled(function, {**_OPTIONS, "no_cfunc_wrapper": True, "_nrt": True})


def _compiled(function: Callable[P, R], options: dict[str, Any]) -> Callable[P, R]:
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # No folder is writable: compile again in each process.
        dispatcher._cache = KernelCache(function, options)
    return cast("Callable[P, R]", dispatcher)


def subkernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a step that is inlined into the kernels that call it. From Python it runs as Python."""
    register = numba.extending.register_jitable(forceinline=True, **_OPTIONS)
    return cast("Callable[P, R]", register(function))
