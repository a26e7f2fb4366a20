"""What the scanner makes of sequences and images."""

import tracemalloc
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits

from cascade_core import (
    BinnedForestClassifier,
    CascadeClassifier,
    CascadeRegressor,
    MultiGrainedScanner,
)
from cascade_core._constructors.scanning.window import Window

DIGITS, LABELS = load_digits(n_class=4, return_X_y=True)


def scanner(**parameters):
    return MultiGrainedScanner(**{"n_estimators": 5, "random_state": 0, **parameters})


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def bumps(n_rows, seed):
    """Noisy sequences with a bump anywhere, whose form is the class."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, 100)), rng.integers(2, size=n_rows)
    forms = 4 * np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    X[np.arange(n_rows)[:, None], rng.integers(96, size=(n_rows, 1)) + np.arange(4)] += forms[y]
    return X, y


def accuracy_of_mean_vector(features, y):
    return np.mean(features.reshape(len(y), -1, 2).mean(axis=1).argmax(axis=1) == y)


def test_400_columns_and_a_window_of_100_give_301_patches_and_1806_features():
    published = MultiGrainedScanner.as_published(windows=[100], n_estimators=2)
    features = published.fit_transform(noise(9, 400), np.arange(9) % 3)
    assert published.grains_[0].patches.per_row == 301
    assert (features.shape, features.dtype) == ((9, 1806), np.float32)
    assert_allclose(features.reshape(9, 602, 3).sum(axis=2), 1, rtol=1e-5)


@pytest.mark.parametrize(
    ("paper", "shape", "sizes", "cells"),
    [
        ("gcforest", (28, 28), [(7, 7), (10, 10), (13, 13)], [36, 25, 16]),
        ("gcforest", (70,), [(4, 1), (8, 1), (17, 1)], [67, 63, 54]),
        ("dbc", (28, 28), [(7, 7), (4, 4), (3, 3)], [22**2, 25**2, 26**2]),
    ],
)
def test_the_papers_windows(paper, shape, sizes, cells):
    published = MultiGrainedScanner.as_published(paper, shape, n_estimators=1)
    published.fit(noise(4, np.prod(shape)), [0, 1, 0, 1])
    windows = [grain.patches.window for grain in published.grains_]
    assert [window.size for window in windows] == sizes
    assert [window.n_cells for window in windows] == cells


@settings(deadline=None, derandomize=True)
@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0.01, 1))
def test_the_default_work_for_a_row_is_bounded_whatever_its_shape(height, width, share):
    window = Window.of((height, width), share, "auto", "auto")
    window.check()
    assert np.prod(window.positions) <= 200
    assert window.n_cells <= 49


def test_features_equal_those_of_a_naive_scan_with_partial_edge_cells():
    images, y = noise(30, 7, 6, 2), np.arange(30) % 2
    plain = {"differences": False, "position": False, "min_samples_leaf": 1}
    fitted = scanner(windows=[(3, 2)], stride=(2, 1), pooling=2, **plain).fit(images, y)
    (grain,) = fitted.grains_
    codes = grain.patches.bins.encode(images.reshape(-1, 2)).reshape(2, 30, 7, 6)
    vectors = np.empty((30, 3, 5, 2, 2))
    for down, across, (place, forest) in product(range(3), range(5), enumerate(grain.forests)):
        patch = codes[:, :, 2 * down : 2 * down + 3, across : across + 2]
        vectors[:, down, across, place] = forest.predict(np.moveaxis(patch, 1, -1).reshape(-1, 30))
    cells = [
        vectors[:, down : down + 2, across : across + 2].mean(axis=(1, 2))
        for down, across in product((0, 2), (0, 2, 4))
    ]
    assert_allclose(fitted.transform(images), np.stack(cells, axis=1).reshape(30, -1), atol=1e-6)


def test_a_sample_of_patches_is_cut_as_all_of_them_are():
    images = noise(5, 6 * 7 * 2)
    patches = scanner(shape=(6, 7, 2), windows=[3]).fit(images, np.arange(5) % 2).grains_[0].patches
    numbers = np.arange(0, 5 * patches.per_row, 7)
    assert_array_equal(patches.cut(images, numbers), patches.cut_all(images)[:, numbers])


def test_every_form_of_the_same_images_gives_the_same_features():
    images, y = (noise(20, 6, 5, 3) > 0.5).astype(np.uint8), np.arange(20) % 2
    flat, first = images.reshape(20, -1), np.moveaxis(images, -1, 1)
    expected = scanner().fit_transform(images, y)
    for parameters, X in [
        ({"shape": (6, 5, 3), "n_jobs": 2}, np.asfortranarray(flat, np.float32)),
        ({"shape": (6, 5, 3)}, sparse.csr_array(flat)),
        ({"channels_first": True}, first),
    ]:
        assert_array_equal(scanner(**parameters).fit_transform(X, y), expected)


def test_a_row_s_features_do_not_depend_on_its_batch():
    fitted = scanner(shape=(8, 8), pooling=3, n_jobs=2).fit(DIGITS, LABELS)
    assert_array_equal(fitted.transform(DIGITS[700:701]), fitted.transform(DIGITS)[700:701])


def test_missing_and_huge_values_give_finite_features():
    X = np.sign(noise(20, 12)) * 1.7e308
    X[::3, 4] = np.nan
    assert np.isfinite(scanner().fit(X, np.arange(20) % 2).transform(X)).all()


@pytest.mark.parametrize("cv", [None, 3])
def test_whole_rows_and_groups_are_held_out(cv):
    # A group's patches all give its level away, and so its label, which is random.
    groups = np.arange(240) // 2
    X, y = groups[:, None] + noise(240, 20) / 100, (noise(120) > 0)[groups]
    X[:, :2] = 1000 * noise(240, 2)  # Or a group's rows would be known as near twins.
    leaky = scanner(cv=cv, n_estimators=20, min_samples_leaf=1, differences=False)
    assert accuracy_of_mean_vector(leaky.fit_transform(X, y), y) > 0.75
    assert accuracy_of_mean_vector(leaky.fit_transform(X, y, groups=groups), y) < 0.62
    assert accuracy_of_mean_vector(leaky.fit_transform(X[::2], y[::2]), y[::2]) < 0.62
    assert accuracy_of_mean_vector(leaky.transform(X[::2]), y[::2]) > 0.9


def test_weights_follow_their_rows_to_the_patches():
    X, y = np.zeros((30, 10)), np.arange(30) % 3
    X[:, 0] = np.arange(30)
    stumps = scanner(min_samples_leaf=1.0, n_estimators=200, windows=[3])
    vector = stumps.fit(X, y, sample_weight=np.array([0, 1, 3])[y]).transform(X)[0, :3]
    assert_allclose(vector, [0, 0.25, 0.75], atol=0.03)


def test_patches_are_never_all_held():
    X, y = noise(300, 1000), np.arange(300) % 2
    long = scanner(windows=[500], stride=1, max_patches=1000, n_estimators=1)
    long.fit_transform(X[:4], y[:4])  # Compiling takes memory too.
    tracemalloc.start()
    long.fit_transform(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 300 * 501 * 1000 / 3


def test_a_cascade_finds_a_form_wherever_it_lies():
    (X, y), new = bumps(300, 0), bumps(300, 1)
    cascade = CascadeClassifier(
        constructor=scanner(), n_estimators=30, max_layers=1, random_state=0
    )
    plain = BinnedForestClassifier(random_state=0)
    assert cascade.fit(X, y).score(*new) > 0.85 > plain.fit(X, y).score(*new)


def test_grains_take_turns_and_each_is_fitted_once():
    grains = scanner(shape=(8, 8), windows=[6, 7], keep_input=False)
    rising = iter(range(100))
    cascade = CascadeClassifier(
        constructor=grains, n_estimators=5, max_layers=3, scoring=lambda *_: next(rising)
    ).fit(DIGITS, LABELS)
    cascade.check_state()
    read = [(layer, grain) for layer, grain, _ in cascade.constructed_columns()]
    assert [grain.patches.window.size[0] for _, grain in read] == [6, 7, 6]
    assert read[0][1] is read[2][1]
    assert [record.columns for record in cascade.history_] == [72, 32 + 7 * 4, 72 + 2 * 4]


@pytest.mark.parametrize("channels_first", [False, True])
def test_importances_go_back_to_the_pixels_under_a_window(channels_first):
    images = noise(200, 12, 1, 2)
    y = images[:, 5, 0, 0] > 0
    X = (np.moveaxis(images, -1, 1) if channels_first else images).reshape(200, -1)
    shape = (2, 12) if channels_first else (12, 1, 2)
    grains = scanner(
        shape=shape, channels_first=channels_first, windows=[4], stride=4, keep_input=False
    )
    cascade = CascadeClassifier(constructor=grains, max_layers=1, random_state=0).fit(X, y)
    shares = cascade.feature_importances_
    by_step = shares.reshape(2, 12).sum(axis=0) if channels_first else shares.reshape(12, 2).sum(1)
    assert by_step[4:8].min() > 2 * np.delete(by_step, range(4, 8)).max()
    assert by_step.sum() == pytest.approx(1)


def test_numeric_targets_are_scanned_too():
    X = noise(400, 16)
    y = X[:, 6:10].sum(axis=1)
    alone = scanner(windows=[4], stride=2)
    assert alone.fit_transform(X, np.c_[y, -y]).shape == (400, 7 * 2 * 2)
    assert alone.classes_ is None
    cascade = CascadeRegressor(constructor=alone, n_estimators=20, max_layers=1, random_state=0)
    assert cascade.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.7


@pytest.mark.parametrize(
    "bad",
    [
        {"shape": (8, 9)},
        {"shape": 64},
        {"shape": (-8, -8)},
        {"channels_first": True},
        {"windows": []},
        {"windows": 3},
        {"windows": [65]},
        {"windows": [1.5]},
        {"windows": ["wide"]},
        {"stride": 0},
        {"pooling": "max"},
        {"max_patches": "all"},
        {"differences": "yes"},
        {"position": None},
        {"keep_input": 2},
        {"learners": ["boosted"]},
        {"min_samples_leaf": 0},
        {"target_type": "text"},
        {"cv": 1},
    ],
    ids=str,
)
def test_a_bad_parameter_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        scanner(**bad).fit(DIGITS[:20], LABELS[:20])


def test_images_of_another_shape_are_refused():
    fitted = scanner().fit(noise(6, 4, 5), np.arange(6) % 2)
    with pytest.raises(ValueError, match=r"rows of shape \(5, 4\)"):
        fitted.transform(noise(6, 5, 4))


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("window", {"size": (1, 1)}),
        ("window", {"size": (9, 9)}),
        ("window", {"stride": (0, 1)}),
        ("window", {"pooling": (10**12, 1)}),
        ("window", {"sides": (4, 16)}),
        ("layout", {"n_channels": 2}),
        ("layout", {"differences": False}),
    ],
)
def test_state_that_does_not_fit_together_is_refused(part, change):
    fitted = scanner(shape=(8, 8), windows=[3]).fit(DIGITS[:50], LABELS[:50])
    fitted.check_state()
    (grain,) = fitted.grains_
    patches = replace(grain.patches, **{part: replace(getattr(grain.patches, part), **change)})
    fitted.grains_ = (replace(grain, patches=patches),)
    with pytest.raises(ValueError, match="state is not valid"):
        fitted.check_state()
