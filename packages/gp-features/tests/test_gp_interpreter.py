import numpy as np
import pytest
from scipy import sparse

from cascade_core import Column
from cascade_core._data.table import numbered_columns
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import (
    ADD,
    FIRST_TERMINAL,
    MUL,
    SUB,
    arity,
    constant_nodes,
    constant_value,
)
from gp_features._programs.operators import BUILT_IN, OPERATORS
from gp_features._programs.terminals import fit_terminals

A, B = FIRST_TERMINAL, FIRST_TERMINAL + 1
MINUS_A_QUARTER = int(constant_nodes(-0.25))

DEFINITIONS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / np.sqrt(1 + b**2),
    "sqrt": lambda a, b: np.sqrt(abs(a)),
    "neg": lambda a, b: -a,
    "ratio": lambda a, b: a / np.where(b == 0, 1e-6, b),
    "log": lambda a, b: np.log(abs(a) + 1e-6),
    "min": np.minimum,
    "max": np.maximum,
    "quotient": lambda a, b: a / np.where(b == 0, 1e-6, b),
    "power": lambda a, b: abs(a) ** b,
    "ln": lambda a, b: np.log(abs(a)),
    "abs": lambda a, b: abs(a),
    "exp": lambda a, b: np.exp(a),
    "square": lambda a, b: a**2,
    "cube": lambda a, b: a**3,
    "sin": lambda a, b: np.sin(a),
    "cos": lambda a, b: np.cos(a),
}


def terminals_of(matrix, scaling="minmax", columns=None):
    n_rows, n_columns = matrix.shape
    return fit_terminals(matrix, np.arange(n_rows), columns or numbered_columns(n_columns), scaling)


def run(programs, matrix, scaling="minmax", columns=None):
    terminals = terminals_of(matrix, scaling, columns)
    return Evaluator(matrix, np.arange(matrix.shape[0]), terminals)(np.array(programs, np.int32))


@pytest.fixture
def matrix():
    """More rows than one block, in columns that magnitude scaling leaves as they are."""
    return np.vstack([np.random.default_rng(0).uniform(-1, 1, (600, 2)), [1, -1], [0.5, 0]])


@pytest.mark.parametrize("name", OPERATORS)
def test_each_operator_follows_its_definition(name, matrix):
    program = [OPERATORS[name], A, B][: 1 + arity(OPERATORS[name])]
    (values,) = run([program], matrix, "magnitude")
    np.testing.assert_allclose(values, DEFINITIONS[name](*matrix.T), rtol=1e-14)
    (twin,) = (primitive.function for primitive in BUILT_IN if primitive.name == name)
    np.testing.assert_allclose(values, twin(*matrix.T[: len(program) - 1]), rtol=1e-14)


@pytest.mark.parametrize("number", [0.0, 0.75, -9.80665, 6.674e-11, 3e20])
def test_a_constant_of_six_digits_is_exact(number, matrix):
    node = int(constant_nodes(number))
    assert run([[node]], matrix)[0, 0] == constant_value(node) == number


def test_programs_are_read_in_prefix_order(matrix):
    (values,) = run([[SUB, MUL, A, MINUS_A_QUARTER, ADD, B, A, 0, 0]], matrix, "magnitude")
    a, b = matrix.T
    np.testing.assert_array_equal(values, a * -0.25 - (b + a))


@pytest.mark.parametrize(
    ("scaling", "cells", "expected"),
    [
        ("minmax", [2, 4, 10], [0, 0.25, 1]),
        ("magnitude", [2, -10, 4], [0.2, -1, 0.4]),
        ("minmax", [1.7e9, 1.7e9 + 0.25, 1.7e9 + 1], [0, 0.25, 1]),
        ("minmax", [-1.5e308, 0, 1.5e308], [-1, 0, 1]),
    ],
)
def test_numbers_are_scaled(scaling, cells, expected):
    assert run([[A]], np.array(cells)[:, None], scaling).tolist() == [expected]


def test_a_gap_gets_an_indicator_and_the_median():
    values = run([[A], [B]], np.array([[0], [np.nan], [1], [4]]))
    assert values.tolist() == [[0, 1, 0, 0], [0, 0.25, 0.25, 1]]


def test_categories_become_indicators_of_their_most_frequent_levels():
    codes = np.concatenate([np.arange(100.0), [70, 70, 5]])[:, None]
    columns = [Column("c", "category", 0, tuple(map(str, range(100))))]
    assert len(terminals_of(codes, columns=columns).column) == 32
    np.testing.assert_array_equal(run([[A], [B]], codes, columns=columns), (codes == [70, 5]).T)


def test_constant_and_empty_columns_have_no_terminal():
    matrix = np.array([[1, np.nan, 0], [1, np.nan, 2]])
    assert terminals_of(matrix).column.tolist() == [2]


def test_sparse_columns_have_the_terminals_of_dense_ones():
    rng = np.random.default_rng(0)
    dense = rng.choice([-2, 1, 3, np.nan], (31, 200)) * (rng.random((31, 200)) < rng.random(200))
    dense[np.isnan(dense) & (rng.random(dense.shape) < 0.8)] = 0
    np.testing.assert_array_equal(terminals_of(sparse.csr_array(dense)), terminals_of(dense))
