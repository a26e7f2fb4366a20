"""Formulas as SymPy expressions. Only `Formula.to_sympy` imports this, as SymPy is optional.

SymPy knows neither missing cells nor categories, so they get functions of their own. In each,
`eval` serves `subs` and `_imp_` serves `lambdify`. Their names are the ones that get printed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sympy.utilities.lambdify import implemented_function

from gp_features._formulas.expression import Expression, Leaf
from gp_features._programs import cells, nodes
from gp_features._programs.nodes import EPSILON
from gp_features._programs.terminals import IS_LEVEL, IS_MISSING


class Level(sympy.Symbol):
    """The name of a category: a constant, which generated code holds as a string."""

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        """None: a level is no input."""
        return set()

    def _quoted(self, _printer: object) -> str:
        return repr(self.name)

    _sympystr = _numpycode = _pythoncode = _mpmathcode = _lambdacode = _quoted


class fill(sympy.Function):
    """The cell, or `default` where it is missing."""

    is_real = True

    @classmethod
    def eval(cls, cell: sympy.Expr, default: sympy.Expr) -> sympy.Expr | None:
        """Evaluate once the cell is known."""
        return default if cell is sympy.nan else cell if cell.is_number else None

    _imp_ = staticmethod(cells.fill)


class missing(sympy.Function):
    """1 where a numeric cell is missing, else 0."""

    is_real = True

    @classmethod
    def eval(cls, cell: sympy.Expr) -> sympy.Expr | None:
        """Evaluate once the cell is known."""
        return sympy.Integer(int(cell is sympy.nan)) if cell.is_number else None

    _imp_ = staticmethod(cells.missing)


class one_of(sympy.Function):
    """1 where the cell is one of the levels, else 0."""

    is_real = True

    @classmethod
    def eval(cls, cell: sympy.Expr, *levels: Level) -> sympy.Expr | None:
        """Evaluate once the cell is known: a `Level`, or NaN."""
        return None if cell.free_symbols else sympy.Integer(int(cell in levels))

    _imp_ = staticmethod(cells.one_of)


class nonzero(sympy.Function):
    """The value, or `EPSILON` where it is no further from zero than `least`."""

    is_real = True

    @classmethod
    def eval(cls, value: sympy.Expr, least: Any = EPSILON) -> sympy.Expr | None:
        """Evaluate once the value is known."""
        if not value.is_number:
            return None
        return value if abs(value) > least else _exact(EPSILON)

    @staticmethod
    def _imp_(values: ArrayLike, least: float = EPSILON) -> Any:
        return np.where(np.abs(values) > least, values, EPSILON)


def to_sympy(expression: Expression) -> sympy.Expr:
    """Build the expression from SymPy's objects; no text is parsed."""
    if isinstance(expression, float):
        return _exact(expression)
    if isinstance(expression, Leaf):
        return _leaf(expression)
    arguments = map(to_sympy, expression.arguments)
    if expression.operator in _OPERATORS or expression.primitive is None:
        return _OPERATORS[expression.operator](*arguments)
    _, name, function = expression.primitive
    return implemented_function(name, function)(*arguments)


def _leaf(leaf: Leaf) -> sympy.Expr:
    kind, reference, offset, scale = leaf.terminal
    cell = sympy.Symbol(leaf.column.name)
    if kind == IS_LEVEL:
        return one_of(cell, Level(leaf.level))
    if kind == IS_MISSING and leaf.column.kind == "category":  # Unseen levels count as missing.
        return 1 - one_of(cell, *map(Level, leaf.column.categories))
    if kind == IS_MISSING:
        return missing(cell)
    # Inside `fill`, SymPy cannot multiply the shift out, which would cost a timestamp its digits.
    return fill(cell - _exact(offset), _exact(reference - offset)) / _exact(scale)


def _exact(number: float) -> sympy.Expr:
    """Keep enough digits for the number to survive being printed by `lambdify`."""
    return sympy.Float(number, 17)


_OPERATORS: dict[int, Callable[..., sympy.Expr]] = {
    nodes.ADD: lambda a, b: a + b,
    nodes.SUB: lambda a, b: a - b,
    nodes.MUL: lambda a, b: a * b,
    nodes.DIV: lambda a, b: a / sympy.sqrt(1 + b**2),
    nodes.RATIO: lambda a, b: a / nonzero(b),
    nodes.MIN: lambda a, b: sympy.Min(a, b, evaluate=False),
    nodes.MAX: lambda a, b: sympy.Max(a, b, evaluate=False),
    nodes.SQRT: lambda a: sympy.sqrt(sympy.Abs(a)),
    nodes.NEG: lambda a: -a,
    nodes.LOG: lambda a: sympy.log(sympy.Abs(a) + _exact(EPSILON)),
    nodes.QUOTIENT: lambda a, b: a / nonzero(b, 0),
    nodes.POWER: lambda a, b: sympy.Abs(a) ** b,
    nodes.LN: lambda a: sympy.log(sympy.Abs(nonzero(a, 0))),
    nodes.ABS: sympy.Abs,
    nodes.EXP: sympy.exp,
    nodes.SQUARE: lambda a: a**2,
    nodes.CUBE: lambda a: a**3,
    nodes.SIN: sympy.sin,
    nodes.COS: sympy.cos,
}
