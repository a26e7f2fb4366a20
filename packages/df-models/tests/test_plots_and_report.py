"""The plots show the model's own figures, and the report holds them all in one safe page."""

import html
import io
import os
import re
import shutil
import subprocess

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_friedman1
from sklearn.exceptions import NotFittedError
from sklearn.metrics import confusion_matrix, f1_score, r2_score
from sklearn.naive_bayes import GaussianNB

from df_models import DBCForestClassifier, GCForestRegressor, MDGPForestClassifier, plots
from df_models._evaluation.ranking import Ranking
from df_models._report.page import write_report

LABELS = np.array(["$x^$", "<b>b</b>", "_a"])
COLUMNS = ["<script>x()</script>", r"$\bad$", "剂量 & more"]
SMALL = {"n_estimators": 10, "random_state": 0}


def rows(n_rows, seed):
    """Classes that depend on a sum of columns, which a formula finds and a few trees do not."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 3))
    return pd.DataFrame(X, columns=COLUMNS), LABELS[np.digitize(X[:, 0] + X[:, 1], [-1.2, 0.5])]


TRAIN, TEST = rows(300, 0), rows(120, 1)


@pytest.fixture(scope="module")
def mdgp():
    model = MDGPForestClassifier.as_published(n_generations=4, max_layers=2, **SMALL).fit(*TRAIN)
    assert model.n_layers_ == 2
    return model


@pytest.fixture(scope="module")
def dbc():
    return DBCForestClassifier.as_published(**SMALL).fit(*TRAIN)


@pytest.fixture(scope="module")
def regressor():
    return GCForestRegressor(max_layers=2, **SMALL).fit(*make_friedman1(200, random_state=0))


@pytest.fixture(scope="module")
def mdgp_page(mdgp, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(mdgp, path)
    return path


def page_of(model, tmp_path, *test_rows):
    write_report(model, tmp_path / "report.html", *test_rows)
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_the_confusion_plot_shows_the_counts(mdgp):
    counts = confusion_matrix(TEST[1], mdgp.predict(TEST[0]))
    ax = plots.plot_confusion(mdgp, *TEST)
    assert texts(ax.texts) == [str(count) for count in counts[counts > 0]]
    assert texts(ax.get_yticklabels()) == list(LABELS)


def test_the_hardness_plot_shows_each_median_hardest_first(mdgp):
    codes = mdgp.training_labels_
    medians = [np.median(1 - mdgp.held_out_proba_[codes == code, code]) for code in range(3)]
    drawn = plots.plot_hardness(mdgp).lines[0].get_xdata()
    assert drawn == pytest.approx(sorted(medians, reverse=True), abs=1e-6)


def test_the_layer_plot_shows_rows_and_scores(dbc):
    ax = plots.plot_layers(dbc)
    assert [bar.get_height() for bar in ax.patches] == [layer.rows for layer in dbc.history_]
    assert list(ax.figure.axes[1].lines[0].get_ydata()) == [layer.score for layer in dbc.history_]


def test_the_gate_is_drawn_after_the_rows_that_pass_it(dbc):
    first = dbc.history_[0]
    ax = plots.plot_confidence(dbc)
    accuracy, edges, _ = ax.patches[0].get_data()
    assert ax.lines[-1].get_xdata()[0] == np.sum(first.confidence >= first.gate) > 0
    assert accuracy @ np.diff(edges) == pytest.approx(first.correct.sum())


def test_the_fitness_plot_names_each_class(mdgp):
    ax = plots.plot_fitness(mdgp)
    assert texts(ax.get_legend().get_texts())[:3] == list(LABELS)
    assert ax.lines[1].get_ydata() == pytest.approx(mdgp.fitness_logs_[2][1, :, 0])
    ax.figure.savefig(io.BytesIO())  # The first label is not valid as mathematics.


def test_importances_are_drawn_on_the_given_axes(mdgp):
    ax = Figure().add_subplot()
    assert plots.plot_importances(mdgp, top=2, ax=ax) is ax
    assert set(texts(ax.get_yticklabels())) == set(COLUMNS[:2])


def test_the_critical_difference_plot_names_every_model_and_joins_the_close_ones():
    ranking = Ranking({"$a^$": 1.2, "_b": 1.9, "c": 2.9}, 9.0, 0.01, 0.9, 0.05)
    ax = plots.plot_critical_difference(ranking)
    assert texts(ax.texts) == ["$a^$ (1.20)", "_b (1.90)", "c (2.90)"]
    assert list(ax.lines[-1].get_xdata()) == [1.2, 1.9]
    ax.figure.savefig(io.BytesIO())


def test_a_plot_that_does_not_apply_says_why(dbc, regressor):
    for plot, model, cause in [
        (plots.plot_fitness, dbc, "no layer with constructed features"),
        (plots.plot_predictions, dbc, "for regressors"),
        (plots.plot_confidence, regressor, "for classifiers"),
        (plots.plot_confusion, regressor, "for classifiers"),
        (plots.plot_hardness, regressor, "for classifiers"),
    ]:
        with pytest.raises(ValueError, match=cause):
            plot(model)


def test_the_report_has_every_part(mdgp, mdgp_page):
    page = html.unescape(mdgp_page.read_text(encoding="utf-8"))
    best = max(mdgp.formulas_[2], key=lambda formula: formula.importance)
    for part in [
        *("300 held-out training rows", "By class", "Confusion matrix", "remaining rows by layer"),
        *("Accuracy by confidence", "Hardness by class", "GP fitness", "Importance", best.text),
    ]:
        assert part in page


def test_the_report_refers_to_nothing_outside_itself(mdgp_page):
    targets = re.findall(r'(?:href="|src="|url\()\s*(.{5})', mdgp_page.read_text(encoding="utf-8"))
    assert targets
    assert all(target.startswith(("#", "data:")) for target in targets)


def test_users_text_stays_text_in_the_report(mdgp_page):
    page = mdgp_page.read_text(encoding="utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    for name in [*LABELS, *COLUMNS]:
        assert f">{html.escape(name)}</text>" in page


def test_a_report_on_test_rows_says_so_and_takes_new_classes(dbc, tmp_path):
    X, y = TEST[0], np.append(TEST[1][:-1], "new\nline")
    page = page_of(dbc, tmp_path, X, y)
    assert "120 test rows" in page
    assert f"{f1_score(y, dbc.predict(X), average='macro'):.1%}" in page
    assert r"new\nline" in page
    assert "gate at" in page


def test_a_report_says_when_no_formula_is_used_and_ignores_the_users_style(tmp_path):
    model = MDGPForestClassifier(max_layers=1, **SMALL).fit(*TRAIN)
    with mpl.rc_context({"text.usetex": True}):
        assert "uses no formula" in page_of(model, tmp_path)
        assert mpl.rcParams["text.usetex"]


def test_a_regressors_report_shows_its_errors(regressor, tmp_path):
    X, y = make_friedman1(50, random_state=1)
    page = page_of(regressor, tmp_path, X, y)
    assert f"{r2_score(y, regressor.predict(X)):.4g}" in page
    assert "Prediction − true value" in page


def test_a_report_of_several_outputs_shows_each(tmp_path):
    X, y = make_friedman1(60, random_state=0)
    model = GCForestRegressor(max_layers=1, **SMALL).fit(X, np.column_stack([y, X[:, 0]]))
    assert "Errors, output 1" in page_of(model, tmp_path)


def test_a_refused_report_leaves_the_earlier_file(dbc, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(NotFittedError):
        write_report(DBCForestClassifier(), path)
    with pytest.raises(ValueError, match="takes a deep forest"):
        write_report(GaussianNB().fit(*TRAIN), path)
    with pytest.raises(ValueError, match="both X and y"):
        write_report(dbc, path, TEST[0])
    with pytest.raises(ValueError, match="No label in y"):
        write_report(dbc, path, TEST[0], np.arange(120) % 3)
    assert path.read_text() == "earlier"


MEASURE_THE_PAGE = """
<iframe src="report.html" width="{width}" onload="
  const page = this.contentDocument;
  const plots = [...page.querySelectorAll('svg')].map(svg => svg.getBoundingClientRect());
  document.title = [
    plots.filter(box => box.width > 250 && box.height > 150).length,
    page.querySelectorAll('script, b').length,
    page.documentElement.scrollWidth - page.documentElement.clientWidth,
  ].join(' ');
"></iframe>
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("width", [1200, 400])
def test_a_browser_draws_every_plot_within_the_window(mdgp_page, tmp_path, width):
    shutil.copy(mdgp_page, tmp_path / "report.html")
    frame = tmp_path / "frame.html"
    frame.write_text(MEASURE_THE_PAGE.format(width=width))
    command = [
        *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        *("--dump-dom", frame.as_uri()),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    drawn, injected, overflow = map(int, re.search("<title>(.*)</title>", dom)[1].split())
    assert drawn == mdgp_page.read_text(encoding="utf-8").count("<svg") == 10
    assert injected == overflow == 0
