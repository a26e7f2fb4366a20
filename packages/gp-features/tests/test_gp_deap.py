import operator
import pickle
import random
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sympy
from deap import base, gp, tools
from sklearn.base import clone

from gp_features import GPFeatureConstructor

X = pd.DataFrame(np.random.default_rng(0).uniform(-3, 3, (300, 4)), columns=[*"abcd"])
y = np.hypot(X.a, X.b) > 2
BOTH = pytest.mark.parametrize("search", ["climbing", "published"])


def primitives(*functions):
    pset = gp.PrimitiveSet("main", 4)
    for function, arity in functions or ((np.hypot, 2), (operator.add, 2), (np.tanh, 1)):
        pset.addPrimitive(function, arity)
    return pset


def toolbox_for(pset, stages=("select", "mate", "mutate")):
    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genFull, min_=0, max_=2)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.expr, pset=pset)
    for stage in {"select", "mate", "mutate"} - set(stages):
        toolbox.unregister(stage)
    return toolbox


def small(**parameters):
    defaults = {"n_generations": 3, "n_features_per_class": 3, "random_state": 0}
    return GPFeatureConstructor(**defaults | parameters)


def best(model):
    return max(model.formulas_, key=lambda formula: formula.importance)


@BOTH
def test_a_primitive_set_gives_the_operators_and_compiles_the_trees(search):
    pset = primitives()
    model = clone(small(operators=pset, search=search, population_size=200)).fit(X, y)
    assert best(model).text in ("hypot(a, b)", "hypot(b, a)")
    model = pickle.loads(pickle.dumps(model))
    for formula, column in zip(model.formulas_, model.transform(X).T, strict=True):
        np.testing.assert_allclose(gp.compile(formula.to_deap(), pset)(*X.T.to_numpy()), column)
    exact = sympy.lambdify(sympy.symbols("a b"), best(model).to_sympy())
    np.testing.assert_allclose(exact(X.a, X.b), np.hypot(X.a, X.b))


def test_a_primitive_may_take_three_columns_and_give_gaps():
    def choose(a, b, c):
        return np.where(a > 0, b, np.log(c))

    model = small(operators=primitives((choose, 3)), n_generations=6)
    features = model.fit_transform(X, choose(X.a, X.b, X.c.abs()) > 0.5)
    assert best(model).text.startswith("choose(a, b, ")
    assert np.isfinite(features).all()


def test_the_constants_of_a_set_are_leaves():
    pset = primitives((np.hypot, 2), (operator.sub, 2))
    pset.addTerminal(np.pi, name="pi")
    model = small(operators=pset, search="published", population_size=200, n_generations=1)
    assert any(
        "3.142" in f.text for f in model.set_params(n_features_per_class=99).fit(X, y).formulas_
    )


def test_a_narrow_set_with_ephemeral_constants_serves_a_roulette_toolbox():
    pset = gp.PrimitiveSet("main", 2)
    pset.renameArguments(ARG0="first")
    pset.addPrimitive(np.hypot, 2)
    pset.addEphemeralConstant("shift", partial(random.uniform, 5, 6))
    toolbox, state = toolbox_for(pset), random.getstate()
    toolbox.register("select", tools.selRoulette)
    model = small(operators=pset, toolbox=toolbox, search="published", n_features_per_class=30)
    first, second = (clone(model).fit(X, y).formulas_ for _ in range(2))
    assert list(map(str, first)) == list(map(str, second))
    assert any(re.search(r"[( ]5\.\d", formula.text) for formula in first)
    assert random.getstate() == state


@BOTH
def test_any_tree_compiles_to_its_column(search):
    messy = X.assign(b=X.b.where(X.c < 2), c=np.where(X.c > 0, "it's", "no"))
    words = np.random.default_rng(0).choice([f"word{n}" for n in range(30)], (len(X), 8))
    messy.insert(0, "note", list(map(" ".join, words)))
    messy = messy.rename(columns={"a": "a (kg)", "d": "min"})
    model = small(search=search, scaling="minmax", n_features_per_class=10).fit(
        messy, y ^ (X.c > 0)
    )
    for formula, column in zip(model.formulas_, model.transform(messy).T, strict=True):
        assert isinstance(formula.to_deap(), gp.PrimitiveTree)
        function = gp.compile(formula.to_deap(), model.primitive_set_)
        np.testing.assert_allclose(function(*(messy[name] for name in messy)), column, atol=1e-12)


