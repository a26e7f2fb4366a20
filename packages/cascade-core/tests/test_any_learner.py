import pickle

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from cascade_core import BinnedForestClassifier, CascadeClassifier, CascadeRegressor

X, y = load_iris(return_X_y=True)
LINEAR = LogisticRegression(max_iter=1000)


def cascade(**parameters):
    return CascadeClassifier(**{"n_estimators": 10, "random_state": 0, **parameters})


def test_a_mixed_layer_is_reproducible_and_pickles():
    model = cascade(learners=["random", LINEAR, ExtraTreeClassifier()])
    expected = model.fit(X, y).predict_proba(X)
    assert model.history_[1].columns == 4 + (3 + 2) * 3  # With the two ridge scores.
    assert model.feature_importances_[2:].sum() > 0.6
    copy = pickle.loads(pickle.dumps(model.fit(X, y)))
    np.testing.assert_array_equal(copy.predict_proba(X), expected)


def test_one_of_our_forests_keeps_its_own_settings_and_is_held_out_by_bag():
    forest = BinnedForestClassifier(n_estimators=7)
    assert cascade(learners=[forest, "extra"]).fit(X, y).history_[0].trees == 7 + 10


def test_the_final_estimator_answers_and_can_be_searched():
    model = cascade(final_estimator=DecisionTreeClassifier(min_samples_leaf=5), max_layers=1)
    grid = {"final_estimator__min_samples_split": [999, 2]}
    search = GridSearchCV(model, grid, cv=2).fit(X, y)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(1 / 3)
    assert search.best_params_ == {"final_estimator__min_samples_split": 2}
    assert set(search.best_estimator_.exit_layer(X)) == {2}


def test_missing_cells_and_a_class_missing_from_a_fold_are_dealt_with():
    holes, labels = np.where(X == 3, np.nan, X), np.r_[-5, y[1:]]
    model = cascade(learners=[LINEAR]).fit(holes, labels)
    assert model.held_out_proba_[0, 0] < 0.01
    assert model.score(holes, labels) > 0.9


def test_weights_reach_the_learner():
    stump = cascade(learners=[DecisionTreeClassifier(min_samples_split=999)], max_layers=1)
    stump.fit(np.arange(100.0)[:, None], np.arange(100) % 2, np.tile([1, 9], 50))
    np.testing.assert_allclose(stump.predict_proba([[5]]), [[0.1, 0.9]], atol=1e-3)


@pytest.mark.parametrize(
    ("learner", "cause"),
    [(LinearSVC(), "predict_proba"), (KNeighborsClassifier(), "takes no sample_weight")],
)
def test_a_learner_that_cannot_do_the_job_is_named(learner, cause):
    with pytest.raises(ValueError, match=cause):
        cascade(learners=[learner]).fit(X, y, sample_weight=1 + y)


def test_regressors_mix_too():
    inputs, target = load_diabetes(return_X_y=True)
    model = CascadeRegressor(
        learners=["extra", Ridge(0.1)], final_estimator=Ridge(), n_estimators=20
    )
    assert model.set_params(random_state=0).fit(inputs, target).held_out_score_ > 0.42
