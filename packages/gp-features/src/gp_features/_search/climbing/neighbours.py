"""The programs that lie one step from others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, kernel, subkernel
from gp_features._programs import nodes
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import END, Programs, arities, arity, copy_nodes, subtree_end
from gp_features._search.breeding import Rules, keeps_to_caps
from gp_features._search.climbing.steps import FIRST, LAST, NEW, OLD, K, Steps

_CONSTANT_DIGITS = 2
# A sum of terms whose spreads differ more than this is merely the larger of them.
_COMPARABLE = 20.0
# A sine of a wider spread would only scramble its argument.
_WIDEST_ANGLE = 2 * np.pi


class Subtrees(NamedTuple):
    """Places in programs, and the size of the values that are computed there."""

    programs: Programs
    owner: Indices
    start: Indices
    middle: Floats
    spread: Floats

    @classmethod
    def roots(cls, programs: Programs, evaluate: Evaluator) -> "Subtrees":
        """Take whole programs."""
        owner = np.arange(len(programs), dtype=np.int64)
        return cls(programs, owner, np.zeros_like(owner), *_sizes(evaluate(programs)))

    @classmethod
    def every(cls, programs: Programs, evaluate: Evaluator) -> "Subtrees":
        """Take the subtree at each node."""
        owner, start = np.array(programs.nonzero(), np.int64)
        # The interpreter stops where a subtree ends, so what follows may be anything.
        width = programs.shape[1]
        shifted = programs[owner[:, None], (start[:, None] + np.arange(width)) % width]
        return cls(programs, owner, start, *_sizes(evaluate(shifted)))


def _sizes(values: Floats) -> tuple[Floats, Floats]:
    """Give medians, and spreads that ignore outliers unless nothing else varies."""
    ranked, tail = np.sort(values), values.shape[1] // 6
    spread = (ranked[:, -1 - tail] - ranked[:, tail]) / 2
    spread = np.where(spread > 0, spread, values.std(axis=1))
    return ranked[:, values.shape[1] // 2], np.maximum(spread, 1 / nodes.LIMIT)


class Moves(NamedTuple):
    """For each new program: where it is changed, by which step, and with which partner."""

    site: Indices
    step: Indices
    partner: Indices


def neighbours(
    sites: Subtrees, steps: Steps, partners: Subtrees, moves: Moves, rules: Rules
) -> tuple[Programs, Indices]:
    """Make the moves that make sense and keep to the caps. Give the programs and their parents."""
    sensible = _is_sensible(sites, steps, partners, moves)
    site, step, partner = (each[sensible] for each in moves)
    spread, ratio = sites.spread[site], sites.spread[site] / partners.spread[partner]
    units = np.array([np.ones(len(site)), spread, 1 / spread, sites.middle[site], ratio, ratio**2])
    constants = steps.multiples[step] * units[steps.units[step], np.arange(len(site))]
    edits = np.column_stack([
        sites.owner[site], sites.start[site], step, partner,
        nodes.constant_nodes(constants, _CONSTANT_DIGITS),
    ]).astype(np.int64)  # fmt: skip
    children = np.zeros((len(edits), rules.max_size), np.int32)
    draft = np.empty((steps.patterns.shape[1] + 1) * rules.max_size, np.int32)
    depths = np.empty(len(draft) + nodes.MAX_ARITY, np.int64)
    _splice(
        sites.programs, steps.patterns, partners.programs, edits, rules, draft, depths, children
    )
    kept = children[:, 0] != END
    return children[kept], edits[kept, 0]


def _is_sensible(
    sites: Subtrees, steps: Steps, partners: Subtrees, moves: Moves
) -> NDArray[np.bool_]:
    patterns, (site, step, partner) = steps.patterns, moves
    node = sites.programs[sites.owner, sites.start]

    def holds(*wanted: int) -> NDArray[np.bool_]:
        return np.asarray((patterns[..., None] == wanted).any(axis=(1, 2)))

    fewest_arguments = np.maximum(holds(FIRST), 2 * holds(LAST))
    is_sum = (patterns[:, :1] == (nodes.ADD, nodes.SUB, nodes.MIN, nodes.MAX)).any(axis=1)
    own, others = sites.spread[site], partners.spread[partner]
    is_lopsided = (own > _COMPARABLE * others) | (others > _COMPARABLE * own)
    is_wide = np.where(holds(NEW)[step], others, own) > _WIDEST_ANGLE
    sensible: NDArray[np.bool_] = (
        (nodes.is_constant_node(node)[site] == (patterns[:, 0] == K)[step])
        & (arities(node)[site] >= fewest_arguments[step])
        & ~(is_lopsided & (is_sum & holds(NEW) & ~holds(K))[step])
        & ~(is_wide & holds(nodes.SIN, nodes.COS)[step])
    )
    return sensible


@kernel
def _splice(
    parents: Programs,
    patterns: Programs,
    partners: Programs,
    edits: Indices,
    rules: Rules,
    draft: Programs,
    depths: Indices,
    children: Programs,
) -> None:
    """Write each edit's child, unless it breaks the caps.

    An edit is a parent, a position in it, a pattern, a partner and a constant's node.
    """
    for row in range(len(edits)):
        parent, start = parents[edits[row, 0]], edits[row, 1]
        end = copy_nodes(parent, 0, start, draft, 0)
        for node in patterns[edits[row, 2]]:
            if node in (OLD, FIRST, LAST, NEW):
                source = partners[edits[row, 3]] if node == NEW else parent
                first = _filling(node, parent, start)
                end = copy_nodes(source, first, subtree_end(source, first), draft, end)
            elif node != END:
                draft[end] = edits[row, 4] if node == K else node
                end += 1
        end = copy_nodes(parent, subtree_end(parent, start), subtree_end(parent, 0), draft, end)
        if keeps_to_caps(rules, depths, draft):
            copy_nodes(draft, 0, end, children[row], 0)


@subkernel
def _filling(hole: int, parent: Programs, start: int) -> int:
    """Give the position at which the subtree for a hole starts."""
    if hole in (OLD, NEW):
        return start if hole == OLD else 0
    first = start + 1
    for _ in range(arity(parent[start]) - 1 if hole == LAST else 0):
        first = subtree_end(parent, first)
    return first
