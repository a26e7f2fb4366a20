import dataclasses
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
import sympy

from cascade_core import Column
from gp_features import GPFeatureConstructor
from gp_features._formulas.expression import Call, Leaf
from gp_features._formulas.folded_text import to_folded_text
from gp_features._formulas.symbolic import Level, to_sympy
from gp_features._programs.nodes import ADD, DIV, MUL, SQRT, SUB
from gp_features._programs.operators import OPERATORS
from gp_features._programs.terminals import IS_LEVEL, IS_MISSING, NUMBER, NUMBER_WITH_GAPS, Terminal


def number(name, offset=0.0, scale=1.0, kind=NUMBER):
    return Leaf(Column(name, "number", 0), Terminal(kind, 3.0, offset, scale))


A, B = number("a"), number("b")
RED = Leaf(Column("colour", "category", 0, ("blue", "red")), Terminal(IS_LEVEL, 1.0))


def messy_table(seed, n_rows=80):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "a": rng.normal(5, 2, n_rows),
            "a-b": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
            "f(x)": rng.choice(np.array(["it's", "mg/dL", "b", None]), n_rows),
            "stamp": 1.7e9 + 10 * rng.random(n_rows),
            "flag": rng.random(n_rows) < 0.5,
        }
    )


def fit(X, seed=0, **parameters):
    y = np.random.default_rng(seed).integers(2, size=len(X))
    parameters = {"search": "published", "scaling": "minmax", "n_generations": 6} | parameters
    return GPFeatureConstructor(random_state=seed, **parameters).fit(X, y)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (number("a", offset=2.0, scale=4.0), "0.25*a - 0.5"),
        (number("t", offset=1700000000.5, scale=10.0), "0.1*(t - 1700000000.5)"),
        (Call(SUB, (number("a-b"), Call(SUB, (A, B)))), "`a-b` - a + b"),
        (number("a`b"), "`a``b`"),
        (Call(ADD, (Call(MUL, (A, 0.5)), A)), "1.5*a"),
        (Call(MUL, (number("a", offset=2.0, scale=4.0), B)), "0.25*(a - 2)*b"),
        (Call(MUL, (A, A)), "a**2"),
        (Call(MUL, (number("a", scale=1e300), B)), "(a/1e+300)*b"),
        (Call(DIV, (A, B)), "a/sqrt(1 + b**2)"),
        (Call(SQRT, (number("a", scale=4.0),)), "0.5*sqrt(abs(a))"),
        (number("a", kind=NUMBER_WITH_GAPS), "fill(a, 3)"),
        (Call(ADD, (RED, number("a", kind=IS_MISSING))), "(colour == 'red') + missing(a)"),
    ],
)
def test_folded_text_is_in_the_users_names_and_units(expression, text):
    assert to_folded_text(expression) == text


@pytest.mark.parametrize("seed", [0, 1, 10603, 54599])
@pytest.mark.parametrize("scaling", ["minmax", "magnitude"])
def test_the_sympy_form_evaluates_to_the_column(seed, scaling):
    gp = fit(messy_table(seed), seed, operators=tuple(OPERATORS), scaling=scaling)
    new = messy_table(seed + 1)
    new.loc[:5, "a"] = np.nan
    new.loc[5:10, "f(x)"] = "unseen"
    symbols = [sympy.Symbol(name) for name in new]
    for formula, column in zip(gp.formulas_, gp.transform(new).T, strict=True):
        with np.errstate(all="ignore"):  # numpy works out the branches that a guard does not take.
            values = sympy.lambdify(symbols, formula.to_sympy(), "numpy")(*(new[c] for c in new))
        values = np.where(np.isinf(values) & (abs(column) > 1e20), column, values)  # Capped.
        np.testing.assert_allclose(values, column, rtol=1e-7, atol=1e-7, err_msg=formula.text)


def test_the_sympy_form_takes_single_values_and_pickles():
    expression = pickle.loads(pickle.dumps(to_sympy(Call(ADD, (RED, A)))))
    a, colour = sympy.symbols("a colour")
    assert expression.free_symbols == {a, colour}
    assert float(expression.subs({a: 0.5, colour: Level("red")})) == 1.5
    assert float(expression.subs({a: np.nan, colour: Level("blue")})) == 3


@pytest.mark.parametrize("seed", range(3))
def test_the_text_evaluates_to_the_column_up_to_its_rounding(seed):
    X = pd.DataFrame(np.random.default_rng(seed).uniform(1, 9, (60, 3)), columns=["a", "b", "c"])
    smooth = [name for name in OPERATORS if name not in ("sin", "cos")]
    gp = fit(X, seed, operators=smooth, scaling="magnitude", mutation_rate=0.8)
    functions = {"sqrt": np.sqrt, "log": np.log, "min": np.minimum, "max": np.maximum}
    functions["exp"] = np.exp
    functions["nonzero"] = lambda x: np.where(abs(x) > 1e-6, x, 1e-6)
    for formula, column in zip(gp.formulas_, gp.transform(X).T, strict=True):
        error = abs(eval(str(formula), functions | dict(X)) - column) / (1 + abs(column))
        assert np.median(error) < 2e-3, formula.text


def test_a_date_is_shown_in_seconds():
    X = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=30)})
    assert "(seconds(when) - 1577836800)" in fit(X).formulas_[0].text


def test_a_model_can_put_in_its_own_importance():
    formula = fit(messy_table(0)).formulas_[0]
    changed = dataclasses.replace(formula, importance=2.0)
    assert (changed.importance, changed.to_sympy()) == (2.0, formula.to_sympy())


def test_only_the_sympy_form_needs_sympy(monkeypatch):
    monkeypatch.setitem(sys.modules, "sympy", None)
    monkeypatch.delitem(sys.modules, "gp_features._formulas.symbolic")
    formula = fit(messy_table(0)).formulas_[0]
    with pytest.raises(ImportError, match="needs SymPy"):
        formula.to_sympy()
