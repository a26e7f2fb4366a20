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


def test_with_neither_groups_nor_the_guard_they_do():
    X, y, _ = patients()
    assert cascade(group_repeats=False).fit(X, y).held_out_score_ > 0.95


@pytest.mark.parametrize("n_columns", [6, 10])
@pytest.mark.parametrize("groups", [None, np.arange(1500) // 2], ids=["alone", "in groups"])
@pytest.mark.parametrize("cv", [None, 5], ids=["bag", "fold"])
def test_repeated_rows_with_random_labels_fool_no_layer(n_columns, groups, cv):
    model = cascade(cv=cv, max_layers=3).fit(*binary_noise(n_columns), groups=groups)
    assert max(record.score for record in model.history_) < 0.56


def test_held_out_one_by_one_they_do():
    model = cascade(group_repeats=False, learners=["random", "extra"] * 2, calibrate=False)
    assert model.fit(*binary_noise(6)).held_out_score_ > 0.8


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
    model = cascade(cv=KFold(4), max_layers=1, learners=["random", "extra"]).fit(X, y)
    assert model.history_[0].trees == 4 * 2 * 30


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


def test_groups_of_one_row_change_nothing():
    X, noise = binary_noise(5)
    y = X[:, 0] ^ (noise & np.roll(noise, 1))
    plain, grouped = (
        cascade().fit(X, y, groups=g).predict_proba(X) for g in (None, np.arange(1500))
    )
    np.testing.assert_array_equal(plain, grouped)


@pytest.mark.parametrize(
    ("n_columns", "jitter", "size"), [(5, 0.05, 2), (5, 0.3, 2), (2, 0.01, 2), (5, 0.05, 4)]
)
@pytest.mark.parametrize("effect", [0, 1], ids=["no signal", "signal"])
def test_matched_cases_and_controls_fool_no_layer(n_columns, jitter, size, effect):
    rng = np.random.default_rng(0)
    y = np.arange(4000) % size == 0
    X = np.c_[rng.normal(size=(4000, n_columns)), effect * (y + rng.normal(size=4000))]
    X[:1000, :-1] = X[:1000:size, :-1].repeat(size, axis=0) + rng.normal(
        0, jitter, (1000, n_columns)
    )
    model = CascadeClassifier(n_estimators=30, random_state=0).fit(X[:1000], y[:1000])
    assert model.held_out_score_ < model.score(X[1000:], y[1000:]) + 0.05


def test_repeated_measurements_are_held_out_together_and_still_recognised():
    X, y, _ = patients(300, 4)
    is_new = np.arange(len(y)) % 4 == 0
    model = cascade().set_params(require_signal=True).fit(X[~is_new], y[~is_new])
    assert model.held_out_score_ < 0.6
    assert model.score(X[is_new], y[is_new]) > 0.9


def test_small_tight_classes_are_not_taken_for_twins():
    X, _, names = patients(30, 6)
    assert cascade(max_layers=1).fit(X, names).held_out_score_ > 0.95


def test_parity_is_learnt_from_rows_that_never_repeat():
    X = (np.random.default_rng(0).permutation(1024)[:, None] >> np.arange(10)) & 1
    y = X.sum(axis=1) % 2
    assert CascadeClassifier(random_state=0).fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.95


def test_a_table_appended_to_itself_is_no_evidence_for_itself():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 4)), rng.integers(2, size=400)
    model = cascade(max_layers=1).fit(np.r_[X, X, X[:10]], np.r_[y, y, y[:10]])
    assert model.held_out_score_ < 0.6


@pytest.mark.parametrize("n_values", [6, 60])
def test_rows_that_all_repeat_equally_often_are_still_remembered(n_values):
    X = np.arange(n_values).repeat(10)[:, None]
    assert cascade(max_layers=1).fit(X, X[:, 0] % 2).score(X, X[:, 0] % 2) == 1


@pytest.mark.parametrize("n_rare", [3, 8])
def test_a_rare_level_is_learnt_from_its_copies_alone(n_rare):
    X = np.r_[np.arange(112) % 4, [9] * n_rare][:, None]
    assert cascade().fit(X, X[:, 0] == 9).score(X, X[:, 0] == 9) == 1
