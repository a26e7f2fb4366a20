"""Learnt weights, calibration, ridge scores, and the audition of a large table's learners."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score

from cascade_core import CascadeClassifier, CascadeRegressor


def cascade(**parameters):
    return CascadeClassifier(
        **{"n_estimators": 40, "max_layers": 2, "random_state": 0, **parameters}
    )


class Gate:
    def fit(self, confidence, correct):
        self.threshold_ = np.median(confidence)


@pytest.mark.parametrize("screen", [None, Gate()], ids=["all layers", "early exits"])
def test_probabilities_mean_what_they_say_and_are_never_zero(screen):
    X, y = make_classification(
        5000, n_informative=10, n_classes=12, n_clusters_per_class=1, class_sep=1.5, random_state=0
    )
    model = cascade(screen=screen).fit(X[:1000], y[:1000])
    proba = model.predict_proba(X[1000:])
    assert proba.max(axis=1).mean() == pytest.approx(model.score(X[1000:], y[1000:]), abs=0.035)
    assert proba.min() > 0
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def test_the_tail_of_very_rare_positives_is_ranked():
    areas = []
    for seed in range(3):  # With about 15 positives to learn from, one table's area is noisy.
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(40_000, 5))
        y = rng.random(40_000) < 0.001 * np.exp(1.5 * X[:, 0])
        risk = cascade().fit(X[:5000], y[:5000]).predict_proba(X[5000:])[:, 1]
        assert len(np.unique(risk)) > 0.9 * len(risk)
        areas.append(roc_auc_score(y[5000:], risk))
    assert np.mean(areas) > 0.78


def test_a_useless_learner_gets_no_say():
    X, y = load_digits(n_class=4, return_X_y=True)
    learners = ["extra", DummyClassifier(strategy="stratified")]
    model = cascade(learners=learners, ridge_scores=False, max_layers=1).fit(X, y)
    assert model.cascade_.layers[0].shares[0] > 0.9


def test_ridge_scores_draw_a_smooth_boundary_among_idle_columns():
    X = np.random.default_rng(0).normal(size=(4000, 16))
    y = ((X[:, :4] @ np.triu(np.ones((4, 4)))) ** 2).sum(axis=1) > 6
    plain, helped = (
        cascade(learners=["random"], ridge_scores=flag, max_layers=1)
        .fit(X[::2], y[::2])
        .score(X[1::2], y[1::2])
        for flag in (False, True)
    )
    assert helped > max(0.92, plain + 0.04)


def test_a_regressor_finds_a_few_useful_columns_among_many():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 200))
    y = 3 * abs(X[:, 0]) + 2 * (X[:, 1] > 0) * X[:, 2] + 0.3 * rng.normal(size=2000)
    model = CascadeRegressor(n_estimators=30, max_layers=1, random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.88


def test_a_large_noisy_table_gets_only_what_pays():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 6))
    y = (X[:, 0] > 1) ^ (X[:, 1] > 0.5) ^ (rng.random(12_000) < 0.15)
    thrifty, full = (cascade(large_table=rows).fit(X[::2], y[::2]) for rows in (1000, None))
    assert (len(thrifty.history_), len(full.history_)) == (1, 2)
    assert thrifty.cascade_.layers[0].n_vectors <= 2
    assert thrifty.score(X[1::2], y[1::2]) > full.score(X[1::2], y[1::2]) - 0.005
