"""Formulas as text, node for node: `weight / height**2`.

The programs have been simplified and their guards spelt out, so the text is exact.
"""

from typing import NamedTuple

from gp_features._formulas.expression import Call, Expression, Leaf, in_full
from gp_features._programs import nodes
from gp_features._programs.terminals import NUMBER, NUMBER_WITH_GAPS, SECONDS_IN_A_DAY

# How tightly a piece of text holds together.
_SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(5)

_INFIX = {
    nodes.ADD: ("+", _SUM),
    nodes.SUB: ("-", _SUM),
    nodes.MUL: ("*", _PRODUCT),
    nodes.QUOTIENT: ("/", _PRODUCT),
}
_EXPONENTS = {nodes.SQUARE: 2.0, nodes.CUBE: 3.0}


class _Text(NamedTuple):
    text: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def to_text(expression: Expression) -> str:
    """Write an expression in Python's notation."""
    return _write(expression).text


def _write(expression: Expression) -> _Text:
    if isinstance(expression, float):
        return _Text(in_full(expression), _SIGNED if expression < 0 else _ATOM)
    if isinstance(expression, Leaf):
        return _leaf(expression)
    operator, arguments = expression.operator, expression.arguments
    if operator == nodes.SUB and len(dates := _whole_dates(arguments)) == 2:
        return _Text(f"days({dates[0]} - {dates[1]})")
    if operator in _EXPONENTS:
        operator, arguments = nodes.POWER, (*arguments, _EXPONENTS[operator])
    return _call(expression._replace(operator=operator), [_write(each) for each in arguments])


def _call(call: Call, parts: list[_Text]) -> _Text:
    a, b = parts[0], parts[-1]
    if call.operator in _INFIX:
        sign, binding = _INFIX[call.operator]
        if binding == _SUM < b.binding and b.text.startswith("-"):
            sign, b = "-" if sign == "+" else "+", b._replace(text=b.text[1:])
        return _Text(f"{a.within(binding)} {sign} {b.within(binding + 1)}", binding)
    match call.operator:
        case nodes.RATIO:
            return _Text(f"{a.within(_PRODUCT)} / nonzero({b.text})", _PRODUCT)
        case nodes.DIV:
            return _Text(f"{a.within(_PRODUCT)} / sqrt(1 + {b.within(_ATOM)}**2)", _PRODUCT)
        case nodes.POWER:
            return _Text(f"{a.within(_ATOM)}**{b.within(_ATOM)}", _POWER)
        case nodes.NEG:
            return _Text(f"-{a.within(_POWER)}", _SIGNED)
        case nodes.LOG:
            return _Text(f"log(abs({a.text}) + {nodes.EPSILON})")
    name = "log" if call.operator == nodes.LN else call.name
    return _Text(f"{name}({', '.join(part.text for part in parts)})")


def _leaf(leaf: Leaf) -> _Text:
    kind, reference, offset, scale = leaf.terminal
    cell = leaf.name
    if _is_in_days(leaf):
        leaf = leaf._replace(terminal=leaf.terminal._replace(reference=reference / scale))
        return _Text(leaf.unscaled(f"days({cell})"))
    if leaf.column.kind == "date" and kind in (NUMBER, NUMBER_WITH_GAPS):
        cell = f"seconds({cell})"
    text = _Text(leaf.unscaled(cell))
    if offset:
        text = _Text(f"{text.text} {'-' if offset > 0 else '+'} {in_full(abs(offset))}", _SUM)
    return text if scale == 1 else _Text(f"{text.within(_PRODUCT)} / {in_full(scale)}", _PRODUCT)


def _is_in_days(leaf: Leaf) -> bool:
    _, _, offset, scale = leaf.terminal
    return leaf.column.kind == "date" and (offset, scale) == (0, SECONDS_IN_A_DAY)


def _whole_dates(expressions: tuple[Expression, ...]) -> list[str]:
    """Name those that are dates without gaps."""
    leaves = [each for each in expressions if isinstance(each, Leaf)]
    return [leaf.name for leaf in leaves if _is_in_days(leaf) and leaf.terminal.kind == NUMBER]
