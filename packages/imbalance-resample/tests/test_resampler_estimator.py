"""The resampler as an estimator: cross-validation, containers, pipelines and conformance."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedKFold, ShuffleSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from imbalance_resample import OVAHardnessResampler

X, Y = make_blobs([90, 20, 10], centers=[[0, 0], [3, 0], [0, 3]], random_state=0)
PROBA = LogisticRegression().fit(X, Y).predict_proba(X)


def quick(**parameters):
    defaults = {"estimator": ExtraTreesClassifier(3), "cv": 2, "random_state": 0}
    return OVAHardnessResampler(**defaults | parameters)


def messy_frame():
    frame = pd.DataFrame(
        {
            "dose (mg/dL)": pd.array(X[:, 0] * 1e300, dtype="Float64"),
            "ward": np.array(["a", "b", "c"])[Y],
            "grade": pd.Categorical(["low", "high"] * 60, ["low", "high"], ordered=True),
            "visits": pd.array(range(120), dtype="Int16"),
            "smoker": pd.array([True, False] * 60, dtype="boolean"),
            "seen": pd.date_range("2020-01-01", periods=120),
            "notes": None,
        },
        index=np.arange(120)[::-1],
    )
    frame.iloc[0] = None
    return frame


@parametrize_with_checks([quick()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_column_names_are_recorded():
    check_dataframe_column_names_consistency("OVAHardnessResampler", quick())


def test_the_estimator_is_cross_validated():
    folds = list(RepeatedKFold(n_splits=3, n_repeats=2, random_state=0).split(X))
    model = LogisticRegression()
    repeats = [
        cross_val_predict(model, X, Y, cv=cv, method="predict_proba")
        for cv in (folds[:3], folds[3:])
    ]
    fitted = quick(estimator=model, cv=folds).fit(X, Y)
    np.testing.assert_equal(fitted.class_rows_, fitted.class_rows(Y, np.mean(repeats, axis=0)))


def test_rows_of_one_group_are_held_out_together():
    shared_groups = []

    class Spy(KNeighborsClassifier):
        def predict_proba(self, X):
            distances, _ = self.kneighbors(X)
            shared_groups.append((distances == 0).any())
            return super().predict_proba(X)

    patients = np.arange(len(Y)) % 12
    quick(estimator=Spy()).fit(patients[:, None], Y, groups=patients)
    assert shared_groups == [False, False]


def test_the_estimator_sees_the_users_labels():
    names = np.array(["z", "y", "x"])[Y]
    model = DecisionTreeClassifier(class_weight={"x": 5, "y": 1, "z": 1})
    assert quick(estimator=model).fit(X, names).classes_.tolist() == ["x", "y", "z"]


def test_one_seed_gives_the_same_rows_for_any_class_names_and_jobs():
    renamed = quick(n_jobs=2).fit(X, np.array([10, 3, -1])[Y])
    np.testing.assert_equal(renamed.class_rows_[::-1], quick().fit(X, Y).class_rows_)


@pytest.mark.parametrize("strategy", ["hardness", "random"])
def test_the_global_generator_is_left_alone(strategy):
    before = np.random.get_state()  # noqa: NPY002
    quick(strategy=strategy, random_state=None).fit(X, Y)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@pytest.mark.parametrize("y", [[0, 0, 0, 0, 1], [0, 1, 1], [0, 1], [7, 7, 7], [0] * 20 + [1, 2, 2]])
def test_tiny_classes_survive(y):
    _, kept = quick(estimator=LogisticRegression(), cv=5).fit_resample(X[: len(y)], y)
    assert set(kept) == set(y)


def test_the_default_estimator_reads_values_beyond_float32():
    values = np.vstack([[np.nan, 0], X[1:]])
    extreme = quick(estimator=None).fit(values * [1e300, 1] + [0, 1e9], Y)
    np.testing.assert_equal(extreme.class_rows_, quick(estimator=None).fit(values, Y).class_rows_)


def test_a_pandas_frame_keeps_its_dtypes_and_index():
    frame = messy_frame()
    labels = pd.Series(Y, index=frame.index, name="outcome", dtype="category")
    resampler = quick(estimator=None, threshold=0.3)
    kept, kept_labels = resampler.fit_resample(frame, labels)
    assert len(kept) < len(frame)
    pd.testing.assert_frame_equal(kept, frame.iloc[resampler.sample_indices_])
    pd.testing.assert_series_equal(kept_labels, labels.iloc[resampler.sample_indices_])


@pytest.mark.parametrize(
    ("table", "column"), [(pl.from_pandas, pl.Series), (pa.table, lambda y: pa.chunked_array([y]))]
)
def test_polars_and_arrow_tables_keep_their_schema(table, column):
    frame, labels = table(messy_frame()), column(Y)
    resampler = quick(estimator=None, threshold=0.3)
    kept, kept_labels = resampler.fit_resample(frame, labels)
    assert kept.schema == frame.schema
    assert type(kept_labels) is type(labels)
    assert len(kept) < len(frame)
    np.testing.assert_array_equal(kept_labels, Y[resampler.sample_indices_])


@pytest.mark.parametrize(
    "container", [np.asfortranarray, np.ndarray.tolist, sparse.csc_matrix, sparse.coo_array]
)
def test_other_containers_come_back_as_they_went_in(container):
    values = X.astype(np.float32)
    given = container(values)
    resampler = OVAHardnessResampler()
    kept, labels = resampler.fit_resample(given, tuple(Y), PROBA)
    rows = resampler.sample_indices_
    assert type(kept) is type(given)
    assert getattr(kept, "dtype", np.float32) == np.float32
    np.testing.assert_array_equal(kept.toarray() if sparse.issparse(kept) else kept, values[rows])
    assert labels == tuple(Y[rows])


def test_an_imbalanced_learn_pipeline_trains_on_the_kept_rows_and_predicts_all():
    pipeline = make_pipeline(quick(), KNeighborsClassifier(3))
    search = GridSearchCV(pipeline, {"ovahardnessresampler__threshold": [0.05, 0.4]}, cv=2)
    resampler, model = search.fit(X, Y).best_estimator_
    assert model.n_samples_fit_ == len(resampler.sample_indices_) < len(X)
    assert search.predict(X).shape == Y.shape


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("threshold", value) for value in (-0.1, 0.6, np.nan, "low")],
        *[("cv", value) for value in (1, "five", ShuffleSplit(2, random_state=0))],
        *[("random_state", value) for value in (-1, "seed")],
        *[("n_jobs", value) for value in (0, 1.5)],
        ("strategy", "smote"),
        ("estimator", LinearSVC()),
    ],
)
def test_a_bad_parameter_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        quick(**{name: value}).fit(X, Y)


def test_labels_of_another_length_are_refused():
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        quick().fit(X[1:], Y, PROBA)
