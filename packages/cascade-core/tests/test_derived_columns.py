"""Target statistics of categories, and the calendar of dates."""

import numpy as np
import pandas as pd
import pytest

from cascade_core import CascadeClassifier, CascadeRegressor, LayerData, Monitor
from cascade_core._constructors.columns.calendar import CalendarConstructor
from cascade_core._constructors.columns.categories import CategoryConstructor
from cascade_core._data.encoder import learn_table
from cascade_core._data.folds import HoldOut
from cascade_core._data.targets import Targets

SMALL = {"n_estimators": 30, "max_layers": 1, "random_state": 0}


def construct(constructor, X, targets, hold_out=None):
    hold_out = hold_out or HoldOut.out_of_bag(np.arange(len(X)))
    rng = np.random.default_rng(0)
    data = LayerData(1, learn_table(X)[1], targets, None, hold_out, None, None, rng, 1, Monitor())
    return constructor.construct(data)


def shops(n_levels, n_rows):
    rng = np.random.default_rng(0)
    shop = rng.integers(n_levels, size=n_rows)
    X = pd.DataFrame({"shop": [f"s{i}" for i in shop], "noise": rng.normal(size=n_rows)})
    return X, rng.permutation(n_levels)[shop]


def test_a_category_of_many_levels_is_learnt_and_gets_the_credit():
    X, rank = shops(600, 8000)
    y = rank % 2
    model = CascadeClassifier(**SMALL).fit(X[:6000], y[:6000])
    assert model.score(X[6000:], y[6000:]) > 0.98
    assert model.feature_importances_[0] > 0.9
    plain = CascadeClassifier(derive_columns=False, **SMALL).fit(X[:6000], y[:6000])
    assert plain.score(X[6000:], y[6000:]) < 0.8


def test_a_category_is_learnt_in_regression():
    X, y = shops(600, 8000)
    assert CascadeRegressor(**SMALL).fit(X[:6000], y[:6000]).score(X[6000:], y[6000:]) > 0.97


def test_a_rows_statistic_ignores_the_labels_of_its_fold():
    X, rank = shops(20, 400)
    y, folds = rank % 2, np.arange(400) % 4
    changed, in_fold = y.copy(), np.flatnonzero(folds == 0)
    changed[in_fold[:6]] = y[in_fold[:6]][::-1]  # The prior stays as it was.
    assert (changed != y).any()
    before, after = (
        construct(CategoryConstructor(), X, Targets.of_classes(each, 2), HoldOut(folds, folds))[1]
        for each in (y, changed)
    )
    np.testing.assert_array_equal(before[in_fold], after[in_fold])
    assert (before != after).any()


def test_no_statistics_for_noise_few_levels_or_the_groups_themselves():
    X, rank = shops(100, 2000)
    noise = np.random.default_rng(1).integers(2, size=2000)
    few, few_rank = shops(4, 2000)
    for table, y, hold_out in [
        (X, noise, None),
        (few, few_rank % 2, None),
        (X, rank % 2, HoldOut.out_of_bag(rank)),
    ]:
        made = construct(CategoryConstructor(), table, Targets.of_classes(y, 2), hold_out)[1]
        assert made.shape == (2000, 0)


def test_rows_of_no_weight_add_nothing_and_unknown_levels_get_the_prior():
    X, rank = shops(20, 600)
    weights = np.arange(600) < 300
    steps = [
        construct(CategoryConstructor(), X, Targets.of_classes(y, 2, weights))[0]
        for y in (rank % 2, np.where(weights, rank % 2, 1))
    ]
    np.testing.assert_array_equal(steps[0].statistics, steps[1].statistics)
    assert steps[0].transform(np.array([[np.nan, 0], [99, 0]])).tolist() == [[0], [0]]


def test_many_classes_get_few_statistics():
    X, rank = shops(200, 4000)
    y = rank % 40
    assert construct(CategoryConstructor(), X, Targets.of_classes(y, 40))[1].shape[1] == 6
    assert CascadeClassifier(**SMALL).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.95


def test_the_calendar_has_the_parts_that_vary():
    moments = pd.to_datetime(["2024-02-29 09:30", "1969-12-28 23:00", None])
    X = pd.DataFrame({"moment": moments, "day": moments.normalize()})
    step, made = construct(CalendarConstructor(), X, Targets.of_classes(np.arange(3), 3))
    np.testing.assert_array_equal(made, [[3, 9.5, 2, 3, 2], [6, 23, 12, 6, 12], [np.nan] * 5])
    assert step.sources().toarray().argmax(axis=1).tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(ValueError, match="other columns"):
        step.check(1)


def test_the_weekday_is_learnt():
    days = pd.date_range("2022-01-01", periods=500)
    X, y = pd.DataFrame({"day": days}), days.day_of_week >= 5
    assert CascadeClassifier(**SMALL).fit(X[:400], y[:400]).score(X[400:], y[400:]) == 1
