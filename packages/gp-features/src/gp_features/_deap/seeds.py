"""The user's own formulas as members of the first generation. Text is parsed, and never run."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from gp_features._deap.primitives import is_deap
from gp_features._deap.vocabulary import Vocabulary
from gp_features._formulas.formula import Formula
from gp_features._programs import nodes
from gp_features._programs.nodes import Programs, check_programs, pad
from gp_features._programs.terminals import SECONDS_IN_A_DAY
from gp_features._programs.trees import Tree, call
from gp_features._search.breeding import Rules

_SIGNS = {ast.Add: nodes.ADD, ast.Sub: nodes.SUB, ast.Mult: nodes.MUL, ast.Div: nodes.QUOTIENT}
_POWERS = {2: nodes.SQUARE, 3: nodes.CUBE, 0.5: nodes.SQRT}
_QUOTED_NAME = re.compile(r"`((?:[^`]|``)+)`")


def check_formulas(formulas: Any, population_size: int) -> None:
    """Raise ValueError unless `initial_formulas` is a list that a population can hold."""
    if formulas is None:
        return
    if not isinstance(formulas, list | tuple) or not all(
        isinstance(each, str | Formula) or is_deap(each, "gp", "PrimitiveTree") for each in formulas
    ):
        raise ValueError(
            "initial_formulas must be a list of texts, Formula objects or DEAP trees; got "
            f"{formulas!r}."
        )
    if len(formulas) > population_size:
        raise ValueError(
            f"initial_formulas has {len(formulas)} formulas, but population_size is "
            f"{population_size}."
        )


def read_formulas(formulas: Sequence[Any], vocabulary: Vocabulary, rules: Rules) -> Programs:
    """Turn the formulas into programs over this fit's columns."""
    programs = []
    for place, formula in enumerate(formulas):
        try:
            programs.append(_read(formula, vocabulary, rules))
        except (ValueError, SyntaxError, RecursionError, OverflowError) as error:
            raise ValueError(f"initial_formulas[{place}] cannot be used: {error}.") from error
    return pad(programs, rules.max_size)


def _read(formula: Any, vocabulary: Vocabulary, rules: Rules) -> list[int]:
    if isinstance(formula, str | Formula):
        program = _Parser(str(formula), vocabulary).tree().nodes()
    else:
        program = vocabulary.from_deap(formula)
    if len(program) > rules.max_size:
        raise ValueError(f"it has {len(program)} nodes, but max_size is {rules.max_size}")
    own = [primitive.node for primitive in vocabulary.primitives]
    check_programs(pad([program]), len(vocabulary.leaves), own)
    if (depth := Tree.of(pad([program])[0]).depth()) > rules.max_depth:
        raise ValueError(f"it has depth {depth}, but max_depth is {rules.max_depth}")
    return program


class _Parser:
    """Reads the notation in which formulas print."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._names: dict[str, str] = {}
        self._text = _QUOTED_NAME.sub(self._stand_in, text.strip())

    def tree(self) -> Tree:
        return self._read(ast.parse(self._text, mode="eval").body)

    def _stand_in(self, quoted: re.Match[str]) -> str:
        name = f"__quoted_{len(self._names)}"
        self._names[name] = quoted[1].replace("``", "`")
        return name

    def _read(self, part: ast.expr) -> Tree:
        match part:
            case ast.Constant(int(value) | float(value)):
                return self._vocabulary.leaf(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
                return self._vocabulary.leaf(-value)
            case ast.UnaryOp(ast.USub(), operand):
                return call(nodes.NEG, self._read(operand))
            case ast.Name(name):
                return self._vocabulary.leaf(self._names.get(name, name))
            case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(level)]):
                return self._vocabulary.leaf(f"({self._names.get(name, name)} == {level!r})")
            case ast.BinOp(left, sign, right) if type(sign) in (*_SIGNS, ast.Pow):
                return self._binary(left, sign, right)
            case ast.Call(ast.Name(name), [_, *_] as arguments, []):
                return self._call(name, arguments)
        raise ValueError(f"{ast.unparse(part)!r} is not arithmetic on columns")

    def _binary(self, left: ast.expr, sign: ast.operator, right: ast.expr) -> Tree:
        if isinstance(sign, ast.Pow):
            exponent = right.value if isinstance(right, ast.Constant) else None
            if isinstance(exponent, int | float) and exponent in _POWERS:
                return call(_POWERS[exponent], self._read(left))
        return call(_SIGNS.get(type(sign), nodes.POWER), self._read(left), self._read(right))

    def _call(self, name: str, arguments: list[ast.expr]) -> Tree:
        if any(name == primitive.name for primitive in self._vocabulary.primitives):
            pass
        elif name == "missing" and isinstance(column := arguments[0], ast.Name):
            return self._vocabulary.leaf(f"missing({self._names.get(column.id, column.id)})")
        elif name in (
            "fill",
            "nonzero",
            "days",
        ):  # The terminals and the operators do these anyway.
            return self._read(arguments[0])
        elif name == "seconds":
            return call(nodes.MUL, Tree.constant(SECONDS_IN_A_DAY), self._read(arguments[0]))
        elif name == "log":
            name = "ln"
        return call(self._vocabulary.operator(name, len(arguments)), *map(self._read, arguments))
