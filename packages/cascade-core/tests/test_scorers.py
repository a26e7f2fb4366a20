import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score, log_loss, make_scorer
from sklearn.svm import SVR

from cascade_core import BinnedForestClassifier, CascadeClassifier, CascadeRegressor

X, Y = make_classification(300, n_informative=5, n_classes=3, flip_y=0.1, random_state=0)


def cascade(**parameters):
    return CascadeClassifier(n_estimators=10, max_layers=1, random_state=0, **parameters)


@pytest.mark.parametrize(
    ("labels", "scoring", "positive"),
    [
        ([1, 2], "f1", 1),
        (["1", "2"], "f1", "1"),
        (["yes", "no"], "f1", "yes"),
        (["ill", "well"], make_scorer(f1_score, pos_label="ill"), "ill"),
    ],
)
def test_a_scorer_sees_the_users_labels(labels, scoring, positive):
    y = np.array(labels)[np.minimum(Y, 1)]
    model = cascade(scoring=scoring).fit(X, y)
    predicted = model.decide(model.held_out_proba_)
    assert model.held_out_score_ == pytest.approx(f1_score(y, predicted, pos_label=positive))


def test_a_callable_gets_the_users_table_and_needs_no_weights():
    table = pd.DataFrame(X).add_prefix("c")

    def money(model, rows, y):
        return (rows["c0"].abs() * (model.predict(rows) == y)).sum()

    model = cascade(scoring=money, class_weight={0: 2}).fit(table, Y)
    is_right = model.decide(model.held_out_proba_) == Y
    assert model.held_out_score_ == pytest.approx(np.abs(X[is_right, 0]).sum())


def test_a_callable_that_predicts_other_rows_is_refused():
    with pytest.raises(ValueError, match="another table"):
        cascade(scoring=lambda model, rows, y: model.score(rows[:9], y[:9])).fit(X, Y)


def test_a_validation_set_may_lack_a_class():
    model = cascade(scoring="neg_log_loss").fit(X, Y, X_val=X[Y < 2], y_val=Y[Y < 2])
    expected = log_loss(Y[Y < 2], model.predict_proba(X[Y < 2]), labels=[0, 1, 2])
    assert model.history_[0].score == pytest.approx(-expected)


def test_a_validation_set_may_have_a_new_class():
    model = cascade().fit(X[Y > 0], Y[Y > 0], X_val=X, y_val=Y)
    assert model.history_[0].score == model.score(X, Y)


@pytest.mark.parametrize("key", ["0", 0])
def test_class_weight_finds_digits_that_are_text(key):
    text, numbers = (
        BinnedForestClassifier(n_estimators=5, class_weight={label: 5}, random_state=0).fit(X, y)
        for label, y in ((key, Y.astype(str)), (0, Y))
    )
    np.testing.assert_array_equal(text.predict_proba(X), numbers.predict_proba(X))
    with pytest.raises(ValueError, match=r"class_weight has \['7'\]"):
        text.set_params(class_weight={"7": 2}).fit(X, Y.astype(str))


def test_a_linear_svm_learns_from_sparse_rows():
    model = CascadeRegressor(learners=[SVR(kernel="linear")], ridge_scores=False, max_layers=1)
    assert model.fit(sparse.csr_array(X), X[:, 3]).feature_importances_.argmax() == 3
