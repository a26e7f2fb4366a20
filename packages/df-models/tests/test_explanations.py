"""`explain` and `predict --reasons` credit a row's answer to the user's own cells."""

import csv
import io
import sys
from itertools import permutations
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shap
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

from df_models import DBCForestClassifier, GCForestRegressor, explain, load, save
from df_models._cli import main
from df_models._use.shapley import Walks

SMALL = {"n_estimators": 10, "max_layers": 2, "random_state": 0}
SAVED = Path(__file__).with_name("saved_models")


def visits(n_rows=400):
    """A high dose is severe; otherwise a note about a rash is mild."""
    rng = np.random.default_rng(0)
    has_rash = rng.random(n_rows) < 0.3
    topics = np.where(has_rash, "rash", "cough")
    X = pd.DataFrame(
        {
            "patient": [f"P{i:04}" for i in range(n_rows)],
            "=dose": rng.uniform(1, 9, n_rows).round(3),
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.uniform(18, 90, n_rows)),
            "ward": rng.choice(["$east^$", "west", None], n_rows),
            "seen": np.datetime64("2024-01-01") + rng.integers(300, size=n_rows),
            "smokes": rng.random(n_rows) < 0.5,
            "note": [f"came in with a {topic} on day {i}" for i, topic in enumerate(topics)],
        }
    )
    return X, np.where(X["=dose"] > 7, "severe", np.where(has_rash, "mild", "fine"))


X, Y = visits()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("explained") / "model.dforest"
    with pytest.warns(UserWarning, match="patient"):
        save(DBCForestClassifier(**SMALL).fit(X, Y), path)
    return path


@pytest.fixture(scope="module")
def explanation(path):
    return explain(load(path), X[:40])


def reasons(capsys, *arguments):
    assert main(["predict", *map(str, arguments), "--jobs", "1"]) == 0
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def test_contributions_add_up_to_the_probabilities_by_the_users_columns(path, explanation):
    assert explanation.feature_names == list(X)
    assert_allclose(
        explanation.base_values + explanation.values.sum(axis=1),
        load(path).predict_proba(X[:40]),
        atol=1e-12,
    )
    assert not explanation.values[:, 0].any()
    assert explanation.base_values[0] == pytest.approx(
        pd.Series(Y).value_counts(normalize=True).sort_index(), abs=0.08
    )


@pytest.mark.parametrize(("label", "column"), [("severe", "=dose"), ("mild", "note")])
def test_the_column_that_decides_gets_the_credit(explanation, label, column):
    strongest = explanation[:, :, label].values[Y[:40] == label].argmax(axis=1)
    assert set(X.columns[strongest]) == {column}


def test_it_holds_the_users_own_cells(explanation):
    expected = X[:40].assign(seen=X["seen"].dt.strftime("%Y-%m-%d"))
    found = pd.DataFrame(explanation.data, columns=X.columns)
    expected = expected.where(expected.notna())  # NaN for None.
    pd.testing.assert_frame_equal(found.infer_objects(), expected, check_dtype=False)


def test_a_row_is_explained_alike_alone_and_in_any_frame(path, explanation):
    for row in (0, 17):
        alone = X[row : row + 1].iloc[:, :0:-1]
        for table in (alone, pl.from_pandas(alone)):
            assert_array_equal(explain(load(path), table).values[0], explanation.values[row])


def test_shaps_plots_draw_it(explanation):
    mpl.use("agg")
    severe = explanation[:, :, "severe"]
    with_dollars = int(np.flatnonzero(X["ward"] == "$east^$")[0])
    for plot, shown in [
        (shap.plots.waterfall, severe[with_dollars]),
        (shap.plots.bar, severe[with_dollars]),
        (shap.plots.bar, severe),
        (shap.plots.beeswarm, severe),
    ]:
        ax = plot(shown, show=False)
        plt.savefig(io.BytesIO())
        labels = [label.get_text() for axes in ax.figure.axes for label in axes.get_yticklabels()]
        assert any("=dose" in label for label in labels)
        plt.close("all")


def test_cells_of_other_types_become_text_that_shap_can_show(path):
    found = explain(load(path), X[:1].assign(seen=X["seen"].dt.date))
    assert found.data[0, 4] == X["seen"][0].strftime("%Y-%m-%d")


def test_the_walks_give_exact_shapley_values_where_columns_act_in_pairs():
    def answer(rows):
        return (rows[:, 0] * rows[:, 1] + np.sin(rows[:, 2]) + rows[:, 3] * rows[:, 0])[:, None]

    row, *background = np.random.default_rng(0).normal(size=(9, 4))
    exact = np.zeros(4)
    for order in permutations(range(4)):
        mixed = np.array(background)
        for column in order:
            before = answer(mixed).mean()
            mixed[:, column] = row[column]
            exact[column] += (answer(mixed).mean() - before) / 24
    found = Walks(answer, np.array(background), np.arange(4)).values(row[None])
    assert_allclose(found.ravel(), exact)


