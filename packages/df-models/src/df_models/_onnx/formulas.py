"""Evolved formulas, with the guards that their interpreter has."""

from collections.abc import Callable
from functools import cache

import numpy as np

from df_models._onnx.graph import Value, join
from gp_features.toolkit import (
    BUILT_IN,
    EPSILON,
    FIRST_TERMINAL,
    IS_LEVEL,
    IS_MISSING,
    LIMIT,
    ConstructedFeatures,
    Tree,
    constant_value,
)

OPERATORS: dict[str, Callable[..., Value]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / (b * b + 1).apply("Sqrt"),
    "ratio": lambda a, b: a / b.unless(~(abs(b) > EPSILON), EPSILON),
    "quotient": lambda a, b: a / b.unless(b.equals(0), EPSILON),
    "min": lambda a, b: a.apply("Min", b),
    "max": lambda a, b: a.apply("Max", b),
    "power": lambda a, b: abs(a).apply("Pow", b),
    "sqrt": lambda a: abs(a).apply("Sqrt"),
    "neg": lambda a: a.apply("Neg"),
    "log": lambda a: _cell_by_cell("Log", abs(a) + EPSILON),
    "ln": lambda a: _cell_by_cell("Log", abs(a).unless(a.equals(0), EPSILON)),
    "abs": abs,
    "exp": lambda a: _cell_by_cell("Exp", a),
    "square": lambda a: a * a,
    "cube": lambda a: a * a * a,
    "sin": lambda a: _cell_by_cell("Sin", a),
    "cos": lambda a: _cell_by_cell("Cos", a),
}
_NAMES = {primitive.node: primitive.name for primitive in BUILT_IN}


def formula_columns(features: ConstructedFeatures, values: Value) -> Value:
    """Return the formulas' values: (rows, formulas). What several share is computed once."""
    # A constant is a whole column too: for a single exponent, runtimes round a power otherwise.
    shape = join([values.n_rows(), values.graph.constant([1], np.int64)], axis=0)

    @cache
    def column(tree: Tree) -> Value:
        if tree.node >= FIRST_TERMINAL:
            return _terminal(features, tree.node - FIRST_TERMINAL, values)
        if not tree.arguments:
            return values.like(constant_value(tree.node)).apply("Expand", shape)
        if tree.node not in _NAMES:
            name = next(own.name for own in features.primitives if own.node == tree.node)
            raise ValueError(
                f"Cannot export this model: a formula calls your own function {name!r}."
            )
        return _clip(OPERATORS[_NAMES[tree.node]](*map(column, tree.arguments)))

    return join([column(Tree.of(program)) for program in features.programs])


def _terminal(features: ConstructedFeatures, index: int, values: Value) -> Value:
    column, kind, reference, offset, scale = (field[index] for field in features.terminals)
    cells = values.take([features.inputs[column]], axis=1)
    if kind == IS_MISSING:
        return cells.is_nan().cast(np.float64)
    if kind == IS_LEVEL:
        return cells.equals(reference).cast(np.float64)
    return _clip((cells.unless(cells.is_nan(), reference) - offset) / scale)


def _cell_by_cell(operator: str, column: Value) -> Value:
    """Apply a function to one cell at a time, for which ONNX Runtime calls the C library.

    On whole columns its last digit often differs from Python's. That digit can decide a row's
    bin: ln(2) + ln(3) and ln(6) may have an edge between them.
    """
    body = column.graph.inner()
    body.output(body.input(np.float64, [1]).apply(operator), [1])
    return column.apply("Scan", body=body.proto, num_scan_inputs=1)


def _clip(values: Value) -> Value:
    return values.apply("Clip", -LIMIT, LIMIT)
