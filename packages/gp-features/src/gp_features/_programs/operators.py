"""The operators by name and as functions of whole columns, and the user's own functions."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gp_features._programs import nodes
from gp_features._programs.nodes import EPSILON


class Primitive(NamedTuple):
    """A function of whole columns, and the node that calls it."""

    node: int
    name: str
    function: Callable[..., Any]


def _unless_zero(a: Any) -> Any:
    return np.where(a == 0, EPSILON, a)


def _div(a: Any, b: Any) -> Any:
    return a / np.sqrt(1.0 + b * b)


def _ratio(a: Any, b: Any) -> Any:
    return a / np.where(np.abs(b) > EPSILON, b, EPSILON)


def _quotient(a: Any, b: Any) -> Any:
    return a / _unless_zero(b)


def _power(a: Any, b: Any) -> Any:
    return np.float_power(np.abs(a), b)


def _sqrt(a: Any) -> Any:
    return np.sqrt(np.abs(a))


def _log(a: Any) -> Any:
    return np.log(np.abs(a) + EPSILON)


def _ln(a: Any) -> Any:
    return np.log(np.abs(_unless_zero(a)))


def _cube(a: Any) -> Any:
    return a * a * a


BUILT_IN = (
    Primitive(nodes.ADD, "add", np.add),
    Primitive(nodes.SUB, "sub", np.subtract),
    Primitive(nodes.MUL, "mul", np.multiply),
    Primitive(nodes.DIV, "div", _div),
    Primitive(nodes.RATIO, "ratio", _ratio),
    Primitive(nodes.MIN, "min", np.minimum),
    Primitive(nodes.MAX, "max", np.maximum),
    Primitive(nodes.QUOTIENT, "quotient", _quotient),
    Primitive(nodes.POWER, "power", _power),
    Primitive(nodes.SQRT, "sqrt", _sqrt),
    Primitive(nodes.NEG, "neg", np.negative),
    Primitive(nodes.LOG, "log", _log),
    Primitive(nodes.LN, "ln", _ln),
    Primitive(nodes.ABS, "abs", np.abs),
    Primitive(nodes.EXP, "exp", np.exp),
    Primitive(nodes.SQUARE, "square", np.square),
    Primitive(nodes.CUBE, "cube", _cube),
    Primitive(nodes.SIN, "sin", np.sin),
    Primitive(nodes.COS, "cos", np.cos),
)
OPERATORS = {primitive.name: primitive.node for primitive in BUILT_IN}

PUBLISHED_OPERATORS = ("add", "sub", "mul", "div", "sqrt", "neg")
DEFAULT_OPERATORS = (
    *("add", "sub", "mul", "quotient", "min", "max", "power"),
    *("square", "cube", "sqrt", "abs", "exp", "ln", "sin", "cos"),
)


def by_node(own: Sequence[Primitive]) -> dict[int, Primitive]:
    """Give every operator. Where the user's `own` has one of ours, it goes by the user's name."""
    return {primitive.node: primitive for primitive in (*BUILT_IN, *own)}
