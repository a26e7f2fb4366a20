"""Breeding with the operators of a DEAP toolbox in place of ours."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cascade_core.toolkit import Floats
from gp_features._deap.primitives import is_deap
from gp_features._deap.randomness import seeded
from gp_features._deap.vocabulary import Vocabulary
from gp_features._programs.nodes import Programs, check_programs, pad
from gp_features._programs.trees import Tree
from gp_features._search.breeding import Breeder, Rules

_STAGES = ("select", "mate", "mutate")


def check_toolbox(toolbox: Any) -> None:
    """Raise ValueError unless `toolbox` is None, or a DEAP toolbox with something to use."""
    if toolbox is None:
        return
    if not is_deap(toolbox, "base", "Toolbox"):
        raise ValueError(f"toolbox must be a deap.base.Toolbox or None; got {toolbox!r}.")
    if not any(hasattr(toolbox, stage) for stage in _STAGES):
        raise ValueError(f"toolbox has none of {_STAGES} registered.")


class ToolboxBreeder(Breeder):
    """Selects, mates and mutates in turn, each with the toolbox's operator if it has one."""

    def __init__(self, toolbox: Any, vocabulary: Vocabulary, rules: Rules, seed: int) -> None:
        super().__init__(rules, seed)
        self._toolbox, self._vocabulary = toolbox, vocabulary
        self._rng = np.random.default_rng([seed, 1])

    def breed(self, parents: Programs, fitness: Floats, n_children: int) -> Programs:
        """Make the children. One that breaks the caps is replaced by its parent."""
        with seeded(int(self._rng.integers(2**32))):
            return self.mutate(self.mate(self.select(parents, fitness, n_children)))

    def select(self, parents: Programs, fitness: Floats, n_chosen: int) -> Programs:
        """Choose among individuals whose one fitness value is to be maximised."""
        if not hasattr(self._toolbox, "select"):
            return super().select(parents, fitness, n_chosen)
        individuals = list(map(self._individual, parents, fitness.tolist()))
        # Some give fewer than were asked for, and a roulette wheel none if no one is fit.
        chosen = list(self._toolbox.select(individuals, n_chosen)) or individuals
        chosen = [chosen[place % len(chosen)] for place in range(n_chosen)]
        return self._programs("select", chosen, parents[np.arange(n_chosen) % len(parents)])

    def mate(self, parents: Programs) -> Programs:
        """Mate neighbours, at the crossover rate."""
        if not hasattr(self._toolbox, "mate"):
            return super().mate(parents)
        return self._vary("mate", parents, 2, self._rules.crossover_rate)

    def mutate(self, parents: Programs) -> Programs:
        """Mutate, at the mutation rate."""
        if not hasattr(self._toolbox, "mutate"):
            return super().mutate(parents)
        return self._vary("mutate", parents, 1, self._rules.mutation_rate)

    def _vary(self, stage: str, parents: Programs, n_at_once: int, rate: float) -> Programs:
        children = parents.copy()
        for first in n_at_once * np.flatnonzero(self._rng.random(len(parents) // n_at_once) < rate):
            own = parents[first : first + n_at_once]
            trees = getattr(self._toolbox, stage)(*map(self._individual, own))
            children[first : first + n_at_once] = self._programs(stage, trees, own)
        return children

    def _individual(self, program: Programs, fitness: float | None = None) -> Any:
        from gp_features._deap.fitness import Maximised

        tree = self._vocabulary.to_deap(program)
        tree.fitness = Maximised(() if fitness is None else (fitness,))
        return tree

    def _programs(self, stage: str, trees: Any, fallbacks: Programs) -> Programs:
        if not (
            isinstance(trees, Sequence)
            and len(trees) == len(fallbacks)
            and all(is_deap(tree, "gp", "PrimitiveTree") for tree in trees)
        ):
            raise ValueError(f"toolbox.{stage} must return a tuple of {len(fallbacks)} trees.")
        programs, rules = fallbacks.copy(), self._rules
        own = [primitive.node for primitive in self._vocabulary.primitives]
        for place, tree in enumerate(trees):
            if len(tree) > rules.max_size:
                continue
            try:
                program = pad([self._vocabulary.from_deap(tree)], rules.max_size)
                check_programs(program, len(self._vocabulary.leaves), own)
            except ValueError as error:
                raise ValueError(f"toolbox.{stage} gave an unusable tree: {error}.") from error
            if rules.admits(Tree.of(program[0])):
                programs[place] = program[0]
        return programs
