"""From a last generation to a few formulas that differ, hold on unseen rows and read well."""

from collections.abc import Iterator, Sequence

import numpy as np

from cascade_core.toolkit import Floats
from gp_features._programs import nodes
from gp_features._programs.evaluation import compute, drop_unread, gather
from gp_features._programs.guards import spell_out_guards
from gp_features._programs.nodes import Programs, pad
from gp_features._programs.simplifying import spellings
from gp_features._programs.trees import Tree
from gp_features._search.breeding import Rules
from gp_features._search.climbing.columns import standard_ranks
from gp_features._search.climbing.evidence import fit_columns
from gp_features._search.climbing.members import Member, Scorer, programs_of
from gp_features._search.climbing.proof import Trial
from gp_features._search.selection import Candidate
from gp_features._search.task import Data

# Formulas whose ranks correlate this much are variants of one.
_ALIKE = 0.98
# The search has tried many variants, so in the end a branch must earn more than its cost.
_FINAL_PRESSURE = 1.5
# What a simpler spelling may lose to rounding.
_NATS_TO_SPARE = 1.0


def proven(
    members: Sequence[Member], trial: Trial, scorer: Scorer, n_most: int, *, must_add: bool
) -> list[Tree]:
    """Give a program for each kind of formula that holds; `scorer` has all the trial's rows.

    The search's favourite of each kind is put to the proof, where with `must_add` it has to add to
    those before it. Only then do the unseen rows help to choose among its variants.
    """
    if not members:
        return []
    programs = programs_of(members)
    values = scorer.evaluate(programs)
    ranks = standard_ranks(values)
    left, held = np.arange(len(members)), list[Tree]()
    for _ in range(n_most):
        is_alike = np.abs(np.einsum("pr,r->p", ranks[left], ranks[left[0]])) > _ALIKE
        is_alike[0] = True
        predictions = trial.predict(values[left[0]])
        if trial.confirms(predictions) or (not held and trial.is_matched_by(predictions)):
            held.append(_pruned(programs[left[is_alike]], scorer))
            trial = trial.knowing(predictions) if must_add else trial
        if len(left := left[~is_alike]) == 0:
            break
    return held


def _pruned(variants: Programs, scorer: Scorer) -> Tree:
    """Take the best variant, and cut off the branches that merely fitted noise."""
    while True:
        place = np.argmax(scorer.nats(variants) - _FINAL_PRESSURE * scorer.costs(variants))
        best = Tree.of(variants[place])
        cuts = pad([tree.nodes() for tree in (best, *_cuts(best))], variants.shape[1])
        if np.array_equal(cuts, variants):
            return best
        variants = cuts


def _cuts(tree: Tree) -> Iterator[Tree]:
    """Yield the tree with any one operator replaced by one of its arguments."""
    for place, argument in enumerate(tree.arguments):
        yield argument
        before, after = tree.arguments[:place], tree.arguments[place + 1 :]
        yield from (Tree(tree.node, (*before, cut, *after)) for cut in _cuts(argument))


def plainest(tree: Tree, scorer: Scorer, rules: Rules, target: Floats) -> Tree:
    """Give the shortest spelling that explains as much, the usual way up."""
    trees = list(filter(rules.admits, dict.fromkeys(spellings(tree))))
    programs = pad([each.nodes() for each in (*trees, tree)])
    values, costs = scorer.evaluate(programs), scorer.costs(programs).round(6)
    nats = fit_columns(values, scorer.goal).nats
    is_mostly_negative = (values < 0).mean(axis=1) > 0.7
    falls = np.einsum("pr,r->p", standard_ranks(values), target - target.mean()) < 0
    choices = [
        (costs[place], _top_heaviness(each), is_mostly_negative[place], falls[place], each)
        for place, each in enumerate(trees)
        if nats[place] >= nats.max() - _NATS_TO_SPARE
    ]
    return min(choices)[-1] if choices else tree


def with_guards(candidates: Sequence[Candidate], data: Data, max_size: int) -> list[Candidate]:
    """Spell out the guards that any training row needs. A program with no room for them goes."""

    def column(tree: Tree) -> Floats:
        program, terminals, inputs = drop_unread(pad([tree.nodes()]), data.terminals)
        return np.ravel(compute(program, terminals, gather(data.matrix, inputs), data.primitives))

    guarded = [spell_out_guards(Tree.of(each.program), column).nodes() for each in candidates]
    return [
        candidate._replace(program=np.array(program, np.int32))
        for candidate, program in zip(candidates, guarded, strict=True)
        if len(program) <= max_size
    ]


def _top_heaviness(tree: Tree) -> tuple[int, int]:
    """People write a*b/c rather than c/(a*b), and w/h**2 rather than h**2/w."""
    if tree.node != nodes.QUOTIENT:
        return 0, 0
    above, below = (list(_factors(argument)) for argument in tree.arguments)
    is_light = [not each.arguments or each.node in (nodes.ADD, nodes.SUB) for each in above]
    return len(below), is_light.count(False)


def _factors(tree: Tree) -> Iterator[Tree]:
    if tree.node == nodes.MUL:
        for argument in tree.arguments:
            yield from _factors(argument)
    else:
        yield tree
