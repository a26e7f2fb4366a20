"""The compiled grower against naive twins and scikit-learn's tree."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from cascade_core import Monitor
from cascade_core._data.folds import HoldOut
from cascade_core._trees.fitting import grow_forests
from cascade_core._trees.settings import KINDS, ForestSettings
from cascade_core.toolkit import Targets, bin_columns, tree_importances


def make_data(seed=0, n_rows=300, n_classes=4):
    """Few enough values for a bin each, and random weights so that no two splits tie."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 200, (n_rows, 5)).astype(float)
    signal = X[:, 0] + X[:, 1] * (X[:, 2] > 100) + rng.normal(0, 40, n_rows)
    labels = np.argsort(np.argsort(signal)) * n_classes // n_rows
    return X, labels, signal / 100, rng.uniform(0.5, 2, n_rows)


def grow(codes, targets, hold_out=None, **settings):
    forests = [ForestSettings(**{"kind": "extra", "n_estimators": 1, **settings})]
    rng = np.random.default_rng(0)
    return grow_forests(codes, targets, forests, hold_out, rng, 1, Monitor())[0]


def grow_cart(monkeypatch, codes, targets, **settings):
    resolve = ForestSettings.resolve
    monkeypatch.setattr(
        ForestSettings, "resolve", lambda *a, **k: resolve(*a, **k)._replace(bootstrap=False)
    )
    return grow(codes, targets, kind="random", max_features=None, **settings)


def naive_leaves(forest, tree, codes):
    nodes = forest.trees.nodes[forest.trees.node_starts[tree] :]
    reached = []
    for row in codes.T:
        node = 0
        while nodes[node, 0] > 0:
            column, threshold = divmod(nodes[node, 1], 256)
            node = nodes[node, 0] + (row[column] > threshold)
        reached.append(node)
    return np.array(reached), nodes


def naive_vectors(forest, tree, codes):
    reached, nodes = naive_leaves(forest, tree, codes)
    leaves, one_hot = forest.trees.leaves[forest.trees.leaf_starts[tree] :], np.eye(4)
    return np.array([(leaves if kind else one_hot)[detail] for kind, detail in nodes[reached]])


