"""Rewriting a program as a person would: like terms merged, one fraction bar, no idle constants.

The rules are those of positive numbers, so a caller checks that the result still does its job.
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import TypeAlias

from gp_features._programs import nodes
from gp_features._programs.nodes import LIMIT, constant_value, is_constant_node
from gp_features._programs.trees import Tree, call

# Factors with their exponents, in order; and such products with their weights.
Product: TypeAlias = tuple[tuple[Tree, float], ...]
Sum: TypeAlias = dict[Product, float]

_EXPONENTS = {nodes.SQRT: 0.5, nodes.SQUARE: 2.0, nodes.CUBE: 3.0}
_POWERS = {exponent: node for node, exponent in _EXPONENTS.items()}
_MONOTONE = (nodes.LN, nodes.LOG, nodes.EXP)


def spellings(tree: Tree) -> Iterator[Tree]:
    """Yield simple programs that order the rows as `tree` does, or in reverse.

    For 2*h/sqrt(w) + 1 they include h/sqrt(w), h**2/w and w/h**2.
    """
    terms = {product: weight for product, weight in _to_sum(tree).items() if product}
    if len(terms) == 1:
        yield from _spellings_of_product(next(iter(terms)))
        return
    for unit in sorted({abs(weight) for weight in terms.values()}):
        for sign in (1, -1):
            yield build({product: sign * weight / unit for product, weight in terms.items()})


def _spellings_of_product(product: Product) -> Iterator[Tree]:
    first = product[0][0]
    if len(product) == 1 and first.node in _MONOTONE:
        yield from spellings(first.arguments[0])
    elif len(product) == 1 and first.node in (nodes.ADD, nodes.SUB):
        yield from spellings(first)
    turned = [
        (*product[:place], (build(_weighted(_to_sum(base), -1)), power), *product[place + 1 :])
        for place, (base, power) in enumerate(product)
        if base.node == nodes.SUB
    ]
    for unit in sorted({1.0, *(abs(exponent) for _, exponent in product)}):
        unsigned = [tuple(map(_unsigned, product))] if unit % 2 == 0 else []
        for variant in (product, *turned, *unsigned):
            for sign in (1, -1):
                yield build({_raised(variant, sign / unit): 1.0})


def _unsigned(factor: tuple[Tree, float]) -> tuple[Tree, float]:
    """The root of a squared difference has lost its sign."""
    base, exponent = factor
    return call(nodes.ABS, base) if base.node == nodes.SUB else base, exponent


def _to_sum(tree: Tree) -> Sum:
    if is_constant_node(tree.node):
        return _weighted({(): 1.0}, constant_value(tree.node))
    parts = [_to_sum(argument) for argument in tree.arguments]
    if tree.node in (nodes.ADD, nodes.SUB):
        a, b = parts[0], _weighted(parts[1], 1 if tree.node == nodes.ADD else -1)
        return _weighted({product: a.get(product, 0) + b.get(product, 0) for product in a | b}, 1)
    if tree.node == nodes.NEG:
        return _weighted(parts[0], -1)
    if tree.node == nodes.MUL:
        return _multiply(*parts)
    if tree.node in (nodes.QUOTIENT, nodes.RATIO):
        return _multiply(parts[0], _power(parts[1], -1))
    if tree.node in _EXPONENTS:
        return _power(parts[0], _EXPONENTS[tree.node])
    if tree.node == nodes.POWER and parts[1].keys() == {()}:
        return _power(parts[0], parts[1][()])
    return {((Tree(tree.node, tuple(map(build, parts))), 1.0),): 1.0}


def _weighted(terms: Sum, factor: float) -> Sum:
    scaled = {product: factor * weight for product, weight in terms.items()}
    return {product: max(-LIMIT, min(w, LIMIT)) for product, w in scaled.items() if w}


def _as_term(terms: Sum) -> tuple[Product, float]:
    """Give a sum as one weighted product: of itself alone, if it has several terms."""
    if len(terms) > 1:
        return ((build(terms), 1.0),), 1.0
    return next(iter(terms.items()), ((), 0.0))


def _multiply(a: Sum, b: Sum) -> Sum:
    for constant, other in ((a, b), (b, a)):
        if constant.keys() == {()}:
            return _weighted(other, constant[()])
    (a_product, a_weight), (b_product, b_weight) = _as_term(a), _as_term(b)
    exponents = dict(a_product)
    for factor, exponent in b_product:
        exponents[factor] = exponents.get(factor, 0) + exponent
    return _weighted({_raised(tuple(sorted(exponents.items())), 1): a_weight}, b_weight)


def _power(base: Sum, exponent: float) -> Sum:
    product, weight = _as_term(base)
    try:
        weight = (weight if exponent == round(exponent) else abs(weight)) ** exponent
    except (OverflowError, ZeroDivisionError):
        weight = LIMIT
    return _weighted({_raised(product, exponent): weight}, 1)


def _raised(product: Product, power: float) -> Product:
    rounded = ((factor, round(exponent * power, 2)) for factor, exponent in product)
    return tuple((factor, exponent) for factor, exponent in rounded if exponent)


def build(terms: Sum) -> Tree:
    """Write what is added before what is subtracted, and a constant after its like."""
    if not terms:
        return Tree.constant(0)
    (first, weight), *rest = sorted(terms.items(), key=lambda t: (t[1] < 0, not t[0], t[0]))
    total = _build_term(first, weight)
    for product, weight in rest:
        total = call(
            nodes.ADD if weight > 0 else nodes.SUB, total, _build_term(product, abs(weight))
        )
    return total


def _build_term(product: Product, weight: float) -> Tree:
    weight = float(f"{weight:.3g}")
    above = [_build_power(factor, exponent) for factor, exponent in product if exponent > 0]
    below = [_build_power(factor, -exponent) for factor, exponent in product if exponent < 0]
    for factors in (above, below):
        factors.sort(key=lambda factor: bool(factor.arguments))  # Plain columns come first.
    if weight == -1 and above:
        above[0] = call(nodes.NEG, above[0])
    elif weight != 1 or not above:
        above.insert(0, Tree.constant(weight))
    times = partial(call, nodes.MUL)
    top = reduce(times, above)
    return call(nodes.QUOTIENT, top, reduce(times, below)) if below else top


def _build_power(factor: Tree, exponent: float) -> Tree:
    if exponent in _POWERS:
        return call(_POWERS[exponent], factor)
    return factor if exponent == 1 else call(nodes.POWER, factor, Tree.constant(exponent))