@BOTH
@pytest.mark.parametrize("stages", [["select"], ["mate"], ["mutate"], ["select", "mate", "mutate"]])
def test_a_toolbox_is_used_reproducibly_and_leaves_the_global_state_alone(search, stages):
    pset, calls = primitives(), []
    toolbox = toolbox_for(pset, stages)
    for stage in stages:
        toolbox.decorate(stage, lambda f, s=stage: lambda *a, **k: calls.append(s) or f(*a, **k))
    model, state = small(search=search, operators=pset, toolbox=toolbox), random.getstate()
    features = model.fit_transform(X, y)
    assert set(calls) == set(stages)
    assert random.getstate() == state
    np.testing.assert_array_equal(model.set_params(n_jobs=2).fit_transform(X, y), features)


@BOTH
def test_what_a_toolbox_breeds_joins_the_population(search):
    pset, toolbox = primitives((np.multiply, 2)), base.Toolbox()
    law = "multiply(multiply(ARG0, ARG1), multiply(ARG2, ARG3))"
    toolbox.register("mutate", lambda _: (gp.PrimitiveTree.from_string(law, pset),))
    model = small(search=search, operators=pset, toolbox=toolbox, n_generations=2)
    assert sorted(filter(str.isalpha, best(model.fit(X, X.prod(axis=1) > 0)).text)) == [*"abcd"]


@BOTH
def test_the_first_generation_can_be_seeded(search):
    value = X.a * X.b + np.exp(X.c / 2) * X.d
    model = small(search=search, n_generations=1, initial_formulas=["a * b + d * exp(c / 2)"])
    found = best(model.fit(X, value > 1))
    np.testing.assert_allclose(model.transform(X)[:, model.formulas_.index(found)], value)
    for seed in (found, found.to_deap()):
        assert best(model.set_params(initial_formulas=[seed]).fit(X, value > 1)).text == found.text


def test_the_logbook_has_each_generation_that_ran():
    model = small(n_generations=20).fit(X, y)
    assert isinstance(model.logbook_, tools.Logbook)
    assert len(model.logbook_) == model.features_.lifetimes.sum() < 40
    assert model.logbook_[-1]["max"] == model.features_.fitness_log[1, -1, 0]
    assert model.logbook_.select("gen")[:2] == [0, 1]


def test_a_default_fit_does_not_import_deap():
    code = (
        "import sys, numpy as np; from gp_features import GPFeatureConstructor as GP\n"
        "X = np.random.rand(99, 2); GP().fit(X, X[:, 0] > X[:, 1]).formulas_\n"
        "sys.exit('deap' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"operators": primitives((max, 2))}, "'max' of operators must take whole columns"),
        ({"operators": gp.PrimitiveSet("empty", 1)}, "operators needs 1 to"),
        ({"toolbox": base.Toolbox()}, "toolbox has none of"),
        ({"toolbox": toolbox_for(primitives())}, "pass its PrimitiveSet as operators"),
        ({"initial_formulas": ["a + e"]}, r"initial_formulas\[0\].*'e' is neither"),
        ({"initial_formulas": ["a", "a +"]}, r"initial_formulas\[1\].*syntax"),
        ({"initial_formulas": ["a.sum()"]}, "not arithmetic"),
        ({"initial_formulas": ["a + b + c"], "max_size": 3}, "max_size is 3"),
        ({"initial_formulas": ["a"] * 51}, "population_size is 50"),
    ],
)
def test_a_bad_extension_is_refused_with_its_cause(parameters, message):
    with pytest.raises(ValueError, match=message):
        small(**parameters).fit(X, y)
