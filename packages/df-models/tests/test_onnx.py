"""An exported model must answer in ONNX Runtime as it does in Python."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from deap import gp
from numpy.testing import assert_allclose
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

from cascade_core import (
    BinnedForestClassifier,
    BinnedForestRegressor,
    CascadeClassifier,
    RidgeConstructor,
)
from df_models import (
    DBCForestClassifier,
    GCForestClassifier,
    GCForestCSClassifier,
    GCForestRegressor,
    MDGPForestClassifier,
    load,
    save,
    to_onnx,
)
from df_models._cli import main
from df_models._onnx import graph
from gp_features import GPFeatureConstructor

pytestmark = pytest.mark.filterwarnings("ignore::cascade_core.DriftWarning")

SAVED = Path(__file__).with_name("saved_models")
CLASSIFIERS = [MDGPForestClassifier, DBCForestClassifier, GCForestCSClassifier, GCForestClassifier]
SMALL = {"n_estimators": 6, "random_state": 0}
SHORT_SEARCH = {"population_size": 12, "n_generations": 3, "n_features_per_class": 3}


def layers(n):
    """Settings that keep so many layers, by a score that always improves."""
    scores = itertools.count()
    return {**SMALL, "max_layers": n, "scoring": lambda *_, **__: next(scores)}


def tickets(n_rows, seed):
    rng = np.random.default_rng(seed)
    a, b, c, noise = rng.normal(size=(4, n_rows))
    shop, day = rng.integers(14, size=n_rows), rng.integers(-900, 900, n_rows)
    amount = a * b + a + 3 * (shop % 2) - 1 + (day % 7 < 2) + 0.3 * noise
    words = rng.choice([f"word{i}" for i in range(30)], (n_rows, 5))
    endings = np.where(amount > 1, "Went well!", "went (a) badly")
    X = pd.DataFrame(
        {
            "a": a,
            "b": b,
            "c": np.where(c > 1, np.nan, c),
            "ok": a > c,
            "shop": [f"Shop {number}" if number else None for number in shop],
            "when": pd.to_datetime(day * 86400 + rng.integers(86400, size=n_rows), unit="s"),
            "note": [" ".join([*own, end]) for own, end in zip(words, endings, strict=True)],
        }
    )
    X.loc[::17, ["when", "note"]] = None
    return X, amount


TRAIN, AMOUNT = tickets(400, 0)
LABELS = np.array(["low", "mid", "high"])[np.digitize(AMOUNT, [0.5, 2])]
NEW = tickets(600, 1)[0]
NEW.loc[::5, "shop"] = NEW["shop"].str.upper()
NEW.loc[::11, ["shop", "a"]] = "never seen", np.nan
NUMBERS, NEW_NUMBERS = (X[["a", "b", "c"]] for X in (TRAIN, NEW))


def start(model):
    exported = to_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported.SerializeToString(), options)


def feed(session, X):
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    inputs = {}
    for each in session.get_inputs():
        cells = X[columns[each.name]]
        if each.type == "tensor(string)":
            cells = cells.astype(object).fillna("").to_numpy()
        elif cells.dtype.kind == "M":
            cells = ((cells - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy()
        else:
            cells = cells.to_numpy(np.float64)
        inputs[each.name] = cells.reshape(-1, 1)
    return inputs


def assert_close(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert_allclose(found, expected, rtol=0, atol=1e-7)


def assert_agrees(model, X):
    session = start(model)
    prediction, *others = session.run(None, feed(session, X))
    if is_classifier(model):
        assert_close(others[0], model.predict_proba(X))
        assert prediction.tolist() == model.predict(X).tolist()
    else:
        assert not others
        assert_close(prediction, model.predict(X))
    return session


def steps_of(model):
    return {type(step).__name__ for _, step, _ in model.constructed_columns()}


@pytest.fixture(scope="module")
def fitted():
    return GCForestClassifier(**SMALL, max_layers=1).fit(TRAIN, LABELS)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_classifier_agrees_on_text_dates_and_gaps(kind):
    model = kind(**layers(3)).fit(TRAIN, LABELS)
    assert model.n_layers_ > 1
    assert steps_of(model) >= {"Calendar", "CategoryStatistics"}
    assert_agrees(model, NEW)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_published_classifier_agrees(kind):
    search = SHORT_SEARCH if kind is MDGPForestClassifier else {}
    assert_agrees(kind.as_published(**layers(3), **search).fit(TRAIN, LABELS), NEW)


@pytest.mark.parametrize("make", [GCForestRegressor, GCForestRegressor.as_published])
@pytest.mark.parametrize("y", [AMOUNT, AMOUNT[:, None], np.c_[AMOUNT, 1000 - 50 * AMOUNT**2]])
def test_a_regressor_agrees_in_the_shape_of_its_targets(make, y):
    assert_agrees(make(**layers(2)).fit(TRAIN, y), NEW)


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("n_classes", [3, 11, 140])
def test_rows_leave_at_the_same_gates_even_if_they_tie_with_them(n_classes, calibrate):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(14, size=(1500, 3)), columns=["a", "b", "c"])
    y = (X["a"] * 14 + X["b"] + (rng.random(1500) < X["c"] / 30)) * n_classes // 197
    model = GCForestCSClassifier(
        **layers(3),
        learners=["random"] * 3,
        ridge_scores=False,
        calibrate=calibrate,
        large_table=None,
    ).fit(X[:1000], y[:1000].astype(str))
    assert len(set(model.exit_layer(X))) > 1
    session = assert_agrees(model, X)
    early = X[model.exit_layer(X) == 1][:5]
    assert session.run(None, feed(session, early))[0].tolist() == model.predict(early).tolist()


def test_repeated_rows_are_recalled_whatever_their_bits():
    rng = np.random.default_rng(0)
    cells = [0.0, -0.0, 1.0, -2.0, 0.1, 1 - 2**-24, 1 - 2**-30, 1e-40, 1e-60, 1e39, -1e39, np.nan]
    distinct = pd.DataFrame(rng.choice(cells, (150, 4)), columns=list("abcd"))
    rows = rng.integers(150, size=600)
    y = rng.integers(2, size=150)[rows]
    model = GCForestClassifier(**layers(2)).fit(distinct.iloc[rows], y)
    assert model.cascade_.layers[-1].strength < np.inf
    assert_agrees(model, pd.concat([distinct, distinct * 3]))


@pytest.mark.parametrize(
    "operators",
    [
        ("add", "sub", "ln", "log"),
        ("mul", "quotient", "exp", "ratio", "div"),
        ("add", "sin", "cos", "neg", "abs"),
        ("power", "min", "max", "sqrt", "square", "cube"),
    ],
)
def test_formulas_agree_where_their_values_tie(operators):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(-1, 12, (3000, 4)), columns=list("abcd"))
    y = X["a"] * X["b"] > X["c"] * X["d"] + rng.normal(size=3000) * 8
    model = MDGPForestClassifier(
        **layers(2), search="published", operators=operators, n_generations=5, learners=["extra"]
    ).fit(X[:800], y[:800])
    assert model.formulas_
    assert_agrees(model, X)


def test_a_law_that_the_search_found_is_exported():
    X = pd.DataFrame(itertools.product(range(1, 6), repeat=4), columns=list("abcd"))
    y = np.sign(X["a"] * X["b"] - X["c"] * X["d"])
    model = MDGPForestClassifier(**SMALL, max_layers=2).fit(X, y)
    assert model.formulas_
    assert_agrees(model, pd.concat([X, X * 1e200, X - 3]))


def test_our_constructors_and_a_final_estimator_are_exported():
    constructors = [GPFeatureConstructor(**SHORT_SEARCH, search="published"), RidgeConstructor()]
    model = CascadeClassifier(
        **layers(2), learners=["extra"], constructor=constructors, final_estimator="boosted"
    ).fit(TRAIN, LABELS)
    assert steps_of(model) >= {"Transformed", "RidgeScores"}
    assert_agrees(model, NEW)


def test_the_ridge_scores_of_a_wide_table_agree():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 300))).add_prefix("c")
    model = GCForestRegressor(**SMALL, max_layers=1, learners=["extra"])
    assert_agrees(model.fit(X[:80], X.sum(axis=1)[:80]), X)


def test_the_calendar_holds_in_any_century():
    days = np.random.default_rng(0).integers(-60_000, 80_000, 3000)
    X = pd.DataFrame({"when": pd.to_datetime(days * 86400 + days % 3 * 43199, unit="s")})
    y = X["when"].dt.month + X["when"].dt.day_of_week / 7 + X["when"].dt.hour / 24
    model = GCForestRegressor(**SMALL, max_layers=1, learners=["extra"]).fit(X[:500], y[:500])
    assert_agrees(model, X)


@pytest.mark.parametrize(
    "decision", ["argmax", "f1_macro", "balanced_accuracy", [[0, 9, 1], [1, 0, 1], [4, 1, 0]]]
)
@pytest.mark.parametrize("make", [GCForestClassifier, GCForestClassifier.as_published])
def test_each_decision_rule_agrees(make, decision):
    model = make(**SMALL, max_layers=1, learners=["random"]).fit(NUMBERS, LABELS)
    assert_agrees(model.set_params(decision=decision), NEW_NUMBERS)


def test_a_class_without_weight_is_never_predicted():
    model = GCForestClassifier(**layers(2), class_weight={"mid": 0}).fit(NUMBERS, LABELS)
    assert_agrees(model, NEW_NUMBERS)


@pytest.mark.parametrize(
    ("classes", "dtype"),
    [
        (np.array([False, True]), bool),
        (np.array([-3, 70], np.int8), np.int64),
        (np.array([1, 2**63 + 1], np.uint64), np.uint64),
        (np.array([1.0, 2.0]), np.float64),
        (np.array([1, 2], object), np.int64),
        (np.array(["", "größer"]), object),
    ],
)
def test_labels_keep_their_kind(classes, dtype):
    model = BinnedForestClassifier(**SMALL).fit(NUMBERS, classes[1 * (AMOUNT > 1)])
    session = assert_agrees(model, NEW_NUMBERS)
    assert session.run(["prediction"], feed(session, NEW_NUMBERS))[0].dtype == dtype


@pytest.mark.parametrize("y", [AMOUNT, np.ones(len(AMOUNT))], ids=["deep", "single leaves"])
def test_a_forest_of_many_trees_agrees(y):
    assert_agrees(BinnedForestRegressor(n_estimators=140, random_state=0).fit(TRAIN, y), NEW)


@pytest.mark.parametrize("path", sorted(SAVED.rglob("*.dforest")), ids=str)
def test_each_released_file_is_exported_or_refused_by_name(path):
    model = load(path)
    if "scanning" in path.stem or path.stem == "gp":
        with pytest.raises(ValueError, match=r"MultiGrainedScanner|GPFeatureConstructor"):
            to_onnx(model)
    else:
        assert_agrees(model, pd.read_csv(path.with_name("rows.csv"), parse_dates=["day"]))


def test_the_inputs_are_the_columns_that_are_read():
    X = TRAIN.assign(nothing=np.nan, key=[f"K{row}" for row in range(len(TRAIN))])
    with pytest.warns(UserWarning, match="Left out"):
        model = GCForestClassifier(**SMALL, max_layers=1).fit(X, LABELS)
    session = assert_agrees(model, X)
    assert [(each.name, each.type, each.shape) for each in session.get_inputs()] == [
        (name, "tensor(string)" if name in ("shop", "note") else "tensor(double)", ["rows", 1])
        for name in TRAIN
    ]
    assert [each.name for each in session.get_outputs()] == ["prediction", "probabilities"]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == sorted({*LABELS})


def test_only_a_name_that_onnx_cannot_have_is_changed():
    names = ["prediction", "prediction_input", "", "_3", "größe (m²)/\n", "rows", "probabilities"]
    model = BinnedForestClassifier(**SMALL).fit(TRAIN.set_axis(names, axis=1), LABELS)
    session = assert_agrees(model, NEW.set_axis(names, axis=1))
    assert [each.name for each in session.get_inputs()] == [
        *("prediction_input_input", "prediction_input", "_input"),
        *(*names[3:6], "probabilities_input"),
    ]


def test_the_columns_of_an_array_are_numbered():
    X = NUMBERS.to_numpy(np.float32)
    model = GCForestClassifier(**SMALL, max_layers=1).fit(X, LABELS)
    inputs = {f"x{at}": X[:, [at]].astype(np.float64) for at in range(3)}
    assert_allclose(start(model).run(None, inputs)[1], model.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("n_rows", [0, 1, 256, 257])
def test_a_row_does_not_depend_on_its_batch(fitted, n_rows):
    session = start(fitted)
    labels, proba = session.run(None, feed(session, NEW[:n_rows]))
    assert labels.tolist() == fitted.predict(NEW)[:n_rows].tolist()
    assert_close(proba, fitted.predict_proba(NEW)[:n_rows])


def test_an_infinity_is_a_gap(fitted):
    session = start(fitted)
    proba = session.run(None, feed(session, NEW.assign(a=np.inf, c=-np.inf)))[1]
    assert_allclose(proba, fitted.predict_proba(NEW.assign(a=np.nan, c=np.nan)), atol=1e-7)


class Contrary(GCForestClassifier):
    def predict_proba(self, X):
        return 1 - super().predict_proba(X)


def with_own_function():
    primitives = gp.PrimitiveSet("main", 3)
    primitives.addPrimitive(np.hypot, 2, name="hypot")
    return MDGPForestClassifier(
        **layers(2), **SHORT_SEARCH, search="published", operators=primitives
    )


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: GCForestClassifier(**layers(1), learners=["random", GaussianNB()]), "GaussianNB"),
        (lambda: GCForestClassifier(**layers(1), final_estimator=GaussianNB()), "GaussianNB"),
        (lambda: CascadeClassifier(**layers(1), constructor=PCA(2)), "PCA"),
        (lambda: Contrary(**layers(1)), "Contrary"),
        (with_own_function, "hypot"),
        (GaussianNB, "GaussianNB"),
    ],
)
def test_a_users_code_is_refused_by_name_and_an_earlier_file_stays(make, name, tmp_path):
    model, path = make().fit(NUMBERS.fillna(0), LABELS), tmp_path / "model.onnx"
    path.write_text("earlier")
    with pytest.raises(ValueError, match=f"Cannot export.*{name}"):
        to_onnx(model, path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        to_onnx(GCForestClassifier())


def test_a_model_too_large_for_the_format_is_refused(fitted, monkeypatch):
    monkeypatch.setattr(graph, "MOST_BYTES", 10_000)
    with pytest.raises(ValueError, match="2 GiB"):
        to_onnx(fitted)


def test_the_command_writes_what_runs_without_our_packages(fitted, tmp_path):
    save(fitted, tmp_path / "model.dforest")
    assert main(["export", str(tmp_path / "model.dforest")]) == 0
    assert onnx.load(tmp_path / "model.onnx") == to_onnx(fitted)
    assert {each.domain for each in to_onnx(fitted).opset_import} == {"", "ai.onnx.ml"}
    program = """if True:
        import numpy, onnxruntime
        session = onnxruntime.InferenceSession("model.onnx")
        gaps = {"tensor(string)": "", "tensor(double)": numpy.nan}
        inputs = {each.name: numpy.array([[gaps[each.type]]]) for each in session.get_inputs()}
        print(session.run(["prediction"], inputs)[0][0])"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert [printed.strip()] == fitted.predict(pd.DataFrame([dict.fromkeys(TRAIN)])).tolist()


def test_the_command_remembers_spellings_of_a_gap(tmp_path):
    X = TRAIN.drop(columns="when").fillna({"c": -999, "shop": "SHOP 1", "note": "went well"})
    X.assign(label=LABELS).to_csv(tmp_path / "rows.csv", index=False)
    markers = ["--missing=-999", "--missing=SHOP 1", "--missing=went well"]
    fit = ["fit", str(tmp_path / "rows.csv"), "--target", "label", "--set", "max_layers=1"]
    assert main([*fit, *markers, "--jobs", "1", "--output", str(tmp_path / "model.dforest")]) == 0
    assert_agrees(load(tmp_path / "model.dforest"), X)


def test_the_command_says_why_it_cannot_export(tmp_path, capsys, monkeypatch):
    output = ["--output", str(tmp_path / "model.onnx")]
    assert main(["export", str(SAVED / "dbc_scanning.dforest"), *output]) == 1
    assert "scanning" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert main(["export", str(SAVED / "dbc.dforest"), *output]) == 1
    assert "df-models[onnx]" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
