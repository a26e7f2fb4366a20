"""The compiled interpreter: it runs our operators, node by node, over blocks of rows."""

import math

import numpy as np

from cascade_core.toolkit import Floats, kernel, subkernel
from gp_features._programs import nodes
from gp_features._programs.nodes import EPSILON, LIMIT, Programs, constant_value, subtree_end
from gp_features._programs.terminals import IS_LEVEL, IS_MISSING, Terminals

# Rows in a block: few enough for the stack to stay in the processor's first cache.
_BLOCK = 256


def run_programs(programs: Programs, terminals: Terminals, cells: Floats) -> Floats:
    """Compute (programs, rows) values from C-ordered (columns, rows) `cells`."""
    # Loaded arrays may be read-only, for which the kernel would be compiled a second time.
    programs, terminals = programs.copy(), Terminals._make(map(np.ndarray.copy, terminals))
    n_rows = cells.shape[1]
    most_leaves = (programs.shape[1] + 1) // 2
    values = np.empty((len(programs), n_rows))
    _run(programs, terminals, cells, np.empty((most_leaves, min(n_rows, _BLOCK))), values)
    return values


@kernel
def _run(
    programs: Programs, terminals: Terminals, cells: Floats, stack: Floats, values: Floats
) -> None:
    """Write `values`. Each program is read backwards, so that arguments precede their operator."""
    for start in range(0, cells.shape[1], _BLOCK):
        n_rows = min(_BLOCK, cells.shape[1] - start)
        for index in range(len(programs)):
            top = -1
            for position in range(subtree_end(programs[index], 0) - 1, -1, -1):
                node = programs[index, position]
                if node >= nodes.FIRST_CONSTANT:
                    top += 1
                    _load_leaf(node, terminals, cells, start, stack[top], n_rows)
                elif node >= nodes.FIRST_UNARY:
                    _apply_unary(node, stack[top], n_rows)
                else:
                    top -= 1
                    _apply_binary(node, stack[top + 1], stack[top], n_rows)
            result = values[index, start:]
            for row in range(n_rows):
                result[row] = stack[0, row]


@subkernel
def _load_leaf(
    node: int, terminals: Terminals, cells: Floats, start: int, block: Floats, n_rows: int
) -> None:
    if node < nodes.FIRST_TERMINAL:
        constant = constant_value(node)
        for row in range(n_rows):
            block[row] = constant
        return
    index = node - nodes.FIRST_TERMINAL
    column = cells[terminals.column[index], start:]
    kind, reference = terminals.kind[index], terminals.reference[index]
    offset, scale = terminals.offset[index], terminals.scale[index]
    if kind < IS_MISSING and offset == 0 and scale == 1:  # A division would triple the time.
        for row in range(n_rows):
            block[row] = _clip(reference if math.isnan(column[row]) else column[row])
        return
    for row in range(n_rows):
        block[row] = _read(kind, reference, offset, scale, column[row])


# The operators that the search tries most have loops of their own, which the compiler vectorises.
@subkernel
def _apply_unary(operator: int, block: Floats, n_rows: int) -> None:
    if operator == nodes.SQUARE:
        for row in range(n_rows):
            block[row] = _clip(block[row] * block[row])
    elif operator == nodes.SQRT:
        for row in range(n_rows):
            block[row] = math.sqrt(abs(block[row]))
    elif operator == nodes.ABS:
        for row in range(n_rows):
            block[row] = abs(block[row])
    else:
        for row in range(n_rows):
            block[row] = _clip(_other_unary(operator, block[row]))


@subkernel
def _apply_binary(operator: int, left: Floats, right: Floats, n_rows: int) -> None:
    """Leave the result in `right`."""
    if operator <= nodes.SUB:
        sign = 1.0 if operator == nodes.ADD else -1.0
        for row in range(n_rows):
            right[row] = _clip(left[row] + sign * right[row])
    elif operator == nodes.MUL:
        for row in range(n_rows):
            right[row] = _clip(left[row] * right[row])
    elif operator in (nodes.QUOTIENT, nodes.RATIO):
        least = EPSILON if operator == nodes.RATIO else 0.0
        for row in range(n_rows):
            right[row] = _clip(left[row] / (right[row] if abs(right[row]) > least else EPSILON))
    elif operator in (nodes.MIN, nodes.MAX):
        for row in range(n_rows):
            a, b = left[row], right[row]
            right[row] = a if (a < b if operator == nodes.MIN else a > b) else b
    else:
        for row in range(n_rows):
            right[row] = _clip(_other_binary(operator, left[row], right[row]))


@subkernel
def _read(kind: int, reference: float, offset: float, scale: float, cell: float) -> float:
    if kind == IS_MISSING:
        return 1.0 if math.isnan(cell) else 0.0
    if kind == IS_LEVEL:
        return 1.0 if cell == reference else 0.0
    return _clip(((reference if math.isnan(cell) else cell) - offset) / scale)


@subkernel
def _other_unary(operator: int, a: float) -> float:
    if operator == nodes.NEG:
        return -a
    if operator == nodes.CUBE:
        return a * a * a
    if operator == nodes.EXP:
        return math.exp(a)
    if operator == nodes.SIN:
        return math.sin(a)
    if operator == nodes.COS:
        return math.cos(a)
    return math.log(abs(a) + (EPSILON if operator == nodes.LOG or a == 0 else 0.0))


@subkernel
def _other_binary(operator: int, a: float, b: float) -> float:
    return a / math.sqrt(1.0 + b * b) if operator == nodes.DIV else math.pow(abs(a), b)


@subkernel
def _clip(value: float) -> float:
    value = value if value < LIMIT else LIMIT
    return value if value > -LIMIT else -LIMIT
