import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

from cascade_core import Column, Table, TableEncoder
from cascade_core.toolkit import ReadsTables, learn_table

LIBRARIES = {
    "pandas": lambda table: table.to_pandas(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
    "lazy polars": lambda table: pl.from_arrow(table).lazy(),
    "arrow": lambda table: table,
}
NOON = datetime(1970, 1, 2, 12, 0, 0, 250_000)
COLUMNS = {
    "float": (pa.array([1.5, None, nan]), "number", [1.5, nan, nan]),
    "integer": (pa.array([2**52 + 1, None, 3]), "number", [2**52 + 1, nan, 3]),
    "decimal": (pa.array([Decimal("0.1"), None, Decimal(2)]), "number", [0.1, nan, 2]),
    "boolean": (pa.array([True, None, False]), "boolean", [1, nan, 0]),
    "text": (pa.array(["b", None, "a"]), "category", [1, nan, 0]),
    "blank text": (pa.array(["b", " ", ""]), "category", [0, nan, nan]),
    "categorical": (pa.array(["b", None, "a"]).dictionary_encode(), "category", [1, nan, 0]),
    "numeric text": (pa.array(["1e3", None, " -2.5"]), "number", [1000, nan, -2.5]),
    "padded codes": (pa.array(["010", None, "9"]), "category", [1, nan, 0]),
    "date": (pa.array([date(1970, 1, 2), None, date(1969, 12, 31)]), "date", [86400, nan, -86400]),
    "iso text": (pa.array(["1970-01-02", None, "1970-01-01T01:00+01:00"]), "date", [86400, nan, 0]),
    "datetime": (pa.array([NOON, None], pa.timestamp("ns")), "date", [129600.25, nan]),
    "zoned": (
        pa.array([NOON.replace(tzinfo=UTC), None], pa.timestamp("ms", "Asia/Tokyo")),
        "date",
        [129600.25, nan],
    ),
    "duration": (pa.array([timedelta(seconds=-1.5), None]), "number", [-1.5, nan]),
    "time": (pa.array([time(1, 0, 1), None]), "number", [3601, nan]),
    "empty": (pa.array([None, None]), "empty", [nan, nan]),
}


def frame(cells, dtype=None):
    return pd.DataFrame({"c": pd.Series(cells, dtype=dtype)})


def encode(training, new=None):
    return TableEncoder().fit(training).transform(training if new is None else new)[:, 0]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("case", COLUMNS)
def test_every_library_gives_the_same_numbers(library, case):
    cells, kind, expected = COLUMNS[case]
    table = pa.table({"c": cells})
    encoder = TableEncoder().fit(LIBRARIES[library](table))
    assert encoder.columns_[0].kind == kind
    for convert in LIBRARIES.values():
        assert_array_equal(encoder.transform(convert(table))[:, 0], expected)


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (frame([1, None], "Int8"), [1, nan]),
        (frame([1.5, None], "Float32"), [1.5, nan]),
        (frame([True, None], "boolean"), [1, nan]),
        (frame(["b", None, "a"], "string"), [1, nan, 0]),
        (frame([1, 2.5, pd.NA, None, pd.NaT, "3"], object), [1, 2.5, nan, nan, nan, 3]),
        (frame([True, 1, "a", "b", 1.0], object), [1, 0, 2, 3, 0]),
        (frame([10, 9, None], "category"), [1, 0, nan]),
        (frame(pd.cut([15, 1], [0, 5, 10, 20])), [2, 0]),
        (frame(pd.period_range("2020-01", periods=2, freq="M")), [0, 1]),
        (np.ma.array([[1], [2]], mask=[[True], [False]]), [nan, 2]),
        (np.array([["b"], ["a"]]), [1, 0]),
        (np.array([["1970-01-02"], ["NaT"]], "M8[D]"), [86400, nan]),
        ([[0.1, "a"], [nan, "b"]], [0.1, nan]),
    ],
)
def test_other_dtypes_and_containers(X, expected):
    assert_array_equal(encode(X), expected)


