import errno
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit

from cascade_core import BinnedForestClassifier, CascadeClassifier, MultiGrainedScanner
from confidence_screening import CumulativeScreener
from df_models import (
    GCForestClassifier,
    GCForestRegressor,
    MDGPConstructor,
    MDGPForestClassifier,
    ModelFileError,
    load,
    save,
)
from df_models.model_file import files
from gp_features import GPFeatureConstructor

SAVED = Path(__file__).with_name("saved_models")
X = np.random.default_rng(0).normal(size=(60, 4))
Y = (X[:, 0] * X[:, 1] > 0).astype(int)
SMALL = {"n_estimators": 4, "max_layers": 2, "random_state": 0}
SMALL_GP = {"population_size": 8, "n_generations": 2, "n_features_per_class": 2}


@pytest.fixture(scope="module")
def reloaded(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.dforest"

    def save_and_load(model):
        save(model, path)
        return load(path)

    return save_and_load


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(hnp.arrays(float, (20, 3), elements=st.floats(-1e300, 1e300) | st.just(np.nan)))
def test_saving_and_loading_change_nothing(reloaded, table):
    model = MDGPForestClassifier(**SMALL, **SMALL_GP, construct_first_layer=True).fit(table, Y[:20])
    again = reloaded(model)
    per_row = {"held_out_exit_layer_", "held_out_proba_", "training_labels_"}
    assert vars(again).keys() == vars(model).keys() - per_row
    assert again.predict_proba(table).tobytes() == model.predict_proba(table).tobytes()
    assert_array_equal(again.feature_importances_, model.feature_importances_)
    assert repr(again.formulas_) == repr(model.formulas_)
    assert repr(again.history_) == repr(model.history_)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([-1, 10], np.int8),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([1, 2], np.float32),
        np.array([False, True]),
        np.array(["007", "猫"]),
        np.array(["NA", "a\0"], object),
        np.array([b"a", b"\xff"]),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
        np.array(["2020-01-01", "2021-01-01"], "M8[s]"),
        np.array([1, 2], "m8[s]"),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_labels_come_back_the_same(reloaded, classes):
    model = BinnedForestClassifier(n_estimators=2).fit(X, classes[Y])
    assert_array_equal(reloaded(model).predict(X), model.predict(X), strict=True)
    gp = GPFeatureConstructor(**SMALL_GP, target_type="classes").fit(X, classes[Y])
    assert reloaded(gp).features_.labels == gp.features_.labels


@pytest.mark.parametrize(
    "parameters",
    [
        {"class_weight": {0: 1, np.int64(1): 2.5}, "max_time": np.inf},
        {"decision": np.array([[0, 1], [5, 0]]), "n_estimators": np.int32(3)},
        {"decision": [[0, 1], [5, 0]], "screen": CumulativeScreener(target_accuracy=0.9)},
        {"cv": KFold(3, shuffle=True, random_state=1)},
        {"cv": GroupKFold(2)},
        {"cv": PredefinedSplit(np.arange(60) % 2)},
        {"cv": list(KFold(2).split(X))},
        {"learners": ["extra", BinnedForestClassifier(n_estimators=2)]},
        {"constructor": MultiGrainedScanner(windows=[2], n_estimators=2)},
        {"constructor": [MDGPConstructor(gp=GPFeatureConstructor(**SMALL_GP), first_layer=1)]},
        {"constructor": GPFeatureConstructor(**SMALL_GP)},
        {"random_state": np.random.RandomState(3)},
    ],
    ids=lambda parameters: "+".join(parameters),
)
def test_parameters_come_back_and_fit_the_same_model(reloaded, parameters):
    groups = np.arange(60) // 2 if isinstance(parameters.get("cv"), GroupKFold) else None
    model = CascadeClassifier(**SMALL | parameters).fit(X, Y, groups=groups)
    again = reloaded(model)
    assert_array_equal(again.predict_proba(X), model.predict_proba(X))
    refitted = [each.fit(X, Y, groups=groups).predict_proba(X) for each in (model, again)]
    assert_array_equal(*refitted)


def test_several_outputs_and_the_choice_of_container_are_kept(reloaded):
    regressor = GCForestRegressor(**SMALL).fit(X, X[:, :2])
    assert_array_equal(reloaded(regressor).predict(X), regressor.predict(X))
    gp = GPFeatureConstructor(**SMALL_GP).set_output(transform="pandas").fit(pd.DataFrame(X), Y)
    pd.testing.assert_frame_equal(reloaded(gp).transform(X), gp.transform(X))


def test_a_model_that_compresses_like_a_bomb_still_loads(reloaded):
    model = BinnedForestClassifier(n_estimators=1).fit(X, Y)
    model.oob_decision_function_ = np.zeros((2_000_000, 2))
    assert reloaded(model).oob_decision_function_.shape == (2_000_000, 2)


class Subclass(GCForestClassifier):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GCForestClassifier(**SMALL, learners=["extra", LogisticRegression()]), r"learners\[1\]"),
        (GCForestClassifier(**SMALL, final_estimator=LogisticRegression()), "final_estimator"),
        (GCForestClassifier(**SMALL, scoring=lambda *_, **__: 0.0), "scoring is a function"),
        (LogisticRegression(), "it is a LogisticRegression"),
        (Subclass(**SMALL), "it is a Subclass"),
    ],
)
def test_a_model_that_holds_code_is_refused_and_nothing_is_written(model, message, tmp_path):
    with pytest.raises(ModelFileError, match=f"{message}.*pickle"):
        save(model.fit(X, Y), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_an_unfitted_model_is_refused(tmp_path):
    with pytest.raises(NotFittedError):
        save(GCForestClassifier(), tmp_path / "model")


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def fail(array):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "model"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(files, "pack", fail)
    with pytest.raises(OSError, match="No space"):
        save(load(SAVED / "dbc.dforest"), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"earlier")


def test_a_process_that_dies_while_saving_leaves_the_earlier_file_whole(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"earlier")
    program = (
        "import os, sys; from df_models.model_file import files;"
        "files.pack = lambda array: os._exit(9); files.save(files.load(sys.argv[1]), sys.argv[2])"
    )
    ended = subprocess.run([sys.executable, "-c", program, SAVED / "dbc.dforest", path])
    assert (ended.returncode, path.read_bytes()) == (9, b"earlier")
