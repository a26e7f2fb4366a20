"""Feeding the interpreter from any matrix, with no dense copy of the columns that nobody reads."""

import numpy as np

from cascade_core.toolkit import Floats, Indices, Matrix, dense
from gp_features._programs.interpreter import run_programs
from gp_features._programs.nodes import FIRST_TERMINAL, Programs
from gp_features._programs.terminals import Terminals

# About what one generation reads anyway. A table no wider than this is copied once.
_NARROW = 128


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
    return programs, terminals._replace(column=renumbered), columns


class Evaluator:
    """Runs one batch of programs after another on the same rows of a matrix."""

    def __init__(self, matrix: Matrix, rows: Indices, terminals: Terminals) -> None:
        self._terminals = terminals
        self._rows = rows
        self._matrix = matrix if isinstance(matrix, np.ndarray) else matrix[rows].tocsc()
        n_columns = matrix.shape[1]
        self._cells = self._gather(np.arange(n_columns)) if n_columns <= _NARROW else None

    def __call__(self, programs: Programs) -> Floats:
        """Compute the (programs, rows) values."""
        if self._cells is not None:
            return run_programs(programs, self._terminals, self._cells)
        programs, terminals, columns = drop_unread(programs, self._terminals)
        return run_programs(programs, terminals, self._gather(columns))

    def _gather(self, columns: Indices) -> Floats:
        if isinstance(self._matrix, np.ndarray):
            return np.ascontiguousarray(self._matrix[np.ix_(self._rows, columns)].T, np.float64)
        return gather(self._matrix, columns)
