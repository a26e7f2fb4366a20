import re

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cascade_core
import df_models
from cascade_core import BinnedForestClassifier, CascadeClassifier, CascadeRegressor
from df_models import DBCForestClassifier
from gp_features import GPFeatureConstructor

SMALL = {"n_estimators": 30, "max_layers": 1, "learners": ["random"], "random_state": 0}
MODELS = [getattr(df_models, name) for name in df_models.__all__ if "Forest" in name]
ESTIMATORS = [
    *MODELS,
    *(CascadeClassifier, CascadeRegressor, cascade_core.MultiGrainedScanner),
    *(BinnedForestClassifier, cascade_core.BinnedForestRegressor),
]


@pytest.mark.parametrize("Estimator", ESTIMATORS)
def test_help_describes_every_parameter_once(Estimator):
    section = Estimator.__doc__.split("Parameters\n")[1].split("Attributes\n")[0]
    described = ", ".join(re.findall(r"^(\w[\w, ]*) : ", section, re.MULTILINE)).split(", ")
    assert sorted(described) == sorted(Estimator().get_params())


@pytest.mark.parametrize("Model", [*MODELS, CascadeClassifier, CascadeRegressor])
def test_every_model_takes_a_scanner_and_ridge_scores(Model):
    X, y = load_digits(n_class=3, return_X_y=True)
    scanner = cascade_core.MultiGrainedScanner(shape=(8, 8), windows=[4], n_estimators=3)
    model = Model(scanner=scanner, ridge_scores=True, **SMALL).fit(X[::2], y[::2])
    assert model.history_[0].columns > 64
    assert model.score(X[1::2], y[1::2]) > 0.85


@pytest.mark.parametrize(
    "transformer",
    [LinearDiscriminantAnalysis(), GPFeatureConstructor(), PCA(1)],
    ids=lambda transformer: type(transformer).__name__,
)
def test_a_transformer_gives_the_forests_a_slanted_boundary(transformer):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 1)) * [1, -1] + rng.normal(size=(2400, 2)) * 0.9
    y = X[:, 0] > X[:, 1]
    plain, helped = (
        CascadeClassifier(
            constructor=each, max_depth=1, max_features=None, ridge_scores=False, **SMALL
        )
        .fit(X[:400], y[:400])
        .score(X[400:], y[400:])
        for each in (None, transformer)
    )
    assert helped > max(0.95, plain + 0.04)


@pytest.mark.parametrize(
    "transformer",
    [
        LinearDiscriminantAnalysis(),
        make_pipeline(StandardScaler(), SelectKBest(k=100), LinearDiscriminantAnalysis()),
    ],
    ids=["tagged", "inside a pipeline"],
)
def test_a_supervised_transformer_does_not_leak_the_labels(transformer):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 150)), rng.integers(2, size=400)
    model = CascadeClassifier(constructor=transformer, max_features=None, **SMALL).fit(X, y)
    assert model.held_out_score_ < 0.6
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_a_subclass_of_a_binned_forest_has_its_own_fit_called():
    calls = []

    class Noting(BinnedForestClassifier):
        def fit(self, X, y, sample_weight=None):
            calls.append(len(y))
            return super().fit(X, y, sample_weight)

    CascadeClassifier(**SMALL | {"learners": [Noting()]}, cv=3).fit(*load_iris(return_X_y=True))
    assert (len(calls), sum(calls)) == (3, 300)


def test_a_final_estimator_takes_the_place_of_the_layers_cut_off():
    scores = iter([3, 2, 1, 0, 0])
    model = DBCForestClassifier(
        final_estimator="extra", scoring=lambda *_: next(scores), target_accuracy=1, patience=2
    )
    rng = np.random.default_rng(0)
    model.fit(rng.normal(size=(200, 3)), rng.integers(2, size=200))
    assert [(record.layer, record.kept) for record in model.history_] == [(1, True), (2, True)]


@pytest.mark.parametrize(
    ("y", "are_classes"),
    [(np.arange(100) % 40, True), (np.arange(100), False), (np.arange(100) % 40 * 7 + 20, False)],
)
def test_classifiers_and_transformers_agree_on_what_classes_are(y, are_classes):
    X = np.random.default_rng(0).normal(size=(100, 3))
    gp = GPFeatureConstructor(n_generations=2, n_features_per_class=1, random_state=0).fit(X, y)
    assert (gp.features_.labels != (None,)) == are_classes
    if are_classes:
        assert len(CascadeClassifier(**SMALL).fit(X, y).classes_) == 40
    else:
        with pytest.raises(ValueError, match="regression target"):
            CascadeClassifier(**SMALL).fit(X, y)
