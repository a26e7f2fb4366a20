"""Hardness, the four instance types, and the checks of labels and probabilities."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from imbalance_resample import instance_hardness, instance_types

PROBA = [[0.75, 0.25], [0.125, 0.875], [1.0, 0.0]]


@pytest.mark.parametrize(
    "y",
    [
        [0, 1, 1],
        [-1, 10, 10],
        [False, True, True],
        [1.0, 3.0, 3.0],
        ["007", "NA", "NA"],
        pd.Series([2**60, 2**60 + 1, 2**60 + 1], dtype="Int64"),
        pd.Series(["a", "b", "b"], index=[7, 5, 3], dtype="category"),
        pl.Series(["a", "b", "b"]),
    ],
)
def test_hardness_is_the_probability_that_the_true_class_lacks(y):
    assert instance_hardness(PROBA, y).tolist() == [0.25, 0.125, 1]


def test_classes_name_the_columns_in_any_order_and_may_have_no_rows():
    assert instance_hardness(PROBA, ["a"] * 3, classes=["z", "a"]).tolist() == [0.75, 0.125, 1]


def test_rounding_past_one_gives_no_negative_hardness():
    assert instance_hardness(np.float32([[1.0000001]]), [0]).tolist() == [0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([0.81, 0.19, 0], "EPCI"),
        ([0.19, 0, 0.81], "EPII"),
        ([0.8, 0.2, 0], "NPCI"),
        ([0.2, 0.8, 0], "NPII"),
        ([0.01, 0.5, 0.49], "NPII"),
        ([0.4, 0.4, 0.2], "NPCI"),
    ],
)
def test_the_four_types_wherever_the_true_class_stands(row, expected, dtype):
    proba = np.array([np.roll(row, shift) for shift in range(3)], dtype)
    assert instance_types(proba, [0, 1, 2], threshold=0.2).tolist() == [expected] * 3


@pytest.mark.parametrize(
    ("proba", "y", "classes", "message"),
    [
        (PROBA, [0, 1], None, "a row for each of the 2 labels"),
        (PROBA, [0, 1, 2], None, "a column for each of the 3 classes"),
        ([0.2, 0.8], [0, 1], None, r"got shape \(2,\)"),
        ([[np.nan]], [0], None, "NaN"),
        ([[2.5]], [0], None, "from 0 to 1"),
        ([[-0.5]], [0], None, "from 0 to 1"),
        ([["high"]], [0], None, "proba must hold numbers"),
        ([], [], None, "0 samples"),
        (PROBA, [0, 1, np.nan], None, "missing labels"),
        (PROBA, ["a", "b", None], None, "missing labels"),
        (PROBA, ["a", "b", np.nan], None, "missing labels"),
        (PROBA, pd.Series(["a", "b", None], dtype="string"), None, "missing labels"),
        (PROBA, [0.5, 1, 1], None, "continuous"),
        (PROBA, [0, 1, 2], [0, 1], "label 2, which is not in classes"),
        (PROBA, [0, 0, 0], [0, 0], "twice"),
        (PROBA, [0, 1, 1], 2, "list of labels"),
    ],
)
def test_bad_input_is_refused_with_its_cause(proba, y, classes, message):
    with pytest.raises(ValueError, match=message):
        instance_hardness(proba, y, classes)


def test_a_threshold_that_would_let_two_classes_be_sure_is_refused():
    with pytest.raises(ValueError, match="threshold"):
        instance_types(PROBA, [0, 1, 1], threshold=0.6)
