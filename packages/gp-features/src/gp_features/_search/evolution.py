"""The life of one population: a pure task, which may run on any thread or worker."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, Matrix, Targets
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import Programs
from gp_features._programs.terminals import Terminals
from gp_features._search.breeding import Breeder, Rules
from gp_features._search.fitness import Judge, Scores
from gp_features._search.sampling import balance, most_related, one_output, sample_rows, varies
from gp_features._search.selection import Candidate, is_constant, signature


class Data(NamedTuple):
    """The training rows, as all populations share them."""

    matrix: Matrix
    terminals: Terminals
    context: NDArray[np.uint8]
    targets: Targets
    probe: Indices


class Plan(NamedTuple):
    """How every population evolves."""

    rules: Rules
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


class Outcome(NamedTuple):
    """The last generation, fittest first, and each generation's best and mean fitness."""

    candidates: list[Candidate]
    fitness_log: Floats


def evolve(shared: tuple[Data, Plan], population: Population) -> Outcome:
    """Run all generations. With nothing to learn, or nothing to learn from, there are none."""
    data, plan = shared
    rng = np.random.default_rng(population.seed)
    rows, targets = _fitness_rows(data.targets, plan, population, rng)
    log = np.zeros((plan.n_generations, 2))
    if not varies(targets) or len(data.terminals.column) == 0:
        return Outcome([], log)

    context = data.context.take(rows, axis=1)
    if population.output is not None and plan.max_context and len(context) > plan.max_context:
        context = most_related(context, targets, plan.max_context)
    evaluate = Evaluator(data.matrix, rows, data.terminals)
    judge = Judge(evaluate, context, balance(targets) if plan.balanced else targets)
    breeder = Breeder(plan.rules, population.seed)
    n_elite = min(plan.n_features, plan.population_size // 2)  # Room is always left for children.

    programs = breeder.first_generation(plan.population_size)
    for generation, seed in enumerate(rng.integers(2**63, size=plan.n_generations).tolist()):
        scores = judge.score(programs, seed)
        log[generation] = scores.fitness.max(), scores.fitness.mean()
        if generation + 1 < plan.n_generations:
            programs = breeder.next_generation(programs, scores.fitness, scores.ranking[:n_elite])
    return Outcome(_candidates(programs, scores, evaluate, data), log)


def _fitness_rows(
    targets: Targets, plan: Plan, population: Population, rng: np.random.Generator
) -> tuple[Indices, Targets]:
    rows = population.rows[targets.weights[population.rows] > 0]
    targets = targets.take(rows)
    if population.output is not None:
        targets = one_output(targets, population.output)
    if plan.max_rows is None or len(rows) <= plan.max_rows:
        return rows, targets
    drawn, targets = sample_rows(targets, plan.max_rows, rng)
    return rows[drawn], targets


def _candidates(
    programs: Programs, scores: Scores, evaluate: Evaluator, data: Data
) -> list[Candidate]:
    ranking = scores.ranking[~is_constant(evaluate(programs[scores.ranking]))]
    on_probe = Evaluator(data.matrix, data.probe, data.terminals)(programs[ranking])
    return [
        Candidate(programs[index], scores.fitness[index], signature(programs[index], values))
        for index, values in zip(ranking, on_probe, strict=True)
    ]
