"""The members of a climbing population, and which of them survive."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cascade_core.toolkit import Floats
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import FIRST_TERMINAL, Programs, as_keys
from gp_features._search.climbing.evidence import Goal, description_length, fit_columns

# Without a limit, variants of the best formula would soon be the whole population.
_MOST_ON_THE_SAME_COLUMNS = 2
# Among more evidence than this, a formula's length weighs more, so that it stays short.
_AMPLE_NATS = 400.0


@dataclass(eq=False)
class Member:
    """A program that has been scored on all the search's rows."""

    program: Programs
    nats: float
    """What it explains."""
    fitness: float
    """That, less its cost."""
    n_visits: int = 0
    """How often its neighbours have been tried."""

    @cached_property
    def terminals(self) -> frozenset[int]:
        """The leaves that read the table."""
        return frozenset(node for node in self.program.tolist() if node >= FIRST_TERMINAL)


def programs_of(members: Sequence[Member]) -> Programs:
    """Put the members' programs in one array."""
    return np.array([member.program for member in members])


class Scorer:
    """Scores programs on some rows, each only once."""

    def __init__(self, evaluate: Evaluator, goal: Goal, n_leaves: int) -> None:
        self.evaluate, self.goal = evaluate, goal
        self.most_nats = max(goal.nats(goal.outputs), 1.0)
        """What a perfect formula would explain."""
        self._n_leaves = n_leaves
        self._pressure = max(1.0, self.most_nats / _AMPLE_NATS) ** 0.5
        self._seen: set[bytes] = set()

    def costs(self, programs: Programs) -> Floats:
        """Give what each program must explain to be worth its length."""
        return np.asarray(self._pressure * description_length(programs, self._n_leaves))

    def nats(self, programs: Programs) -> Floats:
        """Give what each program explains."""
        batches = self.evaluate.in_batches(programs)
        return np.concatenate([fit_columns(values, self.goal).nats for values in batches])

    def members(self, programs: Programs) -> list[Member]:
        """Score the programs, and remember them."""
        self._seen.update(as_keys(programs))
        nats = self.nats(programs)
        return list(map(Member, programs, nats.tolist(), (nats - self.costs(programs)).tolist()))

    def unseen(self, programs: Programs) -> list[int]:
        """List the programs that have not been scored, each once."""
        places = dict(zip(as_keys(programs), range(len(programs)), strict=True))
        return [place for key, place in places.items() if key not in self._seen]


def survivors(members: Sequence[Member], size: int) -> list[Member]:
    """Keep the fittest that differ, fittest first."""
    kept: list[Member] = []
    explained_with: dict[frozenset[int], list[float]] = {}
    for member in sorted(members, key=lambda member: -member.fitness):
        terminals, nats = member.terminals, round(member.nats, 6)
        rivals = explained_with.get(terminals, [])
        if nats in rivals or len(rivals) == _MOST_ON_THE_SAME_COLUMNS or not terminals:
            continue
        # A column is padding if a fitter formula reads all the others without it.
        if not any(terminals - {each} in explained_with for each in terminals):
            kept.append(member)
            explained_with[terminals] = [*rivals, nats]
        if len(kept) == size:
            break
    return kept
