"""The fitted state: the chosen programs, with all that is needed to run and to explain them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from cascade_core import Column
from cascade_core.toolkit import Floats, Indices, Matrix, require, require_array
from gp_features._formulas.expression import Leaf, parse
from gp_features._formulas.formula import Formula
from gp_features._formulas.text import to_text
from gp_features._programs.evaluation import drop_unread, gather
from gp_features._programs.interpreter import run_programs
from gp_features._programs.nodes import FIRST_TERMINAL, Programs, check_programs
from gp_features._programs.terminals import Terminal, Terminals
from gp_features._search.selection import Candidate

_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class ConstructedFeatures:
    """The features that a `GPFeatureConstructor` built, as plain arrays and tuples.

    Features come population by population, and fittest first within each.

    Attributes
    ----------
    programs : ndarray of shape (n_features, longest program)
        Each feature's program.
    terminals : tuple of arrays
        How the programs' leaves read the `inputs`.
    inputs : ndarray
        The matrix columns that any program reads.
    columns : tuple of Column
        The name and kind of each of the `inputs`.
    n_matrix_columns : int
        The width of the matrix that `transform` takes.
    populations, fitness : ndarray of shape (n_features,)
        Each feature's population, and its fitness in the last generation.
    labels : tuple
        Each population's class, or None.
    fitness_log : ndarray of shape (n_populations, n_generations, 2)
        The best and the mean fitness. Zero for a population that had nothing to learn.
    """

    programs: Programs
    terminals: Terminals
    inputs: Indices
    columns: tuple[Column, ...]
    n_matrix_columns: int
    populations: Indices
    fitness: Floats
    labels: tuple[Any, ...]
    fitness_log: Floats

    def __len__(self) -> int:
        return len(self.programs)

    def transform(self, matrix: Matrix) -> Floats:
        """Compute the (rows, features) values of an encoded table. They are always finite."""
        n_rows = matrix.shape[0]
        step = 1 + _CELLS_AT_ONCE // (1 + len(self.inputs) + len(self))
        if n_rows <= step:
            return run_programs(self.programs, self.terminals, gather(matrix, self.inputs)).T
        values = np.empty((n_rows, len(self)), order="F")
        for start in range(0, n_rows, step):
            values[start : start + step] = self.transform(matrix[start : start + step])
        return values

    def sources(self) -> sparse.csr_array:
        """Give each matrix column's share of each feature's leaves: (features, matrix columns)."""
        is_terminal = self.programs >= FIRST_TERMINAL
        features = is_terminal.nonzero()[0]
        read = self.inputs[self.terminals.column[self.programs[is_terminal] - FIRST_TERMINAL]]
        shares = 1 / is_terminal.sum(axis=1)[features]
        return sparse.csr_array((shares, (features, read)), (len(self), self.n_matrix_columns))

    def formulas(self) -> list[Formula]:
        """Give each feature's formula."""
        leaves = [
            Leaf(self.columns[column], Terminal(*fields))
            for column, *fields in zip(*(field.tolist() for field in self.terminals), strict=True)
        ]
        expressions = [parse(iter(program), leaves) for program in self.programs.tolist()]
        return [
            Formula(to_text(expression), self.labels[population], fitness, population, expression)
            for expression, population, fitness in zip(
                expressions, self.populations.tolist(), self.fitness.tolist(), strict=True
            )
        ]

    def check(self, n_matrix_columns: int) -> None:
        """Raise ValueError unless this state is safe to use on a matrix of that width."""
        require(
            isinstance(self.n_matrix_columns, int) and self.n_matrix_columns == n_matrix_columns,
            "the GP features were built for other columns",
        )
        require(
            isinstance(self.columns, tuple) and all(isinstance(c, Column) for c in self.columns),
            "the GP columns have the wrong type",
        )
        require_array("GP inputs", self.inputs, np.int64, len(self.columns))
        require(_all_below(self.inputs, n_matrix_columns), "a GP input is out of range")
        require(isinstance(self.terminals, Terminals), "the GP terminals have the wrong type")
        self.terminals.check(self.columns)
        check_programs(self.programs, len(self.terminals.column))
        require(isinstance(self.labels, tuple), "the GP labels have the wrong type")
        require_array("GP populations", self.populations, np.int64, len(self))
        require(_all_below(self.populations, len(self.labels)), "a GP population is out of range")
        require_array("GP fitness", self.fitness, np.float64, len(self))
        require_array("GP fitness log", self.fitness_log, np.float64, len(self.labels), None, 2)


def collect_features(
    chosen: Sequence[Sequence[Candidate]],
    terminals: Terminals,
    columns: Sequence[Column],
    labels: tuple[Any, ...],
    fitness_log: Floats,
) -> ConstructedFeatures:
    """Pack each population's chosen programs, with only the terminals and columns they read."""
    features = [candidate for own in chosen for candidate in own]
    width = max((np.count_nonzero(feature.program) for feature in features), default=1)
    padded = np.array([feature.program[:width] for feature in features], np.int32)
    programs, terminals, inputs = drop_unread(padded.reshape(-1, width), terminals)
    return ConstructedFeatures(
        programs=programs,
        terminals=terminals,
        inputs=inputs,
        columns=tuple(columns[position] for position in inputs),
        n_matrix_columns=len(columns),
        populations=np.repeat(np.arange(len(chosen)), [len(own) for own in chosen]),
        fitness=np.array([feature.fitness for feature in features]),
        labels=labels,
        fitness_log=fitness_log,
    )


def _all_below(indices: Indices, bound: int) -> bool:
    return bool(((indices >= 0) & (indices < bound)).all())
