import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from cascade_core import CascadeClassifier, CascadeRegressor

ALONE = {"ridge_scores": False, "calibrate": False, "max_layers": 1, "random_state": 0}
KINDS = pytest.mark.parametrize("kind", ["boosted", "boosted_extra"])


def booster(kind="boosted", **parameters):
    return CascadeClassifier(learners=[kind], **ALONE | parameters)


def classes(n_classes=2):
    return make_classification(
        3000, 10, n_informative=6, n_classes=n_classes, flip_y=0.05, random_state=0
    )


@KINDS
@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_it_is_as_good_as_scikit_learns_and_its_held_out_loss_is_honest(kind, n_classes):
    X, y = classes(n_classes)
    ours = booster(kind).fit(X[:1500], y[:1500])
    theirs = HistGradientBoostingClassifier(early_stopping=True, random_state=0).fit(
        X[:1500], y[:1500]
    )
    loss = log_loss(y[1500:], ours.predict_proba(X[1500:]))
    assert loss < 1.03 * log_loss(y[1500:], theirs.predict_proba(X[1500:]))
    assert log_loss(y[:1500], ours.held_out_proba_) > 0.9 * loss


@KINDS
@pytest.mark.parametrize("n_outputs", [1, 5])
def test_it_learns_one_output_or_several(kind, n_outputs):
    X, y = make_friedman1(2000, noise=0.5, random_state=0)
    y = np.c_[y, X[:, :4]][:, :n_outputs]
    model = CascadeRegressor(learners=[kind], **ALONE).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.92
    assert model.feature_importances_[:5].sum() > 0.85


def test_it_stops_at_once_on_noise():
    rng = np.random.default_rng(0)
    model = booster().fit(rng.normal(size=(1000, 5)), rng.integers(2, size=1000))
    assert model.history_[0].trees <= 8 * 5


def test_weights_and_missing_cells_are_learnt():
    X, y = np.repeat([[np.nan], [1.0]], 200, axis=0), np.tile([0, 1], 200)
    weights = np.where(np.isnan(X[:, 0]) == y, 9, 1)
    proba = booster(group_repeats=False).fit(X, y, weights).predict_proba([[np.nan], [1]])
    assert_allclose(proba[:, 1], [0.9, 0.1], atol=0.04)


def test_one_seed_gives_one_model_and_a_row_one_answer():
    X, y = classes(6)
    one, two = (booster(n_jobs=n).fit(X[:600], y[:600]) for n in (1, 2))
    proba = one.predict_proba(X)
    assert_array_equal(two.predict_proba(X), proba)
    assert_array_equal(one.predict_proba(X[2500:2503]), proba[2500:2503])  # Walked, not swept.


def test_a_spent_time_budget_ends_the_rounds():
    X, y = make_friedman1(2000, random_state=0)
    hurried, full = (CascadeRegressor(learners=["boosted"], max_time=t, **ALONE) for t in (0, None))
    assert hurried.fit(X, y).history_[0].trees < full.fit(X, y).history_[0].trees / 2
