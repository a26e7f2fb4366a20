import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from cascade_core import BinnedForestClassifier, BinnedForestRegressor

DIGITS = load_digits(return_X_y=True)
FRIEDMAN = make_friedman1(1200, noise=1, random_state=0)


@pytest.mark.parametrize(
    ("ours", "theirs", "data"),
    [
        (BinnedForestClassifier(), RandomForestClassifier(), DIGITS),
        (BinnedForestClassifier(kind="extra"), ExtraTreesClassifier(), DIGITS),
        (BinnedForestRegressor(), RandomForestRegressor(), FRIEDMAN),
        (BinnedForestRegressor(kind="extra"), ExtraTreesRegressor(), FRIEDMAN),
    ],
)
def test_it_is_as_accurate_as_scikit_learns(ours, theirs, data):
    X, y = data
    scores = [
        model.set_params(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for model in (ours, theirs)
    ]
    assert scores[0] > scores[1] - 0.015


@pytest.mark.parametrize(
    ("forest", "data"), [(BinnedForestClassifier, DIGITS), (BinnedForestRegressor, FRIEDMAN)]
)
def test_the_out_of_bag_score_foretells_the_test_score(forest, data):
    X, y = data
    model = forest(kind="extra", oob_score=True, random_state=0).fit(X[::2], y[::2])
    assert model.oob_score_ == pytest.approx(model.score(X[1::2], y[1::2]), abs=0.04)


@pytest.mark.parametrize("kind", ["random", "extra"])
def test_trees_learn_from_missingness(kind):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 4)), rng.random(1000) < 0.3
    X[y, 2] = np.nan
    model = BinnedForestClassifier(kind=kind, random_state=0).fit(X[:500], y[:500])
    assert model.score(X[500:], y[500:]) > 0.99


def test_a_rare_class_in_the_tail_is_found():
    x = np.sort(np.random.default_rng(0).uniform(size=50_000))[:, None]
    y = np.arange(len(x)) >= len(x) - 4
    model = BinnedForestClassifier(n_estimators=10, random_state=0).fit(x, y)
    np.testing.assert_array_equal(model.predict(x), y)


def test_a_row_of_no_weight_teaches_nothing():
    X, y = DIGITS
    model = BinnedForestClassifier(n_estimators=10).fit(X, y, sample_weight=y != 3)
    assert not model.predict_proba(X)[:, 3].any()


def test_class_weights_multiply_the_shares():
    X, y = np.zeros((4, 1)), list("aaab")
    for class_weight, expected in [("balanced", [0.5, 0.5]), ({"b": 9}, [0.25, 0.75])]:
        model = BinnedForestClassifier(kind="extra", class_weight=class_weight).fit(X, y)
        np.testing.assert_allclose(model.predict_proba(X[:1]), [expected])


def test_sparse_input_gives_the_dense_model():
    X, y = DIGITS
    model = BinnedForestClassifier(n_estimators=10, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    X = sparse.csr_array(X)
    np.testing.assert_array_equal(model.fit(X, y).predict_proba(X), expected)


def test_a_target_with_a_large_offset_keeps_its_precision():
    x = np.arange(50.0)[:, None]
    y = np.c_[1.7e9 + x, 1e-9 * x]
    prediction = BinnedForestRegressor(kind="extra", n_estimators=3).fit(x, y).predict(x)
    np.testing.assert_allclose((prediction - y) * [1, 1e9], 0, atol=1e-4)
