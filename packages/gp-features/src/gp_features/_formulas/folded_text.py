"""The published search's formulas as text, in the user's column names and units.

Its programs read scaled columns and are kept as they were bred. Writing each as a weighted sum of
terms folds the scaling into the weights, and merges like terms.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

from gp_features._formulas.expression import Expression, Leaf, in_full
from gp_features._programs import nodes
from gp_features._programs.nodes import EPSILON
from gp_features._programs.terminals import IS_MISSING

# The weight of each term. A term is text that can follow "2*" without brackets.
Sum: TypeAlias = dict[str, float]

_ONE = ""
# An offset this many times the column's range, as a timestamp's, would lose digits if folded.
_FAR_OFFSET = 10
# Beyond this a scale stays beside its column, since products of such weights would overflow.
_EXTREME_SCALE = 1e20


def to_folded_text(expression: Expression) -> str:
    """Write an expression, with its weights rounded to four digits."""
    return _write(_to_sum(expression))


def _to_sum(expression: Expression) -> Sum:
    if isinstance(expression, float):
        return _number(expression)
    if isinstance(expression, Leaf):
        return _leaf(expression)
    arguments = list(map(_to_sum, expression.arguments))
    if expression.operator in _OPERATORS:
        return _OPERATORS[expression.operator](*arguments)
    texts = list(map(_write, arguments))
    if expression.operator in _FORMS:
        return {_FORMS[expression.operator].format(*texts): 1.0}
    return {f"{expression.name}({', '.join(texts)})": 1.0}


def _leaf(leaf: Leaf) -> Sum:
    kind, _, offset, scale = leaf.terminal
    is_time = leaf.column.kind == "date" and kind != IS_MISSING
    name = leaf.unscaled(f"seconds({leaf.name})" if is_time else leaf.name)
    if abs(offset) > _FAR_OFFSET * scale:
        name, offset = f"({name} {'-' if offset > 0 else '+'} {in_full(abs(offset))})", 0.0
    if not 1 / _EXTREME_SCALE < scale < _EXTREME_SCALE:
        name, offset, scale = f"({name}/{scale:.4g})", offset / scale, 1.0
    return _add({name: 1 / scale}, _number(-offset / scale))


def _number(value: float) -> Sum:
    return {_ONE: value} if value else {}


def _value(a: Sum) -> float | None:
    """Give the value of a constant, and None for anything else."""
    return a.get(_ONE, 0.0) if a.keys() <= {_ONE} else None


def _add(a: Sum, b: Sum) -> Sum:
    total = {term: a.get(term, 0.0) + b.get(term, 0.0) for term in a | b}
    return {term: weight for term, weight in total.items() if weight}


def _times(factor: float, a: Sum) -> Sum:
    return {term: factor * weight for term, weight in a.items() if factor * weight}


def _factor(a: Sum) -> tuple[float, str]:
    """Split a sum that is not constant into a weight and a term: 2*x - 6 into 2 and (x - 3)."""
    term, weight = next(item for item in a.items() if item[0] != _ONE)
    return weight, term if len(a) == 1 else f"({_write(_times(1 / weight, a))})"


def _multiply(a: Sum, b: Sum) -> Sum:
    for constant, other in ((_value(a), b), (_value(b), a)):
        if constant is not None:
            return _times(constant, other)
    (a_weight, a_term), (b_weight, b_term) = _factor(a), _factor(b)
    term = f"{_as_base(a_term)}**2" if a_term == b_term else f"{a_term}*{b_term}"
    return _times(a_weight, {term: b_weight})


def _as_base(term: str) -> str:
    return term if term.isidentifier() else _bracket(term)


def _bracket(text: str) -> str:
    is_one_group = text.startswith("(") and text.find(")") == len(text) - 1
    return text if is_one_group else f"({text})"


def _over(a: Sum, denominator: str) -> Sum:
    if (constant := _value(a)) is not None:
        return _times(constant, {f"(1/{denominator})": 1.0})
    weight, term = _factor(a)
    return {f"{term}/{denominator}": weight}


def _divide(a: Sum, b: Sum) -> Sum:
    if (constant := _value(b)) is not None:
        return _times(1 / math.hypot(1, constant), a)
    return _over(a, f"sqrt(1 + {_as_base(_write(b))}**2)")


def _ratio(a: Sum, b: Sum) -> Sum:
    if (constant := _value(b)) is not None:
        return _times(1 / (constant if abs(constant) > EPSILON else EPSILON), a)
    return _over(a, f"nonzero{_bracket(_write(b))}")


def _root(a: Sum) -> Sum:
    if (constant := _value(a)) is not None:
        return _number(math.sqrt(abs(constant)))
    weight, _ = _factor(a)
    return {f"sqrt(abs{_bracket(_write(_times(1 / weight, a)))})": math.sqrt(abs(weight))}


def _log(a: Sum) -> Sum:
    if (constant := _value(a)) is not None:
        return _number(math.log(abs(constant) + EPSILON))
    return {f"log(abs{_bracket(_write(a))} + {EPSILON})": 1.0}


def _write(a: Sum) -> str:
    text = ""
    for term, weight in sorted(a.items(), key=lambda item: item[0] == _ONE):
        size = f"{abs(weight):.4g}"
        product = size if term == _ONE else term if size == "1" else f"{size}*{term}"
        signs = (" + ", " - ") if text else ("", "-")
        text += signs[weight < 0] + product
    return text or "0"


_OPERATORS: dict[int, Callable[..., Sum]] = {
    nodes.ADD: _add,
    nodes.SUB: lambda a, b: _add(a, _times(-1, b)),
    nodes.MUL: _multiply,
    nodes.DIV: _divide,
    nodes.RATIO: _ratio,
    nodes.MIN: lambda a, b: a if a == b else {f"min({_write(a)}, {_write(b)})": 1.0},
    nodes.MAX: lambda a, b: a if a == b else {f"max({_write(a)}, {_write(b)})": 1.0},
    nodes.SQRT: _root,
    nodes.NEG: lambda a: _times(-1, a),
    nodes.LOG: _log,
    nodes.QUOTIENT: _ratio,
    nodes.SQUARE: lambda a: _multiply(a, a),
}
_FORMS = {nodes.POWER: "abs({})**({})", nodes.CUBE: "({})**3", nodes.LN: "log(abs({}))"}
