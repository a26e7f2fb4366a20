"""The search of the MDGP-Forest paper: plain evolution, with each generation's MDI as fitness."""

import numpy as np

from gp_features._search.fitness import Judge
from gp_features._search.sampling import balance, sample_rows, varies
from gp_features._search.task import Data, Outcome, Plan, Population


def evolve(shared: tuple[Data, Plan], population: Population) -> Outcome:
    """Run all generations. With nothing to learn, or nothing to learn from, there are none."""
    data, plan = shared
    rng = np.random.default_rng(population.seed)
    rows, targets = population.own_targets(data.targets)
    if plan.max_rows is not None and len(rows) > plan.max_rows:
        drawn, targets = sample_rows(targets, plan.max_rows, rng)
        rows = rows[drawn]
    if not varies(targets) or len(data.terminals.column) == 0:
        return Outcome([], [])

    context = population.own_context(data, plan, rows, targets)
    evaluate = data.evaluator(rows)
    judge = Judge(evaluate, context, balance(targets) if plan.balanced else targets)
    breeder = plan.make_breeder(plan.rules, population.seed)
    n_elite = min(plan.n_features, plan.population_size // 2)  # Room is always left for children.

    programs = breeder.first_generation(plan.population_size - len(plan.initial))
    programs = np.concatenate([plan.initial, programs])
    log = []
    for seed in rng.integers(2**63, size=plan.n_generations).tolist():
        scores = judge.score(programs, seed)
        log.append((scores.fitness.max(), scores.fitness.mean()))
        if len(log) < plan.n_generations:
            programs = breeder.next_generation(programs, scores.fitness, scores.ranking[:n_elite])
    ranked = programs[scores.ranking]
    return Outcome(data.candidates(ranked, scores.fitness[scores.ranking], evaluate(ranked)), log)