def test_a_row_is_compared_with_a_background_that_is_given(path):
    model = load(path)
    found = explain(model, X[:2], background=X[:1])
    assert_allclose(found.base_values[0], model.predict_proba(X[:1])[0])
    assert not found.values[0].any()


@pytest.mark.parametrize("n_outputs", [None, 2])
def test_a_regressor_on_a_sparse_matrix(n_outputs):
    table = sparse.random_array((150, 6), density=0.5, format="csr", rng=0)
    y = table.toarray()[:, 0] if n_outputs is None else table.toarray()[:, :n_outputs]
    model = GCForestRegressor(**SMALL).fit(table, y)
    found = explain(model, table[:20])
    assert_allclose(found.base_values + found.values.sum(axis=1), model.predict(table[:20]))
    assert_array_equal(found.data, table[:20].toarray())
    assert_array_equal(np.abs(found.values).mean(axis=0).argmax(axis=0), range(n_outputs or 1))


def test_the_background_is_spread_like_the_table_and_has_none_of_its_values(path):
    dose, age = load(path).background_.values[:, :2].T
    assert not np.isin(age, X["age"]).any()
    assert np.isnan(age).mean() == pytest.approx(X["age"].isna().mean(), abs=0.03)
    assert np.sort(dose) == pytest.approx(np.linspace(1, 9, 32), abs=0.5)


@pytest.mark.parametrize("name", ["mdgp", "dbc_scanning", "gcforest_regressor", "forest"])
def test_a_file_of_format_1_is_explained(name, capsys):
    model, rows = load(SAVED / f"{name}.dforest"), pl.read_csv(SAVED / "rows.csv")
    found = explain(model, rows)
    answers = model.predict_proba(rows) if is_classifier(model) else model.predict(rows)
    assert_allclose(found.base_values + found.values.sum(axis=1), answers, atol=1e-9)
    written = reasons(capsys, SAVED / f"{name}.dforest", SAVED / "rows.csv", "--reasons", 1)
    assert any(" = " in row["reason_1"] for row in written)


def test_what_cannot_be_explained_is_refused_by_cause(path, monkeypatch):
    with pytest.raises(ValueError, match="got GaussianNB"):
        explain(GaussianNB(), X)
    with pytest.raises(NotFittedError):
        explain(DBCForestClassifier(), X)
    with pytest.raises(ValueError, match="- ward"):
        explain(load(path), X.drop(columns="ward"))
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ModuleNotFoundError, match="pip install shap"):
        explain(load(path), X)


def test_reasons_are_the_largest_contributions_to_the_prediction_as_typed(
    path, explanation, tmp_path, capsys, monkeypatch
):
    monkeypatch.setitem(sys.modules, "shap", None)  # The command does without it.
    monkeypatch.setattr("df_models._cli.predict.ROWS_EXPLAINED_AT_ONCE", 7)
    typed = (
        X[:40].astype(str).where(X[:40].notna(), "").assign(seen=X["seen"].dt.strftime("%d %b %Y"))
    )
    typed.to_csv(tmp_path / "new.csv", index=False)
    rows = reasons(capsys, path, tmp_path / "new.csv", "--reasons", 8, "--id", "patient")
    assert [row["patient"] for row in rows] == list(typed["patient"])
    for number, row in enumerate(rows):
        own = pd.Series(explanation[number, :, row["prediction"]].values, X.columns)
        names = own[own > 0].sort_values(ascending=False).index
        expected = [f"{name} = {typed[name][number] or '(empty)'}" for name in names]
        expected = ["'" * text.startswith("=") + text for text in expected]
        assert list(row.values())[2:] == expected + [""] * (8 - len(expected))


def test_a_regressors_reason_may_push_either_way_and_a_skipped_row_has_none(tmp_path, capsys):
    table = X[["age", "=dose"]].rename(columns={"=dose": "dose"})
    save(GCForestRegressor(**SMALL).fit(table, table["dose"]), tmp_path / "model")
    (tmp_path / "new.csv").write_text("age,dose\n40,1.20\n40,much\n,8.8\n")
    options = "--reasons", 1, "--on-error", "skip"
    rows = reasons(capsys, tmp_path / "model", tmp_path / "new.csv", *options)
    assert [row["reason_1"] for row in rows] == ["dose = 1.20", "", "dose = 8.8"]
