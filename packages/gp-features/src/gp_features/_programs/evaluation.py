"""Running programs on any matrix, with no dense copy of the columns that nobody reads."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from cascade_core.toolkit import Floats, Indices, Matrix, dense
from gp_features._programs.interpreter import run_programs
from gp_features._programs.nodes import (
    FIRST_CONSTANT,
    FIRST_PRIMITIVE,
    FIRST_TERMINAL,
    LIMIT,
    Programs,
)
from gp_features._programs.operators import Primitive, by_node
from gp_features._programs.terminals import Terminals
from gp_features._programs.trees import Tree

# About what one generation reads anyway. A table no wider than this is copied once.
_NARROW = 128
# A batch of values this large stays in the processor's second cache.
_CELLS_IN_A_BATCH = 1 << 16
_SUBTREES_REMEMBERED = 256


def compute(
    programs: Programs, terminals: Terminals, cells: Floats, primitives: Sequence[Primitive]
) -> Floats:
    """Give the (programs, rows) values: compiled, unless a program calls a user's function."""
    if not primitives:
        return run_programs(programs, terminals, cells)
    calls_user = ((programs >= FIRST_PRIMITIVE) & (programs < FIRST_CONSTANT)).any(axis=1)
    values = np.empty((len(programs), cells.shape[1]))
    values[~calls_user] = run_programs(programs[~calls_user], terminals, cells)
    operators = by_node(primitives)

    @lru_cache(_SUBTREES_REMEMBERED)
    def column(tree: Tree) -> Floats:
        if tree.arguments:
            return _apply(operators[tree.node], [column(each) for each in tree.arguments])
        return np.ravel(run_programs(np.array([[tree.node]], np.int32), terminals, cells))

    with np.errstate(all="ignore"):
        for index in np.flatnonzero(calls_user):
            values[index] = column(Tree.of(programs[index]))
    return values


def _apply(primitive: Primitive, arguments: list[Floats]) -> Floats:
    """Call a function on copies, which it may overwrite, and make its result finite."""
    try:
        result = np.asarray(primitive.function(*map(np.ndarray.copy, arguments)), np.float64)
        result = np.broadcast_to(result, arguments[0].shape)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The primitive {primitive.name!r} of operators must take whole columns and give one "
            f"number for each row, as numpy's functions do: {error}"
        ) from error
    return np.where(np.isnan(result), 0.0, np.minimum(np.maximum(result, -LIMIT), LIMIT))


def gather(matrix: Matrix, columns: Indices) -> Floats:
    """Copy some columns into the (columns, rows) floats that the interpreter reads."""
    return np.ascontiguousarray(dense(matrix[:, columns]).T, dtype=np.float64)


def drop_unread(programs: Programs, terminals: Terminals) -> tuple[Programs, Terminals, Indices]:
    """Renumber terminals and columns to those that `programs` read, and list those columns."""
    programs = programs.copy()
    is_terminal = programs >= FIRST_TERMINAL
    read, renumbered = np.unique(programs[is_terminal], return_inverse=True)
    programs[is_terminal] = FIRST_TERMINAL + renumbered
    terminals = terminals.take(read.astype(np.int64) - FIRST_TERMINAL)
    columns, renumbered = np.unique(terminals.column, return_inverse=True)
    return programs, terminals._replace(column=renumbered.astype(np.int64)), columns


class Evaluator:
    """Runs one batch of programs after another on the same rows of a matrix."""

    def __init__(
        self,
        matrix: Matrix,
        rows: Indices,
        terminals: Terminals,
        primitives: Sequence[Primitive] = (),
    ) -> None:
        self._terminals = terminals
        self._primitives = primitives
        self._rows = rows
        self._matrix = matrix if isinstance(matrix, np.ndarray) else matrix[rows].tocsc()
        n_columns = matrix.shape[1]
        self._cells = self._gather(np.arange(n_columns)) if n_columns <= _NARROW else None

    def __call__(self, programs: Programs) -> Floats:
        """Compute the (programs, rows) values."""
        return compute(*self._prepare(programs), self._primitives)

    def in_batches(self, programs: Programs) -> Iterator[Floats]:
        """Compute the values of a few programs at a time."""
        programs, terminals, cells = self._prepare(programs)
        step = 1 + _CELLS_IN_A_BATCH // len(self._rows)
        for start in range(0, max(len(programs), 1), step):
            yield compute(programs[start : start + step], terminals, cells, self._primitives)

    def _prepare(self, programs: Programs) -> tuple[Programs, Terminals, Floats]:
        if self._cells is not None:
            return programs, self._terminals, self._cells
        programs, terminals, columns = drop_unread(programs, self._terminals)
        return programs, terminals, self._gather(columns)

    def _gather(self, columns: Indices) -> Floats:
        if isinstance(self._matrix, np.ndarray):
            return np.ascontiguousarray(self._matrix[np.ix_(self._rows, columns)].T, np.float64)
        return gather(self._matrix, columns)
