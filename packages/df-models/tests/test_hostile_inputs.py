"""Ordinary data that other deep forests crash on: the right result, or an error with its cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.base import clone

from cascade_core import BinnedForestClassifier
from df_models import (
    DBCForestClassifier,
    GCForestClassifier,
    GCForestCSClassifier,
    GCForestRegressor,
    MDGPForestClassifier,
    load,
    save,
)

QUICK = {"n_estimators": 12, "random_state": 0}
QUICK_GP = {**QUICK, "n_generations": 3, "population_size": 12}
MODELS = {
    "mdgp": MDGPForestClassifier(**QUICK_GP),
    "mdgp published": MDGPForestClassifier.as_published(**QUICK_GP, construct_first_layer=True),
    "dbc": DBCForestClassifier(**QUICK),
    "gcforestcs published": GCForestCSClassifier.as_published(**QUICK),
    "forest": BinnedForestClassifier(**QUICK),
}
RNG = np.random.default_rng(0)
y = np.arange(90) % 3
X = RNG.integers(0, 4, (90, 4)) + 10 * y[:, None]


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def probabilities(model, X):
    proba = model.predict_proba(X)
    assert proba.shape[1] == len(model.classes_)
    assert proba.min() >= 0
    np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-12)
    return proba


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-1, 3, 10])[y],
        np.array([2**62, 2**62 + 1, -5])[y],
        y == 1,
        y.astype(float),
        pd.array(y - 1, dtype="Int64"),
        pd.Series(y == 1, dtype="boolean"),
        pd.Series(np.array(["007", "NA", ""])[y], dtype="category"),
        pl.Series(np.array(["x", "y", "z"])[y]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_come_back_as_they_were(model, labels):
    predicted, expected = model.fit(X, labels).predict(X).tolist(), np.asarray(labels).tolist()
    assert predicted == expected
    assert type(predicted[0]) is type(expected[0])


def test_classes_of_one_and_two_rows(model):
    labels, inputs = np.r_[y, 3, 4, 4], np.r_[X, [[60] * 4, [90] * 4, [91] * 4]]
    assert probabilities(model.fit(inputs, labels), inputs).shape == (93, 5)
    np.testing.assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("n_rows", [1, 2, 5])
def test_very_few_rows(model, n_rows):
    assert set(model.fit(X[:n_rows], y[:n_rows]).predict(X)) <= set(y[:n_rows])
    probabilities(model, X)


def test_a_single_class(model):
    assert set(model.fit(X, ["only"] * 90).predict(X)) == {"only"}


@pytest.mark.parametrize("name", ["mdgp", "dbc", "forest"])
def test_more_than_255_classes(name):
    labels = np.arange(1200) // 4
    inputs = labels[:, None] // [1, 20] % 20 + RNG.uniform(0, 0.1, (1200, 2))
    assert clone(MODELS[name]).fit(inputs, labels).score(inputs, labels) > 0.97


@pytest.mark.parametrize("cell", [7.0, np.nan])
def test_columns_that_say_nothing_give_the_prior(model, cell):
    labels = np.arange(200) % 4 == 0
    model.fit(np.full((200, 3), cell), labels)
    np.testing.assert_allclose(probabilities(model, X[:, :3]), [[0.75, 0.25]] * 90, atol=0.03)
    assert not model.feature_importances_.any()


@pytest.mark.parametrize(
    "inputs",
    [X[:, :1], np.c_[X, np.full(90, np.nan)], (X - 12) * 1e307, X * 1e-310, 1.7e9 + X / 1000],
    ids=["one column", "an empty column", "huge", "tiny", "timestamps"],
)
def test_extreme_columns(model, inputs):
    np.testing.assert_array_equal(model.fit(inputs, y).predict(inputs), y)
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_rows_far_outside_the_training_range(model):
    noisy = RNG.normal(size=(200, 2)) / 1e6
    model.fit(noisy, noisy[:, 0] > noisy[:, 1])
    probabilities(model, [[1e308, -1e308], [0, 0], [np.nan, 1e308]])


def read_only(array):
    array = array.astype(float)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "form",
    [
        np.uint8,
        np.float32,
        np.asfortranarray,
        lambda X: X.repeat(2, axis=1)[:, ::2],
        read_only,
        np.ndarray.tolist,
        sparse.csc_matrix,
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_the_form_of_the_numbers_changes_nothing(model, form):
    labels = RNG.permutation(y)
    expected = clone(model).fit(X.astype(float), labels).predict_proba(X)
    np.testing.assert_array_equal(model.fit(form(X), labels).predict_proba(form(X)), expected)


def test_read_only_labels_and_weights_and_boolean_columns(model):
    model.fit(X > 15, read_only(y == 2), sample_weight=read_only(1 + y))
    np.testing.assert_array_equal(model.predict(X > 15), y == 2)


@pytest.mark.parametrize("weights", [y != 1, np.where(y == 1, 1e-300, 1e300), np.arange(90) == 0])
def test_extreme_weights(model, weights):
    assert model.fit(X, y, sample_weight=weights).predict(X[:1]) == [0]
    assert probabilities(model, X)[:, 1].max() < 1e-9


def test_two_trees(model):
    assert model.set_params(n_estimators=2).fit(X, y).score(X, y) > 0.9


def test_a_second_fit_equals_a_fresh_one(model):
    model.fit(pd.DataFrame(X[:, :2], columns=["a", "b"]), y.astype(str))
    fresh = clone(model).fit(X, y > 0)
    np.testing.assert_array_equal(model.fit(X, y > 0).predict_proba(X), fresh.predict_proba(X))
    assert vars(model).keys() == vars(fresh).keys()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.where(X == 3, np.inf, X), y), "'x0' contains infinity"),
        ((X, y + 0.5), "regression target"),
        ((X, np.arange(90) * 1000), "regression target"),
        ((np.zeros((3000, 1)), np.arange(3000)), "limit is 2000"),
        ((X, np.r_[np.nan, y[1:]]), "1 missing labels"),
        ((X, pd.array([None, *y[1:]], dtype="Int64")), "1 missing labels"),
        ((X, [np.nan, *y[1:].astype(str)]), "1 missing labels"),
        ((X, pd.array([None, *y[1:].astype(str)], dtype="string")), "1 missing labels"),
        ((X, np.array(["a", *y[1:].tolist()], object)), "all text or all numbers"),
        ((X, y[1:]), "90 rows"),
        ((X[:0], y[:0]), "0 sample"),
        ((X, y, -y), "sample_weight must not be negative"),
    ],
)
def test_bad_input_is_refused_by_its_cause(model, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(*arguments)


EVERY_PARAMETER = [
    pytest.param(kind, name, id=f"{kind.__name__}-{name}")
    for kind in (MDGPForestClassifier, DBCForestClassifier, GCForestClassifier, GCForestRegressor)
    for name in kind().get_params()
]


@pytest.mark.parametrize(("kind", "name"), EVERY_PARAMETER)
@pytest.mark.parametrize("value", ["nonsense", -2.5])
def test_a_bad_parameter_is_refused_by_name_before_any_tree(monkeypatch, kind, name, value):
    monkeypatch.setattr("cascade_core._cascade.layer.grow_forests", None)
    with pytest.raises(ValueError, match=name):
        kind(**{name: value}).fit(X, y)


@pytest.mark.parametrize(
    "change",
    [
        {"max_depth": 2},
        {"min_samples_split": 20},
        {"min_samples_leaf": 0.1},
        {"max_features": None},
        {"population_size": 9},
        {"n_generations": 5},
        {"n_features_per_class": 2},
        {"crossover_rate": 1},
        {"mutation_rate": 1},
        {"operators": ["add"]},
        {"scaling": "minmax"},
        {"max_gp_rows": 30},
        {"max_gp_features": 2},
        {"hardness_threshold": 0.4},
        {"keep_original": False},
        {"ridge_scores": False},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_parameter_set_after_a_fit_takes_effect(change):
    inputs = np.random.default_rng(1).normal(size=(150, 4))
    model = clone(MODELS["mdgp"]).set_params(scoring="neg_log_loss")
    model.set_params(search="published")  # Climbing would find the sum under any of the settings.
    fits = [
        model.set_params(**c).fit(inputs, inputs.sum(axis=1) > 1).history_ for c in ({}, change)
    ]
    assert fits[0][1].score != fits[1][1].score


CELLS = st.one_of(st.integers(-2, 2), st.floats(allow_infinity=False))


@pytest.mark.parametrize("name", ["mdgp", "mdgp published", "dbc"])
@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(data=st.data())
def test_any_table_gives_probabilities_whatever_the_batch_or_the_file(tmp_path_factory, name, data):
    inputs = data.draw(
        arrays(float, st.tuples(st.integers(2, 40), st.integers(1, 4)), elements=CELLS)
    )
    labels = data.draw(arrays(int, len(inputs), elements=st.integers(0, 3)))
    model = clone(MODELS[name]).fit(inputs, labels)
    new = np.r_[inputs, inputs[::-1] / 3]
    proba = probabilities(model, new)
    np.testing.assert_array_equal([model.predict_proba([row])[0] for row in new[::5]], proba[::5])
    path = tmp_path_factory.getbasetemp() / "any.dforest"
    save(model, path)
    np.testing.assert_array_equal(load(path).predict_proba(new), proba)
