import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.naive_bayes import GaussianNB

from cascade_core import CascadeClassifier, DecisionRuleClassifier
from cascade_core._decision.rule import DecisionRules


def calibrated(seed, n_rows=20_000):
    rng = np.random.default_rng(seed)
    proba = rng.dirichlet([4, 1, 0.3], n_rows)
    return proba, (rng.random((n_rows, 1)) > proba.cumsum(axis=1)).sum(axis=1)


def rule_for(decision):
    proba, labels = calibrated(0)
    return DecisionRules.fit(proba, labels, np.ones(len(labels))).rule(decision)


@pytest.mark.parametrize(
    ("decision", "metric"),
    [
        ("f1_macro", lambda *pair: f1_score(*pair, average="macro")),
        ("balanced_accuracy", balanced_accuracy_score),
    ],
)
def test_each_rule_is_the_best_of_the_three_for_its_metric(decision, metric):
    proba, labels = calibrated(1)
    scores = {
        name: metric(labels, rule_for(name).choose(proba))
        for name in ("argmax", "f1_macro", "balanced_accuracy")
    }
    assert max(scores, key=scores.get) == decision


def test_a_class_of_probability_zero_never_wins():
    proba = np.r_[np.eye(3)[[0, 1]].repeat(50, axis=0), [[0.5, 0.5, 0]]]
    labels = np.r_[[0] * 50, [1] * 50, 2]
    rule = DecisionRules.fit(proba, labels, np.r_[np.ones(100), 1000]).for_f1
    assert 2 not in rule.choose(np.array([[0.5, 0.5, 0], [0.4, 0.6, 0]]))


def test_a_cost_matrix_picks_the_least_expected_cost():
    rule = rule_for([[0, 1, 1], [1, 0, 1], [10, 10, 0]])
    assert rule.choose(np.array([[0.8, 0.1, 0.1], [0.85, 0.1, 0.05]])).tolist() == [2, 0]


@pytest.mark.parametrize(
    "make",
    [
        lambda decision: CascadeClassifier(decision=decision, max_layers=1, random_state=0),
        lambda decision: DecisionRuleClassifier(GaussianNB(), decision=decision),
    ],
    ids=["cascade", "any classifier"],
)
def test_the_rule_changes_the_classes_and_not_the_probabilities(make):
    X, y = make_classification(1500, weights=[0.93], class_sep=0.5, random_state=0)
    y[0] = 2
    plain, ruled = (make(name).fit(X[::2], y[::2]) for name in ("argmax", "balanced_accuracy"))
    np.testing.assert_array_equal(plain.predict_proba(X), ruled.predict_proba(X))
    rare = X[1::2][y[1::2] == 1]
    assert (ruled.predict(rare) == 1).mean() > (plain.predict(rare) == 1).mean() + 0.2


def test_unsure_rows_are_not_poured_into_one_class():
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.full(60, 0.05), 6000)
    labels = (rng.random((6000, 1)) > proba.cumsum(axis=1)).sum(axis=1)
    timid = np.sqrt(proba) / np.sqrt(proba).sum(axis=1, keepdims=True)
    chosen = DecisionRules.fit(timid[:600], labels[:600], np.ones(600)).for_f1.choose(timid[600:])
    assert (chosen == labels[600:]).mean() > (proba.argmax(axis=1) == labels).mean() - 0.02
    assert np.bincount(chosen).max() < 0.05 * len(chosen)


@pytest.mark.parametrize(
    ("decision", "n_rows_each"), [("f1_macro", 1), ("f1_macro", 2), ("balanced_accuracy", 1)]
)
def test_mistyped_labels_do_not_take_over(decision, n_rows_each):
    X, y = make_classification(3000, n_informative=6, n_classes=4, class_sep=2, random_state=0)
    typed = np.r_[10 + np.arange(30) // n_rows_each, y[30:1000]].astype(str)
    model = CascadeClassifier(max_layers=1, random_state=0).fit(X[:1000], typed)
    plain = model.score(X[1000:], y[1000:].astype(str))
    assert model.set_params(decision=decision).score(X[1000:], y[1000:].astype(str)) > plain - 0.03


@pytest.mark.parametrize("decision", ["f1_macro", "balanced_accuracy", [[0, 1], [9, 0]]])
def test_a_decision_changed_after_the_fit_is_the_one_used(decision):
    X, y = make_classification(600, weights=[0.9], flip_y=0.1, class_sep=0.5, random_state=0)
    changed, fitted = (
        CascadeClassifier(decision=each, max_layers=1, random_state=0).fit(X[::2], y[::2])
        for each in ("argmax", decision)
    )
    assert (changed.predict(X) != fitted.predict(X)).any()
    np.testing.assert_array_equal(
        changed.set_params(decision=decision).predict(X), fitted.predict(X)
    )