def test_ordered_categories_keep_their_order():
    order = ["low", "mid", "high"]
    ordered = frame(["high", "low"], pd.CategoricalDtype(order, ordered=True))
    enum = pl.DataFrame({"c": ["high", "low"]}, {"c": pl.Enum(order)})
    for X in (ordered, enum, pa.table(ordered)):
        assert TableEncoder().fit(X).columns_ == (Column("c", "category", 0, tuple(order)),)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_a_numeric_array_is_not_copied(dtype):
    X = np.ones((4, 6), dtype, order="F")[:, ::2]
    assert TableEncoder().fit_transform(X) is X


@pytest.mark.parametrize("form", ["coo", "csc", "csr", "lil", "dok", "dia", "bsr"])
def test_sparse_input_becomes_csr(form):
    dense = np.array([[0, 1.5], [nan, 0]])
    values = TableEncoder().fit_transform(sparse.coo_matrix(dense).asformat(form))
    assert isinstance(values, sparse.csr_array)
    assert_array_equal(values.toarray(), dense)


def test_a_sparse_frame_stays_sparse_and_keeps_its_fill_values():
    zeros = pd.arrays.SparseArray([0, 2.0], fill_value=0)
    X = pd.DataFrame({"a": zeros, "b": pd.arrays.SparseArray([nan, 1]), "c": ["x", "y"]})
    assert_array_equal(TableEncoder().fit_transform(X).toarray(), [[0, nan, 0], [2, 1, 1]])


def test_an_identifier_is_left_out_and_not_needed_again():
    X = pd.DataFrame({"id": [f"p{i}" for i in range(40)], "age": np.arange(40) % 30})
    with pytest.warns(UserWarning, match="Left out.*'id'"):
        encoder = TableEncoder().fit(X)
    assert (encoder.dropped_, encoder.columns_) == (("id",), (Column("age", "number", 1),))
    assert list(encoder.get_feature_names_out()) == ["age"]
    for new in (X[["age"]], X.to_numpy()):
        assert_array_equal(encoder.transform(new), X[["age"]])
    assert TableEncoder().fit(X[:5]).dropped_ == ()
    assert TableEncoder().fit(X.astype({"id": "category"})).dropped_ == ()
    with pytest.raises(ValueError, match="only text that differs"):
        TableEncoder().fit(X[["id"]])


@pytest.mark.parametrize(
    "cells",
    [["1", "2"] * 10 + ["x"], [*range(20), *["x"] * 20], ["2020-01-01"] * 20 + ["x"]],
    ids=["one cell", "one marker", "dates"],
)
def test_a_stray_cell_is_refused_unless_the_dtype_is_categorical(cells):
    with pytest.raises(ValueError, match=r"Column 'c' holds .* row 20 has 'x'"):
        TableEncoder().fit(frame(cells))
    assert "x" in TableEncoder().fit(frame(cells, "category")).columns_[0].categories


@pytest.mark.parametrize("names", [["a-b", "f(x)"], [7, 3], [("a", 1), ("a", 2)]])
@pytest.mark.parametrize("extra", [np.inf, [{}]])
def test_columns_are_matched_by_name(names, extra):
    X = pd.DataFrame([[1, 2]], columns=names)
    new = pd.concat([pd.DataFrame({"extra": extra}, index=[0]), X.iloc[:, ::-1]], axis=1)
    assert_array_equal(TableEncoder().fit(X).transform(new), [[1, 2]])


