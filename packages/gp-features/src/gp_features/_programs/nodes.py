"""How programs are stored: one row of integers each, in prefix order, padded with `END`.

A node's number says what it is. Our operators come first, then the user's own functions, then the
constants, then the terminals, which read a column. Saved models hold these numbers: to change one,
add an upgrade.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cascade_core.toolkit import require, require_array, subkernel

Programs: TypeAlias = NDArray[np.int32]

END = 0
BINARY = ADD, SUB, MUL, DIV, RATIO, MIN, MAX, QUOTIENT, POWER = range(1, 10)
FIRST_UNARY = 16
UNARY = SQRT, NEG, LOG, LN, ABS, EXP, SQUARE, CUBE, SIN, COS = range(FIRST_UNARY, FIRST_UNARY + 10)

# A user's function has its number of arguments in the node's lowest bits.
FIRST_PRIMITIVE = 32
MAX_ARITY = 7
MAX_PRIMITIVES = 124

# A constant is a whole number of up to six digits times a power of ten. So it prints exactly, and a
# program needs nothing beside its nodes.
FIRST_CONSTANT = 1024
CONSTANT_DIGITS = 6
_MAX_MANTISSA: int = 10**CONSTANT_DIGITS
_N_MANTISSAS = 2 * _MAX_MANTISSA + 1
_MAX_EXPONENT = 22  # Larger powers of ten are not exact in a float.
FIRST_TERMINAL = FIRST_CONSTANT + (2 * _MAX_EXPONENT + 1) * _N_MANTISSAS

# Random programs draw their constants from -1 to 1 in steps of 0.001. These nodes are in a run.
MINUS_ONE = FIRST_CONSTANT + (_MAX_EXPONENT - 3) * _N_MANTISSAS + _MAX_MANTISSA - 1000
N_RANDOM_CONSTANTS = 2001

MAX_SIZE = 255
# What keeps a ratio and a logarithm away from their poles.
EPSILON = 1e-6
# Every step is clipped to this size. The next step then cannot overflow, and results fit a float32.
LIMIT = 1e30


@subkernel
def arity(node: int) -> int:
    """Count the arguments that a node takes."""
    if node >= FIRST_CONSTANT:
        return 0
    if node >= FIRST_PRIMITIVE:
        return node & MAX_ARITY
    return 1 if node >= FIRST_UNARY else 2


def arities(programs: Programs) -> NDArray[np.int32]:
    """Give `arity` for a whole array; padding takes no arguments."""
    return _ARITIES[np.minimum(programs, FIRST_CONSTANT)]


_ARITIES = np.array([0, *map(arity, range(1, FIRST_CONSTANT + 1))], np.int32)


def primitive_node(index: int, n_arguments: int) -> int:
    """Give the node of the user's `index`-th function."""
    return FIRST_PRIMITIVE + index * (MAX_ARITY + 1) + n_arguments


def is_constant_node(nodes: Any) -> Any:
    """Tell whether a node, or each of an array, is a constant."""
    return (nodes >= FIRST_CONSTANT) & (nodes < FIRST_TERMINAL)


@subkernel
def constant_value(node: int) -> float:
    """Give the number that a constant node stands for."""
    mantissa = (node - FIRST_CONSTANT) % _N_MANTISSAS - _MAX_MANTISSA
    exponent = (node - FIRST_CONSTANT) // _N_MANTISSAS - _MAX_EXPONENT
    return mantissa * 10.0**exponent if exponent >= 0 else mantissa / 10.0**-exponent


def constant_nodes(values: ArrayLike, digits: int = CONSTANT_DIGITS) -> Programs:
    """Give the nodes of finite numbers, rounded to so many significant digits."""
    values = np.asarray(values, np.float64)
    leading = np.floor(np.log10(np.where(values == 0, 1, np.abs(values))))
    exponents = np.clip(leading + 1 - digits, -_MAX_EXPONENT, _MAX_EXPONENT)
    mantissas = np.clip(np.rint(values / 10.0**exponents), -_MAX_MANTISSA, _MAX_MANTISSA)
    nodes = FIRST_CONSTANT + (exponents + _MAX_EXPONENT) * _N_MANTISSAS + _MAX_MANTISSA + mantissas
    return np.asarray(nodes, np.int32)


@subkernel
def subtree_end(program: Programs, start: int) -> int:
    """Give the position after the subtree at `start`; for `start` 0, the program's size."""
    end, awaited = start, 1
    while awaited > 0:
        awaited += arity(program[end]) - 1
        end += 1
    return end


@subkernel
def copy_nodes(source: Programs, start: int, stop: int, target: Programs, at: int) -> int:
    """Copy a run of nodes to `at`, and give the position after them."""
    for offset in range(stop - start):
        target[at + offset] = source[start + offset]
    return at + stop - start


def pad(programs: Sequence[Sequence[int]], width: int | None = None) -> Programs:
    """Put lists of nodes into the rows of one array, by default as narrow as can be."""
    padded = np.zeros((len(programs), width or max(map(len, programs), default=1)), np.int32)
    for row, program in zip(padded, programs, strict=True):
        row[: len(program)] = program
    return padded


def as_keys(programs: Programs) -> list[bytes]:
    """Give each program in a form that can be hashed."""
    keys: list[bytes] = programs.view(f"V{4 * programs.shape[1]}").ravel().tolist()
    return keys


def check_programs(programs: Programs, n_terminals: int, primitives: Sequence[int] = ()) -> None:
    """Raise ValueError unless each row is one whole expression over known nodes, then padding."""
    require_array("GP programs", programs, np.int32, None, None)
    require(1 <= programs.shape[1] <= MAX_SIZE, "the GP programs have the wrong size")
    is_leaf = (programs >= FIRST_CONSTANT) & (programs < FIRST_TERMINAL + n_terminals)
    is_known = is_leaf | np.isin(programs, [END, *BINARY, *UNARY, *primitives])
    require(is_known.all(), "a GP program holds an unknown node")
    change = np.where(programs == END, 0, arities(programs) - 1)
    awaited_after = 1 + change.cumsum(axis=1)
    is_awaited = awaited_after - change > 0
    is_whole = not awaited_after[:, -1].any() and (is_awaited == (programs != END)).all()
    require(is_whole, "a GP program is not one whole expression")
