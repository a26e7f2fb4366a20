"""Refitting a formula as a weighted sum, and as a product of powers, of the columns that it reads.

Single steps cannot get from a sum that approximates a product to that product, nor adjust several
exponents at once. Least squares does both.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from cascade_core.toolkit import Floats
from gp_features._programs import nodes
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import Programs, pad
from gp_features._programs.simplifying import build
from gp_features._programs.trees import Tree
from gp_features._search.breeding import Rules
from gp_features._search.climbing.members import Member

# Exponents are offered rounded to each of these, and the search keeps the roundest that will do.
_EXPONENT_STEPS = (1.0, 0.5, 0.05)


def refits(member: Member, evaluate: Evaluator, rules: Rules) -> Programs:
    """Give those refits that keep to the rules."""
    trees = dict.fromkeys(_refits(member, evaluate)) if len(member.terminals) > 1 else {}
    allowed = set(rules.operators.tolist())
    programs = [
        tree.nodes()
        for tree in trees
        if rules.admits(tree)
        and all(n in allowed or n >= nodes.FIRST_CONSTANT for n in tree.nodes())
    ]
    return pad(programs, rules.max_size)


def _refits(member: Member, evaluate: Evaluator) -> Iterator[Tree]:
    leaves = [Tree(node) for node in sorted(member.terminals)]
    columns = evaluate(pad([[leaf.node] for leaf in leaves]))
    (own,) = evaluate(member.program[None])
    scores = ndtri(rankdata(own) / (len(own) + 1))  # Only the formula's order is to be matched.
    if (weights := _slopes(columns, scores)).any():
        unit = weights[np.argmax(np.abs(weights) * columns.std(axis=1))]
        terms = zip(leaves, (weights / unit).tolist(), strict=True)
        yield build({((leaf, 1.0),): weight for leaf, weight in terms if weight})
    if columns.min() <= 0:
        return
    slopes = _slopes(np.log(columns), scores)
    for unit in slopes[np.abs(slopes) > np.abs(slopes).max() / 5]:
        for step in _EXPONENT_STEPS:
            exponents = (np.rint(slopes / unit / step) * step).round(2).tolist()
            factors = zip(leaves, exponents, strict=True)
            yield build({tuple(factor for factor in factors if factor[1]): 1.0})


def _slopes(columns: Floats, target: Floats) -> Floats:
    spreads = np.maximum(columns.std(axis=1), 1 / nodes.LIMIT)
    standard = (columns - columns.mean(axis=1, keepdims=True)) / spreads[:, None]
    gram = np.einsum("ar,br->ab", standard, standard) + 1e-6 * np.eye(len(columns))
    return np.asarray(np.linalg.solve(gram, np.einsum("cr,r->c", standard, target)) / spreads)