def test_missing_and_repeated_columns_are_named():
    X = pd.DataFrame({"a": [1], "b": [2]})
    with pytest.raises(ValueError, match="now missing:\n- b\n"):
        TableEncoder().fit(X).transform(X[["a"]])
    for action in (TableEncoder().fit, TableEncoder().fit(X).transform):
        with pytest.raises(ValueError, match=r"more than one column.*'a'"):
            action(X[["a", "b", "a"]])


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (frame(["a", "b"]), frame(["z", "b"]), [nan, 1]),
        (frame(["a", "b"]), frame([nan]), [nan]),
        (frame([NOON]), frame([nan]), [nan]),
        (frame([1.5]), frame([pd.NaT]), [nan]),
        (frame([1.5]), frame(["2", None]), [2, nan]),
        (frame([True]), frame(["FALSE"]), [0]),
        (frame([1, 2], "category"), frame([2.0, nan, 5]), [1, nan, nan]),
        (frame([1.0, 2.0], "category"), frame(["2"]), [1]),
        (frame(["007", "x"]), pd.read_csv(io.StringIO("c\n007")), [0]),
        (frame(["007", "x"]), frame([7, "x", "7"]), [0, 1, 0]),
        (frame(["true", "unsure"]), frame([True]), [0]),
        (frame([2**60, 2**60 + 1], "category"), frame([2**60 + 1, None], "Int64"), [1, nan]),
        (frame([NOON], "category"), frame([NOON]), [0]),
    ],
)
def test_a_batch_may_come_in_another_dtype(training, new, expected):
    assert_array_equal(encode(training, new), expected)


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        ([1.5], ["tall"], "'c' held numbers in training, but now has 'tall'"),
        ([1.5], [NOON], "'c' held numbers in training, but now has dates"),
        ([NOON], [20200101], "'c' held dates in training, but now has numbers"),
        ([NOON], ["01/02/2020"], "'01/02/2020' in row 0 of column 'c' can be read in two ways"),
        (["a", "b"], [0, 1], "'c' held categories in training, but now has numbers"),
        (["07", "007"], [7], "column 'c' could be '007' or '07'"),
    ],
)
def test_a_batch_that_cannot_be_read_rightly_is_refused(training, new, message):
    with pytest.raises(ValueError, match=message):
        encode(frame(training), frame(new))


@pytest.mark.parametrize("container", [np.array, sparse.csc_array, list])
def test_infinity_is_refused_by_column(container):
    for action in (TableEncoder().fit, TableEncoder().fit([[0, 0]]).transform):
        with pytest.raises(ValueError, match="'x1' contains infinity"):
            action(container([[1, -np.inf]]))


def test_nested_cells_are_refused_by_column():
    with pytest.raises(TypeError, match=r"Column 'c' cannot be read.*not list"):
        TableEncoder().fit(pl.DataFrame({"c": [[1], [2]]}))


@pytest.mark.filterwarnings("ignore::cascade_core.DriftWarning")
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["a", "b", "new", "1", 1, 1.0, 2, True, None, nan]), min_size=1))
def test_a_row_does_not_depend_on_its_batch(cells):
    encoder = TableEncoder().fit(frame(["a", "b", "1", "True"]))
    alone = [encoder.transform(frame([cell], object))[0] for cell in cells]
    assert_array_equal(encoder.transform(frame(cells, object)), alone)


class Model(ReadsTables, BaseEstimator):
    def fit(self, X):
        self.encoder_, table = learn_table(X)
        return table

    def __sklearn_is_fitted__(self):
        return hasattr(self, "encoder_")


def test_an_estimator_gets_the_attributes_of_its_latest_table():
    model = Model()
    with pytest.raises(NotFittedError):
        model._read_table([[1]])
    with config_context(transform_output="pandas"):
        table = model.fit(frame(["a", "b"]))
        assert isinstance(model.encoder_.transform(frame(["a"])), np.ndarray)
    assert list(model.feature_names_in_) == ["c"]
    assert model.fit(table) is table
    assert not hasattr(model, "feature_names_in_")
    assert model._read_table(Table(*table)) is model._read_table(table.values) is table.values
    with pytest.raises(ValueError, match="X has 2 features, but Model is expecting 1"):
        model._read_table(np.ones((1, 2)))
    for wrong in (np.ones((1, 2)), np.ones((1, 0))):
        with pytest.raises(ValueError, match="must have 1 columns"):
            model._read_table(Table(wrong, table.columns))


@estimator_checks.parametrize_with_checks([TableEncoder()])
def test_the_encoder_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_the_encoder_names_its_output(check):
    check("TableEncoder", TableEncoder())
