"""The fitted state: the chosen programs, with all that is needed to run and to explain them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from cascade_core import Column
from cascade_core.toolkit import Floats, Indices, Matrix, require, require_array
from gp_features._deap.vocabulary import Vocabulary
from gp_features._formulas.expression import express, leaves_of
from gp_features._formulas.folded_text import to_folded_text
from gp_features._formulas.formula import Formula
from gp_features._formulas.text import to_text
from gp_features._programs.evaluation import compute, drop_unread, gather
from gp_features._programs.nodes import FIRST_TERMINAL, Programs, check_programs, pad
from gp_features._programs.operators import Primitive
from gp_features._programs.terminals import Terminals
from gp_features._programs.trees import Tree
from gp_features._search.selection import Candidate
from gp_features._search.task import Data, Outcome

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
        Each feature's population, and its MDI among that population's last programs.
    labels : tuple
        Each population's class, or None.
    fitness_log : ndarray of shape (n_populations, n_generations, 2)
        The best and the mean fitness. The last is repeated after an early stop, and it is zero for
        a population that had nothing to learn.
    lifetimes : ndarray of shape (n_populations,)
        The generations that each population ran.
    is_plain : bool
        Whether the programs spell out the guards that they need, and so are written node for node.
    primitives : tuple of Primitive
        The user's own operators. They are code, so a model file has none.
    arguments : tuple of str
        The name of each of the `inputs` in a DEAP tree.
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
    lifetimes: Indices
    is_plain: bool
    primitives: tuple[Primitive, ...]
    arguments: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.programs)

    def transform(self, matrix: Matrix) -> Floats:
        """Compute the (rows, features) values of an encoded table. They are always finite."""
        n_rows = matrix.shape[0]
        step = 1 + _CELLS_AT_ONCE // (1 + len(self.inputs) + len(self))
        if n_rows <= step:
            cells = gather(matrix, self.inputs)
            return compute(self.programs, self.terminals, cells, self.primitives).T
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
        leaves = leaves_of(self.terminals, self.columns, self.arguments)
        own = {primitive.node: primitive for primitive in self.primitives}
        expressions = [express(Tree.of(program), leaves, own) for program in self.programs]
        write = to_text if self.is_plain else to_folded_text
        return [
            Formula(write(expression), self.labels[population], fitness, population, expression)
            for expression, population, fitness in zip(
                expressions, self.populations.tolist(), self.fitness.tolist(), strict=True
            )
        ]

    def records(self) -> list[dict[str, Any]]:
        """Give a logbook's entries: one for each generation of each population."""
        return [
            {"population": population, "label": label, "gen": gen, "max": best, "avg": mean}
            for population, label in enumerate(self.labels)
            for gen, (best, mean) in enumerate(self.fitness_log[population].tolist())
            if gen < self.lifetimes[population]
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
        own = [primitive.node for primitive in self.primitives]
        check_programs(self.programs, len(self.terminals.column), own)
        is_named = len(self.arguments) == len(self.columns)
        require(is_named and all(map(str.isidentifier, self.arguments)), "a GP input has no name")
        require(isinstance(self.labels, tuple), "the GP labels have the wrong type")
        require_array("GP populations", self.populations, np.int64, len(self))
        require(_all_below(self.populations, len(self.labels)), "a GP population is out of range")
        require_array("GP fitness", self.fitness, np.float64, len(self))
        require_array("GP fitness log", self.fitness_log, np.float64, len(self.labels), None, 2)
        require_array("GP lifetimes", self.lifetimes, np.int64, len(self.labels))
        require(_all_below(self.lifetimes, self.fitness_log.shape[1] + 1), "a GP log is too short")


def collect_features(
    chosen: Sequence[Sequence[Candidate]],
    outcomes: Sequence[Outcome],
    data: Data,
    vocabulary: Vocabulary,
    *,
    labels: tuple[Any, ...],
    n_generations: int,
    is_plain: bool,
) -> ConstructedFeatures:
    """Pack each population's chosen programs, with only the terminals and columns they read."""
    features = [candidate for own in chosen for candidate in own]
    padded = pad([np.trim_zeros(feature.program).tolist() for feature in features])
    programs, terminals, inputs = drop_unread(padded, data.terminals)
    return ConstructedFeatures(
        programs=programs,
        terminals=terminals,
        inputs=inputs,
        columns=tuple(vocabulary.columns[position] for position in inputs),
        n_matrix_columns=len(vocabulary.columns),
        populations=np.repeat(np.arange(len(chosen), dtype=np.int64), list(map(len, chosen))),
        fitness=np.array([feature.fitness for feature in features]),
        labels=labels,
        fitness_log=np.stack([outcome.padded_log(n_generations) for outcome in outcomes]),
        lifetimes=np.array([len(outcome.fitness_log) for outcome in outcomes], np.int64),
        is_plain=is_plain,
        primitives=data.primitives,
        arguments=tuple(vocabulary.arguments[position] for position in inputs),
    )


def _all_below(indices: Indices, bound: int) -> bool:
    return bool(((indices >= 0) & (indices < bound)).all())
