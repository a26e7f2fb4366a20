"""Formulas as DEAP trees. Only what needs one imports this, as importing DEAP takes time."""

from collections.abc import Iterator
from typing import Any

from deap import gp

from gp_features._formulas.expression import Expression, Leaf, in_full
from gp_features._programs.terminals import IS_LEVEL, IS_MISSING


def to_deap(expression: Expression, kind: type = object) -> Any:
    """Build a `PrimitiveTree` whose nodes all have the type `kind`."""
    return gp.PrimitiveTree(_nodes(expression, kind))


def leaf_code(leaf: Leaf) -> str:
    """Write a terminal: its column's argument, or the code that reads it."""
    kind, _, offset, scale = leaf.terminal
    if kind == IS_LEVEL:
        return f"one_of({leaf.argument}, {leaf.level!r})"
    if kind == IS_MISSING and leaf.column.kind == "category":  # Unseen levels count as missing.
        return f"(1 - one_of({leaf.argument}, {', '.join(map(repr, leaf.column.categories))}))"
    code = leaf.unscaled(leaf.argument)
    code = f"({code} - {in_full(offset)})" if offset else code
    return code if scale == 1 else f"({code} / {in_full(scale)})"


def _nodes(expression: Expression, kind: type) -> Iterator[Any]:
    if isinstance(expression, float):
        yield gp.Terminal(expression, False, kind)
    elif isinstance(expression, Leaf):
        yield gp.Terminal(leaf_code(expression), True, kind)
    else:
        yield gp.Primitive(expression.name, [kind] * len(expression.arguments), kind)
        for argument in expression.arguments:
            yield from _nodes(argument, kind)
