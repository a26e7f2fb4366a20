"""Held-out scores must foretell new rows: folds, groups and repeated rows."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier

from cascade_core import CascadeClassifier, CascadeRegressor
from cascade_core._cascade.hashing import hash_rows
from cascade_core._data.folds import deal_folds


def cascade(**parameters):
    """Without the guard and the larger leaves that would hide a leak on random labels."""
    exposed = {"require_signal": False, "noisy_leaf_size": 1}
    return CascadeClassifier(n_estimators=30, random_state=0, **exposed, **parameters)


def patients(n_patients=100, n_visits=5):
    """Each patient's rows are alike and share a label that nothing else foretells."""
    rng = np.random.default_rng(0)
    groups = np.arange(n_patients).repeat(n_visits)
    X = rng.normal(size=(n_patients, 4))[groups] + rng.normal(0, 0.01, (len(groups), 4))
    return X, rng.integers(2, size=n_patients)[groups], np.char.add("p", groups.astype(str))


def binary_noise(n_columns):
    rng = np.random.default_rng(0)
    return rng.integers(2, size=(1500, n_columns)), rng.integers(2, size=1500)


@pytest.mark.parametrize(
    "parameters",
    [{}, {"cv": 3}, {"cv": GroupKFold(4)}, {"learners": ["extra", KNeighborsClassifier(1)]}],
    ids=["bag", "folds", "splitter", "foreign learner"],
)
def test_one_patients_rows_cannot_leak(parameters):
    X, y, groups = patients()
    assert cascade(**parameters).fit(X, y, groups=groups).held_out_score_ < 0.68


def test_blank_text_may_name_a_group():
    X, y, groups = patients()
    assert cascade().fit(X, y, groups=np.where(groups == "p0", "", groups)).held_out_score_ < 0.68


def test_without_groups_they_do():
    X, y, _ = patients()
    assert cascade().fit(X, y).held_out_score_ > 0.95


@pytest.mark.parametrize("n_columns", [6, 10])
@pytest.mark.parametrize("groups", [None, np.arange(1500) // 2], ids=["alone", "in groups"])
@pytest.mark.parametrize("cv", [None, 5], ids=["bag", "fold"])
def test_repeated_rows_with_random_labels_fool_no_layer(n_columns, groups, cv):
    model = cascade(cv=cv).fit(*binary_noise(n_columns), groups=groups)
    assert max(record.score for record in model.history_) < 0.56


def test_held_out_one_by_one_they_do():
    assert cascade(group_repeats=False).fit(*binary_noise(6)).held_out_score_ > 0.8


@pytest.mark.parametrize("model", [cascade(), CascadeRegressor(n_estimators=30, random_state=0)])
def test_repeated_rows_that_agree_are_remembered(model):
    X, _ = binary_noise(7)
    parity = X.sum(axis=1) % 2
    model.fit(X[:1000], parity[:1000])
    assert model.score(X[1000:], parity[1000:]) > 0.97
    assert model.held_out_score_ > 0.97


def test_on_noise_a_later_layers_gain_is_not_believed():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 3)), rng.integers(2, size=400)
    model = cascade().set_params(require_signal=True).fit(X, y)
    assert max(record.score for record in model.history_) > model.held_out_score_
    assert model.n_layers_ == 1


def test_row_hashes_are_those_that_saved_models_hold():
    factors = [0x5692161D100B05E5, 0x910A2DEC89025CC1]  # SplitMix64 of seed 1, from position 0.
    expected = (3 * factors[0] + 200 * factors[1]) % 2**64
    assert hash_rows(np.array([[3], [200]], np.uint8)).tolist() == [expected]


def test_folds_are_stratified_however_small_a_class_is():
    labels = np.repeat([0, 1, 2], [50, 10, 2])
    folds = deal_folds(np.arange(62), labels, 5, np.random.default_rng(0))
    assert np.bincount(folds[labels == 1]).tolist() == [2] * 5
    assert len(set(folds[labels == 2])) == 2


def test_out_of_fold_a_forest_has_the_trees_of_every_fold():
    X, y, _ = patients()
    assert cascade(cv=KFold(4), max_layers=1).fit(X, y).history_[0].trees == 4 * 4 * 30


@pytest.mark.parametrize(
    ("cv", "groups", "cause"),
    [
        (TimeSeriesSplit(), None, "hold out every row exactly once"),
        (None, [1] * 500, "one group only"),
        (None, [1, 2], "groups has shape"),
        (None, [None, "a"] * 250, "groups has missing"),
    ],
)
def test_a_plan_that_cannot_hold_rows_out_is_refused(cv, groups, cause):
    X, y, _ = patients()
    with pytest.raises(ValueError, match=cause):
        cascade(cv=cv).fit(X, y, groups=groups)