@pytest.mark.parametrize("n_classes", [2, 3, 12])
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 25},
        {"min_samples_split": 70},
        {"min_weight_fraction_leaf": 0.08},
    ],
    ids=lambda limits: next(iter(limits)),
)
def test_a_classification_tree_is_scikit_learns(monkeypatch, n_classes, limits):
    X, labels, _, weights = make_data(n_classes=n_classes)
    _, codes = bin_columns(X)
    ours = grow_cart(monkeypatch, codes, Targets.of_classes(labels, n_classes, weights), **limits)
    theirs = DecisionTreeClassifier(**limits).fit(X, labels, weights)
    np.testing.assert_allclose(ours.predict(codes), theirs.predict_proba(X), atol=1e-6)
    np.testing.assert_allclose(ours.importances, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_a_regression_tree_is_scikit_learns(monkeypatch, n_outputs):
    X, labels, signal, weights = make_data()
    y = np.c_[signal, labels][:, :n_outputs]
    _, codes = bin_columns(X)
    ours = grow_cart(monkeypatch, codes, Targets.of_numbers(y, weights), min_samples_leaf=15)
    theirs = DecisionTreeRegressor(min_samples_leaf=15).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(codes), theirs.predict(X).reshape(y.shape), atol=1e-6)
    np.testing.assert_allclose(ours.importances, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("kind", ["extra", "completely_random"])
def test_importances_of_random_thresholds_are_the_falls_in_gini(kind):
    X, labels, _, weights = make_data()
    _, codes = bin_columns(X)
    forest = grow(codes, Targets.of_classes(labels, 4, weights), kind=kind)
    falls = np.zeros(len(codes))

    def impurity(rows):
        totals = np.bincount(labels[rows], weights[rows])
        return totals.sum() - (totals**2).sum() / totals.sum()

    def visit(node, rows):
        child, detail = forest.trees.nodes[node]
        if child > 0:
            column, threshold = divmod(detail, 256)
            left, right = rows & (codes[column] <= threshold), rows & (codes[column] > threshold)
            falls[column] += impurity(rows) - impurity(left) - impurity(right)
            visit(child, left)
            visit(child + 1, right)

    visit(0, np.ones(len(X), bool))
    np.testing.assert_allclose(forest.importances, falls / falls.sum(), atol=1e-9)
    np.testing.assert_array_equal(forest.predict(codes), np.eye(4)[labels])


def test_the_fitness_tree_gives_ties_to_the_preferred_columns():
    X, labels, *_ = make_data(n_classes=2)
    _, codes = bin_columns(np.c_[X, X])
    importances = tree_importances(codes, Targets.of_classes(labels, 2), n_preferred=5)
    assert importances[:5].sum() == pytest.approx(1)
    assert importances.argmax() == 0


@pytest.mark.parametrize("kind", KINDS)
def test_prediction_is_the_mean_of_naive_walks(kind):
    X, labels, *_ = make_data()
    bins, codes = bin_columns(X)
    forest = grow(codes, Targets.of_classes(labels, 4), kind=kind, n_estimators=3, max_depth=6)
    new = bins.encode(make_data(seed=1)[0])
    expected = np.mean([naive_vectors(forest, tree, new) for tree in range(3)], axis=0)
    np.testing.assert_allclose(forest.predict(new), expected)


def test_random_thresholds_respect_the_smallest_leaf():
    X, labels, *_ = make_data()
    _, codes = bin_columns(X)
    forest = grow(codes, Targets.of_classes(labels, 4), min_samples_leaf=7)
    sizes = np.unique(naive_leaves(forest, 0, codes)[0], return_counts=True)[1]
    assert sizes.min() == 7


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("folds", [np.full(60, -1), np.arange(60) // 20], ids=["bag", "fold"])
def test_a_held_out_vector_knows_nothing_of_its_own_unit(kind, folds):
    units = np.arange(60) // 2
    _, codes = bin_columns(np.random.default_rng(0).normal(size=(60, 3)))
    hold_out = HoldOut(units, folds)
    forest = grow(codes, Targets.of_classes(units, 30), hold_out, kind=kind, n_estimators=40)
    assert not forest.predict(codes, hold_out)[np.arange(60), units].any()
    assert forest.predict(codes)[np.arange(60), units].mean() > 0.35


def test_a_row_that_no_tree_left_out_gets_the_prior():
    X, labels, *_ = make_data()
    _, codes = bin_columns(X)
    hold_out = HoldOut.out_of_bag(np.arange(len(X)))
    forest = grow(codes, Targets.of_classes(labels, 4), hold_out, n_estimators=2)
    has_prior = (forest.predict(codes, hold_out) == 0.25).all(axis=1)
    assert has_prior.mean() == pytest.approx(0.632**2, abs=0.08)


def test_reading_small_nodes_by_row_gives_the_same_trees(monkeypatch):
    X, labels, *_ = make_data()
    arguments = bin_columns(X)[1], Targets.of_classes(labels, 4)
    by_column = grow(*arguments, n_estimators=5)
    monkeypatch.setattr("cascade_core._trees.sample._CACHED_CELLS", 0)
    np.testing.assert_equal(tuple(grow(*arguments, n_estimators=5).trees), by_column.trees)


def test_trees_that_overflow_one_buffer_are_the_same_trees(monkeypatch):
    X, labels, *_ = make_data()
    arguments = bin_columns(X)[1], Targets.of_classes(labels, 4)
    whole = grow(*arguments, n_estimators=9, max_depth=9)
    monkeypatch.setattr("cascade_core._trees.fitting._NODES_PER_CALL", 100)
    np.testing.assert_equal(tuple(grow(*arguments, n_estimators=9, max_depth=9).trees), whole.trees)
