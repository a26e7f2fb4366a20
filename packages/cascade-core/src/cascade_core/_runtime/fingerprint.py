"""A digest of the code and the values that go into a kernel's machine code.

It reads the loaded objects, not their files, which an upgrade may have replaced since the import.
"""

import hashlib
import sys
from collections.abc import Iterator
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

# Their versions stand for their code.
_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}


def fingerprint(*values: object) -> str:
    """Digest `values` and all that their functions call or read, alike in every process."""
    return hashlib.sha256("\0".join(_describe(values, set())).encode()).hexdigest()


def _describe(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    label, parts = _take_apart(value, seen)
    yield f"{label} of {len(parts)}"
    for part in parts:
        yield from _describe(part, seen)


def _take_apart(value: Any, seen: set[FunctionType]) -> tuple[str, list[Any]]:
    """Return a label for `value`, and the other values that decide what it compiles to."""
    if isinstance(value, numba.types.BaseTuple):  # An argument's type omits its fields' names.
        return str(value), [getattr(value, "instance_class", None), *value.types]
    if isinstance(value, numba.types.Type):
        return str(value), []
    if isinstance(value, CodeType):
        names = [value.co_names, value.co_varnames, value.co_argcount]
        return value.co_code.hex(), [value.co_consts, *names]
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tobytes().hex()}", []
    if isinstance(value, tuple | list):
        return "sequence", [type(value), *value]
    if isinstance(value, dict):
        return "dict", list(value.items())
    if isinstance(value, frozenset):  # Its order differs between processes.
        return "set", sorted(value, key=repr)
    if isinstance(value, ModuleType):
        return value.__name__, []
    if callable(value):
        return _take_callable_apart(value, seen)
    return f"{type(value).__name__} {value!r}", []


def _take_callable_apart(value: Any, seen: set[FunctionType]) -> tuple[str, list[Any]]:
    value = getattr(value, "__wrapped__", value)  # The function of a kernel or an intrinsic.
    module = getattr(value, "__module__", None) or type(value).__module__
    name = f"{module}.{getattr(value, '__name__', '')}"
    if isinstance(value, EnumMeta):
        return name, [dict(value.__members__)]
    if isinstance(value, type):
        return name, [*getattr(value, "_fields", ()), getattr(value, "_field_defaults", {})]
    if not isinstance(value, FunctionType) or value in seen or _is_library(module):
        return name, []
    seen.add(value)
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    read = _look_up(sorted(_names_in(value.__code__)), value.__globals__, set())
    return name, [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, *read]


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _look_up(names: list[str], scope: dict[str, Any], opened: set[ModuleType]) -> Iterator[Any]:
    """Yield what `names` mean in `scope`, and in the modules that they name (`nodes.ADD`)."""
    for value in (scope[name] for name in names if name in scope):
        yield value
        if isinstance(value, ModuleType) and not (value in opened or _is_library(value.__name__)):
            yield from _look_up(names, vars(value), opened | {value})


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
