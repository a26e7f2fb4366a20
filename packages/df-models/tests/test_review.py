"""The rows that `needs_review` lets pass keep its promise on new rows."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from df_models import GCForestClassifier, GCForestRegressor, load, needs_review, save
from df_models._cli import main
from df_models._evaluation.predictions import Predictions
from df_models._use.review import ReviewRule

SMALL = {"n_estimators": 20, "max_layers": 1, "random_state": 0}
LABELS = np.array(["fine", "incident"])


def cases(n_rows, seed, apart=2.5):
    """One row in twenty is an incident. Return the table, the labels and the true probabilities."""
    rng = np.random.default_rng(seed)
    is_incident = rng.random(n_rows) < 0.05
    signal = rng.normal(apart * is_incident)
    chance = 1 / (1 + 19 * np.exp(apart**2 / 2 - apart * signal))
    X = pd.DataFrame({"signal": signal, "site": rng.choice(["a", "b", None], n_rows)})
    return X, LABELS[is_incident * 1], np.column_stack([1 - chance, chance])


NEW, TRUTH, CHANCES = cases(20_000, 1)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    X, y, _ = cases(4000, 0)
    path = tmp_path_factory.mktemp("review") / "model.dforest"
    save(GCForestClassifier(**SMALL).fit(X, pd.Series(y, name="outcome")), path)
    return path


def outcome(marked, predicted):
    """Return the accuracy of the rows that pass, and the share of incidents that slip through."""
    is_wrong = predicted != TRUTH
    return 1 - is_wrong[~marked].mean(), (is_wrong & ~marked)[TRUTH == "incident"].mean()


@pytest.mark.parametrize("decision", ["argmax", "balanced_accuracy", [[0, 1], [50, 0]]])
def test_the_promise_holds_on_new_rows_under_the_models_rule(path, decision):
    model = load(path).set_params(decision=decision)
    marked = needs_review(model, NEW, 0.98)
    accuracy, missed = outcome(marked, model.predict(NEW))
    assert accuracy >= 0.98
    assert missed < 0.15
    assert marked.mean() < 0.4


def test_the_promise_holds_for_nine_samples_in_ten_and_the_recall_on_average():
    outcomes = []
    for seed in range(2, 62):
        _, y, proba = cases(1500, seed)
        rule = ReviewRule.fit(Predictions(y, LABELS[proba.argmax(axis=1)], proba, LABELS), 0.98)
        chosen = CHANCES.argmax(axis=1)
        if not (marked := rule.marks(CHANCES, chosen)).all():
            outcomes.append(outcome(marked, LABELS[chosen]))
    accuracy, missed = np.transpose(outcomes)
    assert len(outcomes) > 55
    assert np.mean(accuracy >= 0.98) >= 0.9
    assert missed.mean() <= 0.11


def test_recall_sets_how_much_of_a_rare_class_may_slip_through(path):
    model = load(path)
    none, usual, strict = (
        outcome(needs_review(model, NEW, 0.95, recall=recall), model.predict(NEW))[1]
        for recall in (0, None, {"incident": 0.99})
    )
    assert none > 0.3 > 0.15 > usual > 0.03 > strict


def test_one_mistyped_label_does_not_hold_the_other_rows_back():
    _, y, proba = cases(3000, 0)
    y[proba[:, 0].argmax()] = "typo"
    known = Predictions(
        y, LABELS[proba.argmax(axis=1)], np.c_[proba, np.zeros(3000)], np.append(LABELS, "typo")
    )
    assert ReviewRule.fit(known, 0.98).marks(known.proba, proba.argmax(axis=1)).mean() < 0.3


def test_validation_rows_set_the_thresholds_when_the_world_has_changed(path, tmp_path):
    (X, y, _), (X_val, y_val, _) = cases(4000, 0), cases(3000, 2, apart=1.5)
    save(GCForestClassifier(**SMALL).fit(X, y, X_val=X_val, y_val=y_val), tmp_path / "model")
    kept = needs_review(load(tmp_path / "model"), NEW)
    np.testing.assert_array_equal(kept, needs_review(load(path), NEW, X_val=X_val, y_val=y_val))
    assert kept.mean() > needs_review(load(path), NEW).mean() + 0.15


def test_too_few_rows_to_prove_the_target_mark_every_row_and_say_so():
    model = GCForestClassifier(**SMALL).fit(*cases(60, 0)[:2])
    with pytest.warns(UserWarning, match="Every row needs review.*60 held-out"):
        assert needs_review(model, NEW[:50], 0.99).all()


def test_bad_arguments_are_refused_by_cause(path):
    for arguments, cause in [
        ({"accuracy": 98}, "accuracy must be a number"),
        ({"recall": 2}, "recall must be"),
        ({"recall": {"fire": 0.9}}, "recall names 'fire'"),
        ({"X_val": NEW}, "together"),
        ({"model": GCForestRegressor()}, "classifier; got a GCForestRegressor"),
    ]:
        with pytest.raises(ValueError, match=cause):
            needs_review(**{"model": load(path), "X": NEW[:5], **arguments})
    with pytest.raises(NotFittedError):
        needs_review(GCForestClassifier(), NEW)


@pytest.fixture
def predict(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    NEW[:2000].assign(outcome=TRUTH[:2000]).to_csv("new.csv", index=False)

    def run(options, exit_code=0):
        assert main(["predict", str(path), "new.csv", "--jobs=1", *options.split()]) == exit_code
        out, err = capsys.readouterr()
        return [row["review"] for row in csv.DictReader(io.StringIO(out))], err

    return run


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("", {}),
        ("--review-recall 0", {"recall": 0}),
        ("--review-recall incident=99%", {"recall": {"incident": 0.99}}),
        ("--validation new.csv", {"X_val": NEW[:2000], "y_val": TRUTH[:2000]}),
    ],
)
def test_the_command_marks_the_same_rows(path, predict, options, arguments):
    expected = needs_review(load(path), NEW[:2000], 0.97, **arguments)
    marks, err = predict(f"--review 0.97 {options}")
    assert marks == [str(each).lower() for each in expected]
    assert f"{expected.sum():,} of 2,000 rows" in err
    assert ("accuracy alone" in err) == (arguments.get("recall") != 0)


def test_a_row_without_a_prediction_needs_review(predict):
    Path("new.csv").write_text("signal,site\n-2,a\nlow,a\n")
    assert predict("--review 0.97 --on-error skip")[0] == ["false", "true"]


def test_the_command_refuses_options_that_do_not_fit(predict):
    assert "only serve --review" in predict("--review-recall 0.9", 1)[1]
    assert "one share" in predict("--review .9 --review-recall .9 --review-recall fine=1", 1)[1]
    for option in ("--review 98", "--review 1", "--reasons 0"):
        with pytest.raises(SystemExit, match="2"):
            predict(option)
