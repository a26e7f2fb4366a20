"""Scores of probabilities, the user's scorers, regression, and tests on later or other rows."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris, make_classification, make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from df_models import GCForestClassifier, compare, load, plots, save, write_report
from df_models._cli import main
from df_models._evaluation.folds import folds_in_time, stratified_folds
from df_models._support import progress

IRIS = load_iris(return_X_y=True)
TABLE, IS_RARE = make_classification(300, 5, weights=[0.8], flip_y=0.1, random_state=0)
SMALL = "--set n_estimators=8 --set max_layers=1 --jobs 1"


def scores_of(model, X, y, **options):
    return compare([model], X, y, n_repeats=1, **options).runs[0].scores


def drifting(n_rows=500):
    """Shuffled rows, in the latest fifth of which the dose means the opposite."""
    rng = np.random.default_rng(0)
    day, dose = rng.permutation(n_rows), rng.normal(size=n_rows).round(3)
    return pd.DataFrame(
        {
            "seen": (pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")).strftime("%d/%m/%Y"),
            "dose": dose,
            "ward": rng.choice(["east", "west", None], n_rows),
            "outcome": np.where((dose > 0.5) != (day >= 0.8 * n_rows), "bad", "good"),
        }
    )


def test_the_scores_of_probabilities_agree_with_scikit_learn():
    X, y = IRIS[0][:, :2], IRIS[1]
    proba = cross_val_predict(GaussianNB(), X, y, cv=stratified_folds(y), method="predict_proba")
    scores = scores_of(GaussianNB(), X, y, scoring=["roc_auc_ovo", "neg_log_loss"])
    assert scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, proba, multi_class="ovr"))
    assert scores["average_precision"] == pytest.approx(metrics.average_precision_score(y, proba))
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(y, proba))
    assert scores["log_loss"] == pytest.approx(-scores["neg_log_loss"])


@pytest.mark.parametrize(
    ("labels", "positive"), [(["ok", "fraud"], "fraud"), ([1, 0], 1), (["Yes", "No"], "Yes")]
)
def test_of_two_classes_the_yes_or_else_the_rarer_is_looked_for(labels, positive):
    y = np.array(labels)[IS_RARE]
    folds = stratified_folds(y)
    proba = cross_val_predict(GaussianNB(), TABLE, y == positive, cv=folds, method="predict_proba")
    scores = scores_of(GaussianNB(), TABLE, y, scoring="f1")
    expected = metrics.average_precision_score(y == positive, proba[:, 1])
    assert scores["average_precision"] == pytest.approx(expected)
    assert scores["f1"] == pytest.approx(metrics.f1_score(y == positive, proba[:, 1] > 0.5))


def test_a_model_without_probabilities_has_an_auc_and_no_log_loss():
    result = compare([RidgeClassifier(), GaussianNB()], TABLE, IS_RARE, scoring="f1_weighted")
    assert (result.mean("roc_auc") > 0.75).all()
    assert re.search(r"log loss +- +0\.\d+ ±", str(result))
    with pytest.raises(ValueError, match=r"RidgeClassifier failed.*no predict_proba"):
        compare([RidgeClassifier()], TABLE, IS_RARE, scoring="neg_brier_score")


def test_a_scorer_object_is_averaged_over_the_folds():
    scorer, folds = metrics.make_scorer(metrics.fbeta_score, beta=2), stratified_folds(IS_RARE)
    scoring = {"f2": scorer, "width": lambda model, X, y: model.n_features_in_}
    result = compare([GaussianNB()], TABLE, IS_RARE, cv=folds, scoring=scoring)
    expected = cross_val_score(GaussianNB(), TABLE, IS_RARE, cv=folds, scoring=scorer).mean()
    assert result.mean().item() == pytest.approx(expected)
    assert result.records()[0]["width"] == 5


def test_regressors_are_scored_and_ranked_with_errors_lower_the_better():
    data = {str(seed): make_friedman1(80, random_state=seed) for seed in range(2)}
    models = {"mean": DummyRegressor(), "line": LinearRegression()}
    result = compare(models, data, n_repeats=1, scoring=["rmse", "neg_median_absolute_error"])
    X, y = data["0"]
    pooled = cross_val_predict(LinearRegression(), X, y, cv=stratified_folds(0 * y))
    assert result.mean("r2")[0, 1] == pytest.approx(metrics.r2_score(y, pooled))
    assert result.mean()[0, 1] == pytest.approx(metrics.root_mean_squared_error(y, pooled))
    assert result.ranking().mean_ranks == {"line": 1, "mean": 2}
    assert "neg_median_absolute_error" in str(result)
    assert "recall" not in str(result)


def test_folds_in_time_never_train_on_the_present_or_the_future():
    times = np.random.default_rng(0).integers(12, size=200).astype(float)
    folds = folds_in_time(times, 3)
    assert [len(test) for _, test in folds] == pytest.approx([50] * 3, abs=15)
    for train, test in folds:
        assert train.tolist() == np.flatnonzero(times < times[test].min()).tolist()
    assert len(folds_in_time(np.repeat([2019.0, 2020], [95, 5]), 5)) == 1


def test_time_shows_what_shuffled_folds_hide():
    X, y = drifting()[["seen", "dose"]], drifting()["outcome"]
    dates = pd.to_datetime(X["seen"], dayfirst=True)
    model = GCForestClassifier(n_estimators=8, max_layers=1, learners=["random"])
    by_name = scores_of(model, X, y, cv=4, time="seen")["accuracy"]
    assert by_name == scores_of(model, X, y, cv=4, time=dates)["accuracy"]
    assert by_name < 0.77 < 0.87 < scores_of(model, X, y, cv=4)["accuracy"]


def test_validation_rows_stand_in_for_the_folds():
    model, rows = KNeighborsClassifier(), {"X_val": TABLE[200:], "y_val": IS_RARE[200:]}
    (run,) = compare([model], TABLE[:200], IS_RARE[:200], **rows).runs
    assert run.scores["accuracy"] == model.fit(TABLE[:200], IS_RARE[:200]).score(*rows.values())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scoring": "luck"}, "scoring is not valid"),
        ({"scoring": metrics.f1_score}, "make_scorer"),
        ({"scoring": "rmse"}, "not a metric for classifiers"),
        ({"scoring": {"accuracy": "f1_micro"}}, "Rename"),
        ({"time": "day"}, "does not have"),
        ({"time": [1, 2]}, "each of the 150 rows"),
        ({"time": np.ones(150)}, "same time"),
        ({"time": ["soon", "late"] * 75}, "dates or numbers"),
        ({"time": [1, np.nan] * 75}, "missing in 75"),
        ({"time": np.arange(150), "cv": stratified_folds(IRIS[1])}, "only one of"),
        ({"X_val": IRIS[0]}, "together"),
    ],
)
def test_bad_arguments_are_refused_by_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        compare([DummyClassifier()], *IRIS, **arguments)


@pytest.fixture
def dforest(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    drifting().to_csv("all.csv", index=False)

    def run(command, exit_code=0):
        code = main(shlex.split(command))
        printed = capsys.readouterr()
        assert code == exit_code, printed.err
        return printed

    return run


def figures(text, name):
    return [float(each) for each in re.search(f"^{name} +(.*)", text, re.MULTILINE)[1].split()]


def test_fit_by_time_learns_from_the_past_and_the_report_leads_with_the_future(dforest):
    with Path("all.csv").open("a") as file:
        file.write(",1.0,east,bad\n")
    out, err = dforest(f"fit all.csv --target outcome --time seen --ignore seen {SMALL} -o m")
    assert "on 400 rows" in out
    assert "latest 100 rows, with 'seen' from 2021-02-04 on" in out
    assert "Dates" not in out
    future, held_out, _ = figures(out, "accuracy")
    assert future < 10 < 90 < held_out
    assert "no time: 1 of 501" in err
    assert "Layer 1: 400 rows" in err
    assert "\r" not in err
    dforest("report m")
    page = html.unescape(Path("m.html").read_text(encoding="utf-8"))
    parts = [
        *("<h1>Predicting outcome", "100 validation rows", f"{future}%", "largest class"),
        *("Precision and recall", "Calibration", "share sent for review", "How the cascade grew"),
    ]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_a_validation_file_is_judged_as_scikit_learn_would(dforest):
    other = drifting(200)
    other.iloc[:, ::-1].to_csv("other.csv", index=False)
    out, _ = dforest(f"fit all.csv --target outcome --validation other.csv {SMALL} -o m")
    proba = load("m").predict_proba(other)
    assert "the 200 rows of other.csv" in out
    auc = metrics.roc_auc_score(other["outcome"], proba[:, 1])
    assert figures(out, "AUC")[0] == pytest.approx(100 * auc, abs=0.06)
    loss = metrics.log_loss(other["outcome"], proba)
    assert figures(out, "log loss")[0] == pytest.approx(loss, abs=6e-4)
    dforest("report m other.csv")
    assert "200 test rows" in Path("m.html").read_text(encoding="utf-8")


def test_a_class_that_only_the_validation_rows_have_counts_as_wrong(tmp_path):
    X, y = IRIS
    model = GCForestClassifier(n_estimators=8, max_layers=1, random_state=0)
    save(model.fit(X[:100], y[:100], X_val=X, y_val=y), tmp_path / "model")
    write_report(load(tmp_path / "model"), tmp_path / "page")
    page = (tmp_path / "page").read_text(encoding="utf-8")
    assert "<dt>accuracy</dt><dd>66.7%" in page
    assert "(not in training)" in page


def test_the_command_compares_by_time_on_a_file_and_for_a_quantity(dforest):
    common = f"compare all.csv {SMALL} --folds 2 --repeats 1"
    classes = f"{common} --target outcome --model gcforest"
    by_time, _ = dforest(f"{classes} --time seen --scoring f1_weighted")
    on_itself, _ = dforest(f"{classes} --validation all.csv")
    assert figures(by_time, "f1_weighted")[0] < 0.8
    assert figures(by_time, "accuracy")[0] < 80 < 95 < figures(on_itself, "accuracy")[0]
    out, err = dforest(f"{common} --target dose")
    assert out.split()[1:4] == ["gcforest-regressor", "random-forest", "boosting"]
    assert min(figures(out, "R²")) > 0.2
    assert "looks like a quantity" in err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit all.csv -o m --time ward", "--time needs dates or numbers"),
        ("fit all.csv -o m --time when", "no column 'when'"),
        ("compare all.csv --scoring luck", "scoring is not valid"),
        ("compare all.csv --model dbc --model gcforest-regressor", "one kind"),
    ],
)
def test_the_command_names_a_mistake(dforest, command, cause):
    assert cause in dforest(f"{command} --target outcome", 1).err


def test_the_curves_show_the_models_own_figures():
    model = GCForestClassifier(n_estimators=8, max_layers=1, random_state=0)
    X, y = TABLE[150:], IS_RARE[150:]
    predicted = model.fit(TABLE[:150], IS_RARE[:150]).predict(X)
    dot = plots.plot_precision_recall(model, X, y).lines[-1].get_xydata()[0]
    assert dot == pytest.approx(
        [metrics.recall_score(y, predicted), metrics.precision_score(y, predicted)]
    )
    unreviewed = plots.plot_review(model, X, y).lines[0].get_xydata()[-1]
    assert unreviewed == pytest.approx([0, model.score(X, y)])
    chance = model.predict_proba(X)[:, 1]
    lowest = plots.plot_calibration(model, X, y).lines[1].get_xydata()[0]
    assert lowest == pytest.approx([chance[chance < 0.1].mean(), y[chance < 0.1].mean()])


def test_progress_in_a_log_is_a_line_each_time_the_work_has_doubled(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(progress.time, "monotonic", iter(range(100)).__next__)
        with progress.counting("Comparing", "fits", 30) as advance:
            for _ in range(30):
                advance(1)
    assert capsys.readouterr().err.splitlines() == [
        "Comparing: 30 fits.",
        *(f"Comparing: {n} of 30 fits in {n} s." for n in (5, 10, 20)),
    ]
