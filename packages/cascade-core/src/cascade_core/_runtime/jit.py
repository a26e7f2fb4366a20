"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")

# Kernels work in arrays that their callers allocate. So they need no reference counts (`_nrt`),
# whose atomic updates would cost more than the work on a small tree node.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on its first call, to run without the GIL; it must not allocate.

    The machine code is cached on disk where a folder is writable. The cache notices changes to
    the kernel's own file only, so a kernel must not call into another package.
    """
    options = {**_OPTIONS, "no_cfunc_wrapper": True}
    try:
        return cast("Callable[P, R]", numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable: compile again in each process.
        return cast("Callable[P, R]", numba.njit(**options)(function))


def subkernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a step that is inlined into the kernels that call it. From Python it runs as Python."""
    register = numba.extending.register_jitable(forceinline=True, **_OPTIONS)
    return cast("Callable[P, R]", register(function))
