"""How programs are stored: one row of integers each, in prefix order, padded with `END`.

A node's number says what it is. Operators come first, then the constants from -1 to 1 in steps of
0.001, then the terminals, which read a column. Saved models hold these numbers: never change them.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import require, require_array, subkernel

Programs: TypeAlias = NDArray[np.int32]

END, ADD, SUB, MUL, DIV, RATIO, MIN, MAX, SQRT, NEG, LOG = range(11)
OPERATORS = {
    "add": ADD,
    "sub": SUB,
    "mul": MUL,
    "div": DIV,
    "sqrt": SQRT,
    "neg": NEG,
    "ratio": RATIO,
    "log": LOG,
    "min": MIN,
    "max": MAX,
}
PUBLISHED_OPERATORS = ("add", "sub", "mul", "div", "sqrt", "neg")

FIRST_UNARY = SQRT
FIRST_CONSTANT = LOG + 1
STEPS_TO_ONE = 1000
N_CONSTANTS = 2 * STEPS_TO_ONE + 1
FIRST_TERMINAL = FIRST_CONSTANT + N_CONSTANTS

MAX_SIZE = 255
# What keeps a true ratio and a logarithm away from their poles.
EPSILON = 1e-6


@subkernel
def arity(node: int) -> int:
    """Count the arguments that a node takes."""
    if node >= FIRST_CONSTANT:
        return 0
    return 1 if node >= FIRST_UNARY else 2


@subkernel
def constant_value(node: int) -> float:
    """Give the number that a constant node stands for."""
    return (node - FIRST_CONSTANT - STEPS_TO_ONE) / STEPS_TO_ONE


@subkernel
def subtree_end(program: Programs, start: int) -> int:
    """Give the position after the subtree at `start`; for `start` 0, the program's size."""
    end, awaited = start, 1
    while awaited > 0:
        awaited += arity(program[end]) - 1
        end += 1
    return end


def check_programs(programs: Programs, n_terminals: int) -> None:
    """Raise ValueError unless each row is one whole expression over known nodes, then padding."""
    require_array("GP programs", programs, np.int32, None, None)
    require(1 <= programs.shape[1] <= MAX_SIZE, "the GP programs have the wrong size")
    is_known = (programs >= END) & (programs < FIRST_TERMINAL + n_terminals)
    require(is_known.all(), "a GP program holds an unknown node")
    arities = np.where(programs >= FIRST_CONSTANT, 0, np.where(programs >= FIRST_UNARY, 1, 2))
    change = np.where(programs == END, 0, arities - 1)
    awaited_after = 1 + change.cumsum(axis=1)
    is_awaited = awaited_after - change > 0
    is_whole = not awaited_after[:, -1].any() and (is_awaited == (programs != END)).all()
    require(is_whole, "a GP program is not one whole expression")
