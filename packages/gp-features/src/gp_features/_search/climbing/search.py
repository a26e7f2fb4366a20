"""The default search of one population, from its rows to its candidates."""

import numpy as np

from cascade_core.toolkit import Indices, bin_columns
from gp_features._programs.nodes import Programs, pad
from gp_features._search.climbing.climber import Climber
from gp_features._search.climbing.columns import FEW_LEAVES, shortlist
from gp_features._search.climbing.finalists import plainest, proven
from gp_features._search.climbing.members import Scorer, programs_of
from gp_features._search.climbing.proof import Trial
from gp_features._search.fitness import Judge
from gp_features._search.sampling import balance, sample_rows, varies
from gp_features._search.task import Data, Outcome, Plan, Population

# Fewer distinct rows than this prove nothing, and a smaller class nothing against a context.
_FEWEST_ROWS = 20
_FEWEST_OF_A_CLASS = 12
# Rows and effort follow the size of the class, so many classes cost no more than a few large ones.
_ROWS_FOR_EACH_OF_THE_CLASS = 12
_ROWS_FOR_FULL_EFFORT = 200
_LEAST_EFFORT = 0.1
# A generation gains if its best improves by this many nats.
_GAIN = 2.0
_PATIENCE = 2
# With a fitness above this share, one generation without gain is enough to stop.
_LITTLE_LEFT = 0.75


def climb(shared: tuple[Data, Plan], population: Population) -> Outcome:
    """Search on some rows, prove on the others, and rank what holds by its MDI."""
    data, plan = shared
    rng = np.random.default_rng(population.seed)
    rows, targets = population.own_targets(data.targets)
    if not varies(targets) or len(data.terminals.column) == 0:
        return Outcome([], [])
    n_telling = len(rows) - (0 if targets.is_regression else np.bincount(targets.labels).max())
    if data.has_context and n_telling < _FEWEST_OF_A_CLASS:
        return Outcome([], [])

    n_rows = min(plan.max_rows or len(rows), _ROWS_FOR_EACH_OF_THE_CLASS * max(n_telling, 25))
    drawn, _ = sample_rows(targets, n_rows, rng)
    rows, targets = rows[drawn], targets.take(drawn)
    targets = balance(targets) if plan.balanced else targets
    context = population.own_context(data, plan, rows, targets)
    trial = Trial.of(targets, context, rng)
    scorer = Scorer(data.evaluator(rows), trial.goal, len(data.terminals.column))
    leaves = shortlist(data, rows[trial.searched], trial.goal.take(trial.searched), plan.rules)

    programs, unproven, log = leaves[:0], leaves[:0], list[tuple[float, float]]()
    if _count_distinct(data, rows) >= _FEWEST_ROWS:
        effort = float(np.clip(n_telling / _ROWS_FOR_FULL_EFFORT, _LEAST_EFFORT, 1))
        goal = trial.goal.take(trial.searched)
        climber = Climber(data, plan, rows[trial.searched], goal, leaves, effort, rng)
        log = _run(climber, plan.n_generations, goal.nats(trial.expected[:, trial.searched]))
        programs = _finalists(climber, trial, scorer, shared, rows)
        if n_telling < _FEWEST_OF_A_CLASS:
            unproven = programs_of(climber.members)
    if len(programs) == 0 and data.has_context:
        return Outcome([], log)

    codes = bin_columns(context.T)[1] if data.has_context else context.astype(np.uint8)
    judge = Judge(scorer.evaluate, codes, targets)
    if len(programs) == 0:
        # The next step of a pipeline needs some column, and a plain one has fitted no noise.
        # Should other classes take it, a class too small for any proof falls back on its search.
        plain = leaves[judge.score(leaves[:FEW_LEAVES], population.seed).ranking[:1]]
        spares = [
            candidate._replace(is_spare=True)
            for part in (plain, unproven)
            if len(part)
            for candidate in data.candidates(part, np.zeros(len(part)), scorer.evaluate(part))
        ]
        return Outcome(spares, log)
    scores = judge.score(programs, population.seed)
    # MDI sums to 1 however poor the programs are, so by itself it cannot compare populations.
    explained = np.clip(scorer.nats(programs).max() / scorer.most_nats, 0, 1)
    programs, fitness = programs[scores.ranking], explained * scores.fitness[scores.ranking]
    return Outcome(data.candidates(programs, fitness, scorer.evaluate(programs)), log)


def _count_distinct(data: Data, rows: Indices) -> int:
    """Count the rows that differ, among a few hundred."""
    cells = data.matrix[rows[:: 1 + len(rows) // 500]]
    if isinstance(cells, np.ndarray):
        return len({row.tobytes() for row in cells})
    listed = cells.tolil()
    return len({repr(row) for row in zip(listed.rows, listed.data, strict=True)})


def _run(climber: Climber, n_generations: int, context_nats: float) -> list[tuple[float, float]]:
    """Advance while it gains, and may yet catch up with the context. Give the fitness log."""
    best, log = [], []
    while True:
        best.append(climber.members[0].fitness)
        shares = climber.shares()
        log.append((shares[0], shares.mean()))
        patience = 1 if shares[0] > _LITTLE_LEFT else _PATIENCE
        recent = best[-1 - patience :]
        is_stuck = len(recent) > patience and recent[-1] - recent[0] < _GAIN
        pace = (recent[-1] - recent[0]) / (len(recent) - 1) if len(recent) > 1 else np.inf
        if len(log) == n_generations or is_stuck:
            return log
        if climber.members[0].nats + (n_generations - len(log)) * pace < context_nats:
            return log
        climber.advance()


def _finalists(
    climber: Climber, trial: Trial, scorer: Scorer, shared: tuple[Data, Plan], rows: Indices
) -> Programs:
    data, plan = shared
    # Beside a context, a lone column is no news: the model that gave the context has read it.
    fewest = 2 if data.has_context else 1
    worthy = [
        each for each in climber.members if each.fitness > 0 and len(each.terminals) >= fewest
    ]
    # Each try against a context is a chance to be fooled; without one, spares replace duplicates.
    n_tries = plan.n_features * (1 if data.has_context else 2)
    trees = proven(worthy, trial, scorer, n_tries, must_add=data.has_context)
    if not data.primitives:  # Else only the user's operators may appear.
        target = data.targets.take(rows)
        rising = target.numbers[0] if target.is_regression else target.labels.astype(np.float64)
        trees = [plainest(tree, scorer, plan.rules, rising) for tree in trees]
    return pad([tree.nodes() for tree in trees if tree.arguments or not data.has_context])
