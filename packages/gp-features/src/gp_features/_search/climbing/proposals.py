"""Which of the countless steps from a population's best formulas are worth a try."""

from collections.abc import Sequence

import numpy as np

from cascade_core.toolkit import Floats, Indices
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import Programs
from gp_features._search.breeding import Rules
from gp_features._search.climbing.columns import standard_ranks
from gp_features._search.climbing.evidence import fit_columns
from gp_features._search.climbing.members import Member, Scorer, programs_of
from gp_features._search.climbing.neighbours import Moves, Subtrees, neighbours
from gp_features._search.climbing.steps import BOWL, open_steps

_ROOT_CHANCE = 3.0
_MOST_BOWLS = 6
# Beyond this chi-squared statistic, a partner follows the errors for certain.
_CERTAIN = 25.0


class Proposer:
    """Draws up to `budget` programs at a time, and says which parent each came from.

    Its methods take an evaluator of a few rows, on which they size the steps' constants.
    """

    def __init__(self, rules: Rules, scorer: Scorer, budget: int, rng: np.random.Generator) -> None:
        self._rules, self._scorer, self._budget, self._rng = rules, scorer, budget, rng
        self._alone, self._joined = open_steps(tuple(rules.operators.tolist()))

    def bowls(self, leaves: Sequence[Member], evaluate: Evaluator) -> list[Member]:
        """Give (x - median)**2 for columns whose two ends are alike, so that sums can use them."""
        leaves = [leaf for leaf in leaves[:_MOST_BOWLS] if leaf.fitness > 0]
        steps = self._alone.matching(BOWL)
        if not leaves or len(steps) == 0:
            return []
        sites = Subtrees.roots(programs_of(leaves), evaluate)
        moves = Moves(sites.owner, steps.repeat(len(leaves)), sites.owner)
        programs, parents = neighbours(sites, self._alone, sites, moves, self._rules)
        bowls = zip(self._scorer.members(programs), parents, strict=True)
        return [bowl for bowl, parent in bowls if leaves[parent].nats / 2 < bowl.nats]

    def pairs(self, ranked: Sequence[Member], evaluate: Evaluator) -> tuple[Programs, Indices]:
        """Join every two under every operator; if that is too many, mostly the first in rank."""
        sites = Subtrees.roots(programs_of(ranked), evaluate)
        joins = self._joined.plain_joins()
        first, second = np.triu_indices(len(ranked), 1)
        chances = np.outer(1 / (4 + first) / (4 + second), self._joined.chances[joins] ** 2)
        pair, join = self._draw_distinct(chances, self._budget)
        moves = Moves(first[pair], joins[join], second[pair])
        return neighbours(sites, self._joined, sites, moves, self._rules)

    def offer(self, leaves: Sequence[Member], blocks: Sequence[Member]) -> None:
        """Set the partners that `steps_from` brings in: single columns, and short formulas."""
        self._partners = [*leaves, *blocks]
        self._partner_chances = np.repeat([1, 0.5], [len(leaves), len(blocks)])
        self._partner_ranks = standard_ranks(self._scorer.evaluate(programs_of(self._partners)))

    def steps_from(
        self, climbers: Sequence[Member], evaluate: Evaluator
    ) -> tuple[Programs, Indices]:
        """Take one step at any node. The first climbers get the most tries."""
        sites = Subtrees.every(programs_of(climbers), evaluate)
        partners = Subtrees.roots(programs_of(self._partners), evaluate)
        share = 1 / (2 + sites.owner)

        # Steps without a partner are few, and a climber's first visit tries most of them.
        staleness = 4.0 ** np.array([climber.n_visits for climber in climbers])
        chances = np.outer(share / staleness[sites.owner], self._alone.chances)
        site, step = self._draw_distinct(chances, self._budget // 4)
        moves = Moves(site, step, np.zeros_like(site))
        alone = neighbours(sites, self._alone, partners, moves, self._rules)
        if len(self._joined.chances) == 0:
            return alone

        share *= np.where(sites.start == 0, _ROOT_CHANCE, 1)
        share /= np.sqrt(np.bincount(sites.owner)[sites.owner])
        chances = share[:, None] * self._promise(climbers)[sites.owner]
        site, partner = self._draw(chances, self._budget * 3 // 4)
        moves = Moves(site, self._draw(self._joined.chances, len(site))[0], partner)
        joined = neighbours(sites, self._joined, partners, moves, self._rules)
        return np.concatenate([alone[0], joined[0]]), np.concatenate([alone[1], joined[1]])

    def _promise(self, climbers: Sequence[Member]) -> Floats:
        """Give each climber's chances of each partner.

        A partner promises much if it follows the climber's errors, explains something by itself, or
        reads the columns of the best formulas.
        """
        goal = self._scorer.goal
        fit = fit_columns(self._scorer.evaluate(programs_of(climbers)), goal)
        errors = (goal.outputs - fit.predictions) * goal.weights
        errors /= np.maximum(errors.std(axis=2, keepdims=True), 1e-9)
        follows = (np.einsum("cor,pr->cop", errors, self._partner_ranks) ** 2).max(axis=1)
        explains = np.sqrt([max(partner.fitness, 0) for partner in self._partners])
        in_use = frozenset[int]().union(*(climber.terminals for climber in climbers[:3]))
        is_used = np.array([partner.terminals <= in_use for partner in self._partners])
        promise = 2 + np.minimum(follows, _CERTAIN) + explains + 8 * is_used
        promise *= self._partner_chances
        return np.asarray(promise / promise.sum(axis=1, keepdims=True))

    def _draw(self, chances: Floats, count: int) -> tuple[Indices, ...]:
        places = self._rng.choice(chances.size, count, p=chances.ravel() / chances.sum())
        return np.unravel_index(places, chances.shape)

    def _draw_distinct(self, chances: Floats, count: int) -> tuple[Indices, ...]:
        waits = self._rng.exponential(size=chances.size) / chances.ravel()
        return np.unravel_index(np.argsort(waits)[:count], chances.shape)
