import numpy as np
import pytest

from cascade_core import Column
from gp_features._deap.seeds import read_formulas
from gp_features._deap.vocabulary import Vocabulary
from gp_features._formulas.expression import express
from gp_features._formulas.text import to_text
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.guards import spell_out_guards
from gp_features._programs.nodes import pad
from gp_features._programs.operators import OPERATORS
from gp_features._programs.simplifying import spellings
from gp_features._programs.terminals import fit_terminals
from gp_features._programs.trees import Tree
from gp_features._search.breeding import Rules
from gp_features._search.climbing.members import Member
from gp_features._search.climbing.refitting import refits

CELLS = {
    "a": [1, 2, 3, 4],
    "b": [2, 3, 5, 7],
    "c (kg)": [1, 1, 2, 9],
    "signed": [-1, 0, 1, 2],
    "gaps": [np.nan, 10.1234, 20.5678, 40],
}
MATRIX, ROWS = np.array([*CELLS.values(), [0, 1, 1, 0]]).T, np.arange(4)
COLUMNS = [Column(name, "number", place) for place, name in enumerate(CELLS)]
COLUMNS.append(Column("colour", "category", 5, ("blue", "red")))
TERMINALS = fit_terminals(MATRIX, ROWS, COLUMNS, "none")
VOCABULARY = Vocabulary(("add",), TERMINALS, COLUMNS)


def read(text):
    rules = Rules(np.ones(1), TERMINALS.starts(), 9, 25, 3, 0.5, 0.2)
    return Tree.of(read_formulas([text], VOCABULARY, rules)[0])


def write(tree):
    return to_text(express(tree, VOCABULARY.leaves, {}))


@pytest.mark.parametrize(
    "text",
    [
        "a - (b - a)",
        "a / (b * `c (kg)`)",
        "(a + b)**2 * a**0.75",
        "(-a)**3 + exp(-a / b)",
        "-(a * b)",
        "log(a) * min(a, 2.5)",
        "(colour == 'red') * fill(gaps, 21) + missing(gaps)",
    ],
)
def test_a_formula_prints_as_it_was_written(text):
    assert write(read(text)) == text


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("a / b / b", "a / b**2"),
        ("2 * b / sqrt(a) + 1", "a / b**2"),
        ("a / (b / (a * `c (kg)`))", "`c (kg)` * a**2 / b"),
        ("log(3 * a - (b + a) + 7)", "2 * a - b"),
        ("(a + b) * a / (b + a) - b", "a - b"),
        ("0.5 * a + -0.5 * b", "a - b"),
        ("a * (a - b) / b", "a * (b - a) / b"),
        ("(a - b)**2 / a**2", "abs(a - b) / a"),
    ],
)
def test_a_plain_spelling_is_offered(text, plain):
    assert plain in map(write, spellings(read(text)))


def test_a_logarithmic_sum_is_refitted_as_a_product_of_powers():
    matrix = np.random.default_rng(0).lognormal(size=(500, 6))
    evaluate = Evaluator(matrix, np.arange(500), TERMINALS)
    member = Member(pad([read("log(a) + 0.3 * log(b)").nodes()])[0], 0, 0)
    rules = Rules(np.array(list(OPERATORS.values())), TERMINALS.starts(), 5, 25, 3, 0.5, 0.2)
    assert "a * b**0.3" in [write(Tree.of(program)) for program in refits(member, evaluate, rules)]


@pytest.mark.parametrize(
    ("text", "guarded"),
    [
        ("sqrt(a) / log(b)", "sqrt(a) / log(b)"),
        ("abs(a) / signed", "a / nonzero(signed)"),
        ("ratio(a, b)", "a / b"),
        ("a + -2 * b - -1", "a - 2 * b + 1"),
        ("sqrt(signed) + signed**1.5", "sqrt(abs(signed)) + abs(signed)**1.5"),
        ("log(signed)", "log(abs(signed) + 1e-06)"),
        ("log(signed - 0.5)", "log(abs(signed - 0.5))"),
        ("signed**4", "signed**4"),
    ],
)
def test_guards_are_spelt_out_where_the_rows_need_them(text, guarded):
    evaluate = Evaluator(MATRIX, ROWS, TERMINALS)
    tree = spell_out_guards(read(text), lambda part: evaluate(pad([part.nodes()]))[0])
    assert write(tree) == guarded
