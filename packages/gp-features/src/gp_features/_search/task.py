"""What the search of one population is given, and what it gives back.

A search is a pure function of these, so it may run on any thread or worker.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, Matrix, Targets
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import Programs
from gp_features._programs.operators import Primitive
from gp_features._programs.terminals import Terminals
from gp_features._search.breeding import Breeder, Rules
from gp_features._search.sampling import most_related, one_output, standardised
from gp_features._search.selection import Candidate, is_constant, signature


class Data(NamedTuple):
    """The training rows, as all populations share them."""

    matrix: Matrix
    terminals: Terminals
    primitives: tuple[Primitive, ...]
    context: NDArray[Any]
    """Of shape (columns, rows); binned for the published search."""
    targets: Targets
    probe: Indices

    @property
    def has_context(self) -> bool:
        """Whether the features are to add to something that is known already."""
        return len(self.context) > 0

    def evaluator(self, rows: Indices) -> Evaluator:
        """Prepare to run programs on some rows."""
        return Evaluator(self.matrix, rows, self.terminals, self.primitives)

    def candidates(self, programs: Programs, fitness: Floats, values: Floats) -> list[Candidate]:
        """Put forward those of the ranked programs whose `values` vary."""
        varying = ~is_constant(values)
        programs, fitness = programs[varying], fitness[varying]
        on_probe = self.evaluator(self.probe)(programs) if len(programs) else ()
        return [
            Candidate(program, score, signature(program, column))
            for program, score, column in zip(programs, fitness, on_probe, strict=True)
        ]


class Plan(NamedTuple):
    """How every population evolves."""

    rules: Rules
    make_breeder: Callable[[Rules, int], Breeder]
    initial: Programs
    """The user's own members of the first generation."""
    population_size: int
    n_generations: int
    n_features: int
    max_rows: int | None
    max_context: int | None
    balanced: bool


class Population(NamedTuple):
    """One population's own part: its class or output (None for all at once), rows and seed."""

    output: int | None
    rows: Indices
    seed: int

    def own_targets(self, targets: Targets) -> tuple[Indices, Targets]:
        """Give its rows that have any weight, and what it is to predict of them."""
        rows = self.rows[targets.weights[self.rows] > 0]
        targets = targets.take(rows)
        return rows, targets if self.output is None else one_output(targets, self.output)

    def own_context(self, data: Data, plan: Plan, rows: Indices, targets: Targets) -> NDArray[Any]:
        """Give the context columns that it sees, on some rows."""
        context = np.ascontiguousarray(data.context[:, rows])
        if context.dtype != np.uint8:
            context = standardised(context)
        if self.output is not None and plan.max_context and len(context) > plan.max_context:
            return most_related(context, targets, plan.max_context)
        return context


class Outcome(NamedTuple):
    """The programs put forward, best first, and each generation's best and mean fitness."""

    candidates: list[Candidate]
    fitness_log: list[tuple[float, float]]

    def padded_log(self, n_generations: int) -> Floats:
        """Repeat the last generation's fitness for those that never ran; zero if none did."""
        log = self.fitness_log or [(0.0, 0.0)]
        return np.array(log + log[-1:] * (n_generations - len(log)), np.float64)
