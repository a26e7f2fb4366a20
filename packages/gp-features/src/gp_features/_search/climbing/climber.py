"""One population's generations, each of bred children and of local steps from its best."""

import numpy as np

from cascade_core.toolkit import Floats, Indices, Targets
from gp_features._programs.nodes import POWER, Programs
from gp_features._search.climbing.columns import FEW_LEAVES
from gp_features._search.climbing.evidence import Goal
from gp_features._search.climbing.members import Member, Scorer, programs_of, survivors
from gp_features._search.climbing.proposals import Proposer
from gp_features._search.climbing.refitting import refits
from gp_features._search.climbing.sifting import Sieve, take_turns
from gp_features._search.sampling import sample_rows
from gp_features._search.task import Data, Plan

_SIFTING_ROWS = 256
# At full effort: the programs sifted in a generation, and those of them scored on all rows.
_N_SIFTED = 4000
_N_SCORED = 120
_N_CLIMBERS = 8
_N_REFITTED = 2
# The formulas of the first generation that steps bring in, as they do columns.
_N_BLOCKS = 16


class Climber:
    """Holds a population, fittest first, and makes its next generation."""

    def __init__(
        self,
        data: Data,
        plan: Plan,
        rows: Indices,
        goal: Goal,
        leaves: Programs,
        effort: float,
        rng: np.random.Generator,
    ) -> None:
        self._data, self._plan, self._rows, self._rng = data, plan, rows, rng
        self._n_scored = int(effort**0.5 * _N_SCORED)
        self.scorer = Scorer(data.evaluator(rows), goal, len(data.terminals.column))
        self._proposer = Proposer(plan.rules, self.scorer, int(effort * _N_SIFTED), rng)
        # Exponents are fitted: a random subtree would make a poor one.
        operators = plan.rules.operators
        bred = operators[operators != POWER] if (operators != POWER).any() else operators
        rules = plan.rules._replace(operators=bred)
        self._breeder = plan.make_breeder(rules, int(rng.integers(2**63)))
        self._draw_sifting_rows()

        if len(leaves) > FEW_LEAVES:
            leaves = leaves[np.argsort(-self._sieve(leaves), kind="stable")[:FEW_LEAVES]]
        columns = sorted(self.scorer.members(leaves), key=lambda leaf: -leaf.nats)

        initial = self.scorer.members(plan.initial)
        bowls = self._proposer.bowls(columns, self._on_few_rows)
        random = self._breeder.first_generation(plan.population_size)
        pairs = self._best_of(random, *self._proposer.pairs(bowls + columns, self._on_few_rows))
        self.members = survivors(initial + columns + bowls + pairs, plan.population_size)
        blocks = [each for each in self.members if len(each.terminals) > 1 and each.fitness > 0]
        self._proposer.offer(columns, initial + bowls + blocks[:_N_BLOCKS])

    def advance(self) -> None:
        """Replace the population by the best of it, its children and its neighbours."""
        size = self._plan.population_size
        bred = self._breeder.breed(programs_of(self.members), self.shares(), size)
        # The fittest climb, but those that have been tried often make way for others.
        turns = [(1 + rank) * 3.0**member.n_visits for rank, member in enumerate(self.members)]
        climbers = [self.members[place] for place in np.argsort(turns, kind="stable")[:_N_CLIMBERS]]
        self._draw_sifting_rows()
        children = self._best_of(bred, *self._proposer.steps_from(climbers, self._on_few_rows))
        fresh = [each for each in climbers[:_N_REFITTED] if each.n_visits == 0]
        for programs in (refits(each, self.scorer.evaluate, self._plan.rules) for each in fresh):
            children += self.scorer.members(programs[self.scorer.unseen(programs)])
        for climber in climbers:
            climber.n_visits += 1
        self.members = survivors(self.members + children, size)

    def shares(self) -> Floats:
        """Give each member's fitness as a share of what there is to explain."""
        return np.array([max(each.fitness, 0) / self.scorer.most_nats for each in self.members])

    def _best_of(self, bred: Programs, proposed: Programs, parents: Indices) -> list[Member]:
        """Sift new programs on a few rows, and score the most promising on all."""
        programs = np.concatenate([bred, proposed])
        families = np.concatenate([np.zeros(len(bred), np.int64), 1 + parents])
        fresh = np.array(self.scorer.unseen(programs), np.int64)
        programs = programs[fresh]
        promise = self._sieve(programs) - self.scorer.costs(programs) / 2
        return self.scorer.members(programs[take_turns(promise, families[fresh])[: self._n_scored]])

    def _draw_sifting_rows(self) -> None:
        """Draw other rows each time, so that no program lives on one sample's luck."""
        goal = self.scorer.goal
        few, _ = sample_rows(Targets.of_classes(goal.strata(), 1), _SIFTING_ROWS, self._rng)
        few = self._rng.permutation(few)
        self._on_few_rows = self._data.evaluator(self._rows[few])
        self._sieve = Sieve(self._on_few_rows, goal.outputs[:, few])
