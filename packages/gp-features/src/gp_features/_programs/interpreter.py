"""The one interpreter: it runs any programs, node by node, over blocks of rows."""

import math

import numpy as np

from cascade_core.toolkit import Floats, kernel, subkernel
from gp_features._programs import nodes
from gp_features._programs.nodes import EPSILON, Programs, constant_value, subtree_end
from gp_features._programs.terminals import IS_LEVEL, IS_MISSING, Terminals

# Every step is clipped to this size. The next step then cannot overflow, and results fit a float32.
LIMIT = 1e30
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
        for row in range(n_rows):
            block[row] = constant_value(node)
        return
    index = node - nodes.FIRST_TERMINAL
    column = cells[terminals.column[index], start:]
    kind, reference = terminals.kind[index], terminals.reference[index]
    offset, scale = terminals.offset[index], terminals.scale[index]
    for row in range(n_rows):
        block[row] = _read(kind, reference, offset, scale, column[row])


@subkernel
def _apply_unary(operator: int, block: Floats, n_rows: int) -> None:
    for row in range(n_rows):
        block[row] = _unary(operator, block[row])


@subkernel
def _apply_binary(operator: int, left: Floats, right: Floats, n_rows: int) -> None:
    """Leave the result in `right`."""
    for row in range(n_rows):
        right[row] = _clip(_binary(operator, left[row], right[row]))


@subkernel
def _read(kind: int, reference: float, offset: float, scale: float, cell: float) -> float:
    if kind == IS_MISSING:
        return 1.0 if math.isnan(cell) else 0.0
    if kind == IS_LEVEL:
        return 1.0 if cell == reference else 0.0
    return _clip(((reference if math.isnan(cell) else cell) - offset) / scale)


@subkernel
def _unary(operator: int, a: float) -> float:
    if operator == nodes.SQRT:
        return math.sqrt(abs(a))
    if operator == nodes.NEG:
        return -a
    return math.log(abs(a) + EPSILON)


@subkernel
def _binary(operator: int, a: float, b: float) -> float:
    if operator == nodes.ADD:
        return a + b
    if operator == nodes.SUB:
        return a - b
    if operator == nodes.MUL:
        return a * b
    if operator == nodes.DIV:
        return a / math.sqrt(1.0 + b * b)
    if operator == nodes.RATIO:
        return a / (b if abs(b) > EPSILON else EPSILON)
    if operator == nodes.MIN:
        return a if a < b else b
    return a if a > b else b


@subkernel
def _clip(value: float) -> float:
    value = value if value < LIMIT else LIMIT
    return value if value > -LIMIT else -LIMIT
