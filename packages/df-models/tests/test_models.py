"""What each model adds to the cascade."""

import subprocess
import sys

import deap.base
import deap.gp
import deap.tools
import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score

from cascade_core import CascadeClassifier
from confidence_screening import BinnedScreener
from df_models import (
    DBCForestClassifier,
    GCForestClassifier,
    GCForestCSClassifier,
    GCForestRegressor,
    MDGPConstructor,
    MDGPForestClassifier,
    RidgeConstructor,
    save,
)
from gp_features import GPFeatureConstructor

CLASSIFIERS = [MDGPForestClassifier, DBCForestClassifier, GCForestCSClassifier, GCForestClassifier]
QUICK = {"n_estimators": 15, "random_state": 0}


def dosing(n_rows=500):
    """Three classes by a ratio, with awkward names, text and gaps."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, (n_rows, 4)), columns=["mg/dL", "a-b", "f(x)", "a"])
    y = np.array(["low", "mid", "top"])[np.digitize(X["mg/dL"] / X["a-b"], [1.3, 3])]
    X["ward"] = rng.choice(["east", "west", None], n_rows)
    X.loc[::9, "a"] = np.nan
    return X, y


def every_layer_gains():
    scores = iter(range(99))
    return lambda model, X, y, sample_weight=None: next(scores)


def fit_two_layers(**parameters):
    settings = {**QUICK, "max_layers": 2, "scoring": every_layer_gains(), **parameters}
    return MDGPForestClassifier.as_published(**settings).fit(*dosing())


@pytest.fixture
def gp_fits(monkeypatch):
    """The keyword arguments of each fit of the GP constructor."""
    calls, fit = [], GPFeatureConstructor.fit

    def spy(self, X, y, **arguments):
        calls.append(arguments)
        return fit(self, X, y, **arguments)

    monkeypatch.setattr(GPFeatureConstructor, "fit", spy)
    return calls


@pytest.mark.parametrize(
    ("model", "trees", "cv", "patience"),
    [
        (MDGPForestClassifier, 4 * 50, 5, 1),
        (DBCForestClassifier, 2 * 50, 3, 2),
        (GCForestCSClassifier, 2 * 100, 3, 4),
        (GCForestClassifier, 8 * 500, 3, 4),
    ],
)
def test_as_published_is_the_papers_cascade(model, trees, cv, patience):
    fitted = model.as_published(max_layers=1).fit(*dosing(60))
    assert (fitted.history_[0].trees, fitted.patience) == (trees * cv, patience)
    assert (fitted.decision, fitted.blend_layers, fitted.group_repeats) == ("argmax", False, False)


def test_published_mdgp_reads_evolved_features_and_vectors_but_not_the_columns(gp_fits):
    model = fit_two_layers()
    assert model.history_[1].columns == len(model.formulas_[2]) + 4 * 3
    assert gp_fits[0]["context"].shape == (500, 4 * 3)
    assert [len(rows) < 450 for rows in gp_fits[0]["rows"]] == [True] * 3
    assert model.fitness_logs_[2].shape == (3, 20, 2)


def test_ablation_no_of_evolves_features_for_layer_1(gp_fits):
    model = fit_two_layers(construct_first_layer=True)
    assert model.history_[0].columns == len(model.formulas_[1])
    assert gp_fits[0]["context"] is gp_fits[0]["rows"] is None


def test_ablation_no_hr_keeps_every_row(gp_fits):
    fit_two_layers(resampling="none")
    assert [len(rows) for rows in gp_fits[0]["rows"]] == [500] * 3


def test_ablation_d_rus_evens_the_sides(gp_fits):
    labels = fit_two_layers(resampling="random").training_labels_
    assert [(labels[rows] == c).mean() for c, rows in enumerate(gp_fits[0]["rows"])] == [0.5] * 3


def test_ablation_no_md_has_one_population(gp_fits):
    model = fit_two_layers(per_class=False)
    assert len(gp_fits[0]["rows"]) == 1
    assert {formula.label for formula in model.formulas_[2]} == {None}


def test_weights_reach_the_fitness_tree(gp_fits):
    labels = fit_two_layers(class_weight={"top": 5}).training_labels_
    weights = gp_fits[0]["sample_weight"]
    np.testing.assert_allclose(weights / weights.min(), np.where(labels == 2, 5, 1))


def test_formulas_evaluate_to_the_columns_that_the_model_uses():
    X, y = dosing()
    X = X.iloc[:, :3]
    model = MDGPForestClassifier(**QUICK, scoring=every_layer_gains(), max_layers=2).fit(X, y)
    *_, (_, features, importances) = model.constructed_columns()
    assert [formula.importance for formula in model.formulas_[2]] == importances.tolist()
    assert [formula.text for formula in model.formulas_[2]] == ["`mg/dL` / `a-b`"]
    for formula, value in zip(model.formulas_[2], features.transform(X.to_numpy())[0], strict=True):
        expression = formula.to_sympy()
        cells = {symbol: X[symbol.name].iloc[0] for symbol in expression.atoms(sympy.Symbol)}
        assert float(expression.subs(cells)) == pytest.approx(value, rel=1e-6)


def test_later_layers_share_one_climb():
    model = MDGPForestClassifier(**QUICK, scoring=every_layer_gains(), max_layers=3).fit(*dosing())
    assert list(map(str, model.formulas_[2])) == list(map(str, model.formulas_[3]))
    assert list(model.fitness_logs_) == list(set(model.logbook_.select("layer"))) == [2]


def test_a_search_that_finds_nothing_leaves_the_model_as_it_is_without_gp(gp_fits):
    X, y = dosing(200)
    X, settings = X[["f(x)", "a"]], {**QUICK, "max_layers": 2}
    off = MDGPForestClassifier(**settings, n_features_per_class=0).fit(X, y)
    assert not gp_fits
    on = MDGPForestClassifier(**settings).fit(X, y)
    assert (len(gp_fits), on.formulas_) == (1, {})
    assert on.history_[1].score == off.history_[1].score


def test_mdgp_takes_deaps_types_but_does_not_save_them(tmp_path):
    X = np.random.default_rng(0).normal(size=(400, 6))
    pset, toolbox = deap.gp.PrimitiveSet("main", 6), deap.base.Toolbox()
    pset.addPrimitive(np.hypot, 2)
    toolbox.register("select", deap.tools.selBest)
    extensions = {"operators": pset, "toolbox": toolbox, "initial_formulas": ["hypot(x0, x1)"]}
    model = MDGPForestClassifier(**QUICK, **extensions, max_layers=2)
    model.fit(X, np.hypot(X[:, 0], X[:, 1]) > 1)
    compute = deap.gp.compile(model.formulas_[2][0].to_deap(), model.primitive_set_)
    np.testing.assert_allclose(compute(*X.T), np.hypot(X[:, 0], X[:, 1]))
    with pytest.raises(ValueError, match="operators is a PrimitiveSet"):
        save(model, tmp_path / "model.dforest")


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_importances_are_on_the_users_columns(model):
    X, y = dosing()
    X.insert(0, "id", [f"row {number}" for number in range(len(X))])
    with pytest.warns(UserWarning, match="Left out"):
        importances = model(**QUICK).fit(X, y).feature_importances_
    assert importances[0] == 0
    assert importances.sum() == pytest.approx(1)
    assert importances[1:3].min() > 3 * importances[3:].max()


def test_mdgp_beats_a_random_forest_on_imbalanced_classes():
    X, y = make_classification(
        3000, 12, n_informative=6, n_classes=4, weights=[0.7, 0.2, 0.07], random_state=0
    )
    ours, theirs = (
        f1_score(y[800:], model.fit(X[:800], y[:800]).predict(X[800:]), average="macro")
        for model in (MDGPForestClassifier(random_state=0), RandomForestClassifier(random_state=0))
    )
    assert ours > theirs + 0.05


@pytest.mark.parametrize("model", [DBCForestClassifier, GCForestCSClassifier])
def test_screening_sends_most_easy_rows_home_early(model):
    X, y = load_digits(return_X_y=True)
    fitted = model(**QUICK).fit(X, y)
    assert fitted.history_[1].rows < len(y) / 2
    assert fitted.held_out_score_ > 0.95


@pytest.mark.parametrize(
    "model",
    [
        MDGPForestClassifier(screen=BinnedScreener()),
        CascadeClassifier(
            constructor=[RidgeConstructor(), MDGPConstructor()], screen=BinnedScreener()
        ),
    ],
)
def test_mdgp_features_combine_with_the_binned_gate(model):
    X, y = dosing()
    first, second, *_ = model.set_params(**QUICK).fit(X, y).history_
    assert second.rows < first.rows
    assert second.columns > first.columns + 4 * 3
    assert model.score(X, y) > 0.95


def test_ridge_scores_are_out_of_fold():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 400)), rng.integers(2, size=300)
    model = CascadeClassifier(constructor=RidgeConstructor(), **QUICK).fit(X, y)
    assert model.history_[1].columns == 400 + 2 * 2 + 7 * 2
    assert model.held_out_score_ < 0.6


@pytest.mark.parametrize("model", [MDGPForestClassifier, DBCForestClassifier, GCForestClassifier])
@pytest.mark.parametrize("columns", ["gaussian", "binary"])
def test_with_random_labels_the_held_out_accuracy_is_honest(model, columns):
    gaps = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(4000, 6))
        X, y = X > 0 if columns == "binary" else X, rng.integers(2, size=4000)
        fitted = model(random_state=seed).fit(X[:800], y[:800])
        reported = (fitted.decide(fitted.held_out_proba_) == y[:800]).mean()
        gaps.append(reported - fitted.score(X[800:], y[800:]))
    assert abs(np.mean(gaps)) < 0.05


@pytest.mark.parametrize("model", [*CLASSIFIERS, GCForestRegressor])
def test_one_seed_gives_one_model_for_any_n_jobs_and_leaves_global_state_alone(model):
    X, y = load_digits(n_class=4, return_X_y=True)
    before = np.random.get_state()[1].copy(), np.random.get_state()[2]  # noqa: NPY002
    alone, threaded = (model(**QUICK, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 3))
    model(n_estimators=2).fit(X[:50], y[:50])
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002
    method = "predict" if model is GCForestRegressor else "predict_proba"
    np.testing.assert_array_equal(getattr(alone, method)(X + 1), getattr(threaded, method)(X + 1))
    np.testing.assert_array_equal(alone.feature_importances_, threaded.feature_importances_)


def test_verbose_shows_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    MDGPForestClassifier(**QUICK, verbose=1).fit(*dosing())
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Layer 2, GP populations" in printed.err


def test_importing_the_package_loads_nothing_heavy():
    script = "import df_models, sys; print({'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
