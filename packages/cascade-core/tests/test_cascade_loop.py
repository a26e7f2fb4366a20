"""Growing, stopping, and the two seams."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import (
    accuracy_score,
    f1_score,
    log_loss,
    make_scorer,
    matthews_corrcoef,
    r2_score,
)

from cascade_core import CascadeClassifier, CascadeRegressor, Monitor

ALL_X, ALL_Y = make_classification(
    1200, 8, n_informative=4, n_classes=3, weights=[0.7, 0.25], shuffle=False, random_state=0
)
X, y, X_new, y_new = ALL_X[::2], ALL_Y[::2], ALL_X[1::2], ALL_Y[1::2]
FOUR_FORESTS = {"learners": ("random", "random", "extra", "extra"), "ridge_scores": False}


def cascade(**parameters):
    return CascadeClassifier(
        **{**FOUR_FORESTS, "n_estimators": 15, "random_state": 0, **parameters}
    )


def scripted(*scores):
    """A scorer that gives these scores, layer by layer."""
    remaining = iter(scores)
    return lambda model, X, y, sample_weight=None: next(remaining, 0)


def three_layers(**parameters):
    return cascade(scoring=scripted(1, 2, 3), max_layers=3, **parameters)


@dataclass
class FixedGate:
    gate: float

    def fit(self, confidence, correct, sample_weight=None):
        self.threshold_ = self.gate


@dataclass
class Product:
    """A constructor, and its own step: the product of the first and the last column."""

    keeps_input: bool = True
    period: int = 99
    seen: list = field(default_factory=list)

    def variant(self, layer):
        return layer % self.period

    def construct(self, data):
        self.seen.append(data)
        self.n_columns = data.table.values.shape[1]
        return self, self.transform(data.table.values)

    def transform(self, values):
        return values[:, :1] * values[:, -1:]

    def sources(self):
        return np.eye(self.n_columns)[[0, -1]].mean(axis=0, keepdims=True)


def test_growth_stops_after_patience_and_is_cut_back_to_the_best_layer():
    model = cascade(scoring=scripted(1, 0, 2, 2, 1, 9), patience=2).fit(X, y)
    assert [record.kept for record in model.history_] == [True, True, True, False, False]
    assert model.n_layers_ == 3


def test_a_gain_within_tol_is_kept_but_does_not_renew_patience():
    model = cascade(scoring=scripted(1, 1.1, 1.2, 9), patience=2, tol=0.5).fit(X, y)
    assert len(model.history_) == model.n_layers_ == 3


def test_later_layers_have_larger_leaves_on_noisy_rows_only():
    def second_layer_nodes(labels, size):
        layers = three_layers(noisy_leaf_size=size).fit(X, labels).cascade_.layers
        return len(layers[1].forests[0].trees.nodes)

    clean, noisy = X[:, 0] > 0, X[:, 0] + np.random.default_rng(0).normal(0, 2, len(X)) > 0
    assert second_layer_nodes(clean, 20) == second_layer_nodes(clean, 1)
    assert second_layer_nodes(noisy, 20) < second_layer_nodes(noisy, 1) / 3


def test_a_rejected_layer_does_not_predict():
    rejected = cascade(scoring=scripted(1, 0), patience=1).fit(X, y)
    alone = cascade(max_layers=1).fit(X, y)
    assert (len(rejected.history_), len(alone.history_)) == (2, 1)
    np.testing.assert_array_equal(rejected.predict_proba(X_new), alone.predict_proba(X_new))


def test_a_later_layer_reads_the_columns_and_the_previous_vectors_only():
    assert [record.columns for record in three_layers().fit(X, y).history_] == [8, 20, 20]


@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        ("f1_macro", lambda proba: f1_score(y, proba.argmax(axis=1), average="macro")),
        ("brier_skill", lambda p: r2_score(np.eye(3)[y], p, multioutput="variance_weighted")),
        ("neg_log_loss", lambda proba: -log_loss(y, proba)),
        (make_scorer(matthews_corrcoef), lambda proba: matthews_corrcoef(y, proba.argmax(axis=1))),
    ],
)
def test_any_scorer_judges_the_held_out_predictions(scoring, metric):
    model = cascade(scoring=scoring).fit(X, np.array(["a", "b", "c"])[y])
    assert model.held_out_score_ == pytest.approx(metric(model.held_out_proba_))
    assert model.held_out_score_ == max(record.score for record in model.history_)


def test_a_validation_set_decides_when_to_stop():
    model = cascade(screen=FixedGate(0.9)).fit(X, y, X_val=X_new, y_val=y_new)
    staged = [accuracy_score(y_new, labels) for labels in model.staged_predict(X_new)]
    assert [record.score for record in model.history_ if record.kept] == staged
    assert model.score(X_new, y_new) == max(record.score for record in model.history_)


def test_a_spent_time_budget_keeps_the_cascade_so_far():
    model = three_layers(max_time=0).fit(X, y)
    assert len(model.history_) == 1
    assert model.score(X_new, y_new) > 0.75


def test_an_interrupted_fit_leaves_no_model(monkeypatch):
    model = cascade().fit(X, y)

    def interrupt(self, n=1):
        raise KeyboardInterrupt

    monkeypatch.setattr(Monitor, "advance", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:, :3], y)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)


def test_verbose_reports_each_layer_on_stderr(capsys):
    three_layers(verbose=1).fit(X, y)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Layer 3: 600 rows, 20 columns" in printed.err


def test_blending_plain_means_never_raises_the_held_out_squared_error():
    errors = []

    def record_error(model, rows, labels):
        errors.append(((model.predict_proba(rows) - np.eye(3)[labels]) ** 2).sum())
        return len(errors)

    cascade(scoring=record_error, calibrate=False, max_layers=5).fit(X, y)
    assert (np.diff(errors) <= 1e-6).all()


def test_rows_at_the_gate_leave_and_keep_that_layers_prediction():
    model = three_layers(screen=FixedGate(0.8)).fit(X, y)
    first, *_, last = model.staged_predict_proba(X_new)
    exits = model.exit_layer(X_new)
    assert set(exits) == {1, 2, 3}
    np.testing.assert_array_equal(exits == 1, first.max(axis=1) >= 0.8)
    np.testing.assert_array_equal(last[exits == 1], first[exits == 1])
    np.testing.assert_array_equal(last, model.predict_proba(X_new))
    reached = [(model.held_out_exit_layer_ >= layer).sum() for layer in (1, 2, 3)]
    assert [record.rows for record in model.history_] == reached


def test_the_cascade_ends_when_every_row_leaves():
    model = three_layers(screen=FixedGate(0)).fit(X, y)
    assert len(model.history_) == model.n_layers_ == 1


def test_a_class_that_has_left_keeps_rows_in_training_that_count_once():
    labels, apart = np.r_[y, [3] * 200], np.r_[X, 100 + X[:200]]
    spy = Product()
    model = three_layers(screen=FixedGate(0.7), constructor=spy).fit(apart, labels)
    assert (model.held_out_exit_layer_[labels == 3] == 1).all()
    assert (spy.seen[1].targets.labels == 3).sum() == 10
    assert spy.seen[2].enhanced.shape[1] == 4 * 4


def test_forests_grow_as_rows_leave_up_to_the_cap():
    model = three_layers(screen=FixedGate(0.7), max_tree_growth=2).fit(X, y)
    assert [record.trees for record in model.history_[:2]] == [60, 120]


def test_a_constructor_is_given_the_surviving_rows_and_what_is_known_of_them():
    spy, weights, groups = Product(), 1.0 + y, np.arange(len(y)) // 3
    model = three_layers(constructor=spy, screen=FixedGate(0.9))
    model.fit(X, y, weights, groups=groups)
    first, second, _ = spy.seen
    assert (first.layer, first.enhanced, second.layer) == (1, None, 2)
    rows = np.flatnonzero(model.held_out_exit_layer_ > 1)
    np.testing.assert_array_equal(second.table.values, X[rows])
    np.testing.assert_array_equal(second.hold_out.units, groups[rows])
    np.testing.assert_allclose(second.targets.weights, weights[rows] / weights.mean())
    np.testing.assert_array_equal(second.prediction.max(axis=1) < 0.9, True)


def test_each_variant_is_constructed_once():
    spy = Product(period=2)
    model = three_layers(constructor=spy, screen=FixedGate(0.9)).fit(X, y)
    assert [data.layer for data in spy.seen] == [1, 2]
    assert model.score(X_new, y_new) > 0.75


def test_constructors_chain_and_importances_are_traced_through_them():
    model = three_layers(constructor=[Product(keeps_input=False), Product()]).fit(X, y)
    assert [record.columns for record in model.history_] == [2, 14, 14]
    np.testing.assert_allclose(model.feature_importances_, [0.5, 0, 0, 0, 0, 0, 0, 0.5])


def test_importances_are_traced_through_the_enhanced_vectors():
    noise = np.random.default_rng(0).normal(size=(500, 6))
    model = three_layers(blend_layers=False).fit(noise, noise[:, 1] + noise[:, 4] > 0)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[[1, 4]].min() > 0.3


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_later_layers_improve_a_regression(n_outputs):
    inputs, target = make_friedman1(1000, noise=0.5, random_state=0)
    target = target if n_outputs == 1 else np.c_[target, 1000 * inputs[:, 3]]
    model = CascadeRegressor(**FOUR_FORESTS, n_estimators=30, random_state=0).fit(
        inputs[::2], target[::2]
    )
    first, *_, last = model.staged_predict(inputs[1::2])
    assert last.shape == target[1::2].shape
    assert np.mean((last - target[1::2]) ** 2) < 0.8 * np.mean((first - target[1::2]) ** 2)
    assert model.held_out_score_ == pytest.approx(model.score(inputs[1::2], target[1::2]), abs=0.05)
