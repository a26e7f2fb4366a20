"""Wide sparse tables stay sparse, and give the trees that dense ones would."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from cascade_core import BinnedForestClassifier, CascadeClassifier, CascadeRegressor, Monitor
from cascade_core._cascade.hashing import hash_values
from cascade_core._trees import sparse_codes
from cascade_core._trees.fitting import grow_forests
from cascade_core._trees.settings import ForestSettings
from cascade_core._trees.sparse_codes import SparseCodes, bin_table, dense_rows, stack_codes
from cascade_core.toolkit import Targets, bin_columns


@pytest.fixture
def always_sparse(monkeypatch):
    monkeypatch.setattr(sparse_codes, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(sparse_codes, "_MOST_STORED", 1)


def mixed_columns():
    """Empty, rare, common and full columns, with negative and missing cells."""
    rng = np.random.default_rng(0)
    X = rng.integers(-20, 60, (600, 40)) * (rng.random((600, 40)) < np.linspace(0, 1, 40) ** 3)
    return np.where(rng.random(X.shape) < 0.002, np.nan, X), rng


def documents(n_rows, n_columns, seed=0):
    """Each class has twenty words of its own among 3,000, hashed to the columns."""
    rng = np.random.default_rng(seed)
    y, words = rng.integers(3, size=n_rows), rng.integers(60, 3000, (n_rows, 10))
    words[:, :2] = 20 * y[:, None] + rng.integers(20, size=(n_rows, 2))
    columns = np.random.default_rng(0).permutation(n_columns)[words].ravel()
    cells = rng.uniform(0.2, 1, words.size), (np.arange(n_rows).repeat(10), columns)
    return sparse.csr_array(cells, (n_rows, n_columns)), y


def test_sparse_codes_are_the_dense_ones(always_sparse):
    X, _ = mixed_columns()
    (bins, codes), (_, expected) = bin_table(sparse.csr_array(X), 1), bin_columns(X)
    assert isinstance(codes, SparseCodes)
    np.testing.assert_array_equal(dense_rows(codes), expected)
    np.testing.assert_array_equal(bins.encode(sparse.csr_array(X)), expected)
    both = dense_rows(stack_codes([codes, expected[-3:]]))
    np.testing.assert_array_equal(both, np.vstack([expected, expected[-3:]]))


def test_a_sparse_row_has_the_hash_of_the_dense_one():
    X, _ = mixed_columns()
    np.testing.assert_array_equal(hash_values(sparse.csr_array(X)), hash_values(X))


@pytest.mark.parametrize("n_outputs", [2, 9, -1, -2], ids=["2", "9", "number", "numbers"])
@pytest.mark.parametrize("least_leaf", [4, 15])
def test_a_tree_learns_the_same_from_sparse_codes(always_sparse, n_outputs, least_leaf):
    X, rng = mixed_columns()
    weights = rng.uniform(0.5, 2, len(X))
    if n_outputs > 0:
        targets = Targets.of_classes(rng.integers(n_outputs, size=len(X)), n_outputs, weights)
    else:
        targets = Targets.of_numbers(rng.normal(size=(len(X), -n_outputs)), weights)
    settings = ForestSettings(
        kind="random", n_estimators=1, max_features=None, max_depth=5, min_samples_leaf=least_leaf
    )

    def grow(codes):
        rng = np.random.default_rng(0)
        (forest,) = grow_forests(codes, targets, [settings], None, rng, 1, Monitor())
        leaves = forest.trees.leaves
        return len(forest.trees.nodes), np.sort(leaves, axis=0)

    (n_nodes, leaves), expected = (
        grow(bin_table(sparse.csr_array(X), 1)[1]),
        grow(bin_columns(X)[1]),
    )
    assert n_nodes == expected[0] > 9
    np.testing.assert_allclose(leaves, expected[1])


@pytest.mark.parametrize(
    "model",
    [
        BinnedForestClassifier(n_estimators=10),
        BinnedForestClassifier(n_estimators=40, kind="completely_random"),
        CascadeClassifier(n_estimators=10),
        CascadeClassifier(learners=["boosted"], ridge_scores=False, max_layers=1),
        CascadeClassifier(learners=["extra"], n_estimators=10, large_table=None, max_layers=2),
    ],
    ids=["random", "completely random", "cascade", "boosted", "two layers"],
)
def test_a_million_hashed_columns_are_learnt(model):
    (X, y), (new, truth) = documents(2000, 2**20), documents(300, 2**20, seed=1)
    model.set_params(random_state=0).fit(X, y)
    assert model.score(new, truth) > 0.8
    assert model.feature_importances_.shape == (2**20,)
    telling = np.random.default_rng(0).permutation(2**20)[:60]
    assert model.feature_importances_[telling].sum() > 0.1
    np.testing.assert_allclose(model.predict_proba(new[:3].toarray()), model.predict_proba(new[:3]))
    model.check_state()


def test_a_sparse_regression():
    (X, y), (new, truth) = documents(2000, 3000), documents(300, 3000, seed=1)
    assert CascadeRegressor(n_estimators=10, random_state=0).fit(X, y).score(new, truth) > 0.8


def test_the_table_is_never_dense():
    X, y = documents(5000, 60_000)
    forest = BinnedForestClassifier(n_estimators=2).fit(X, y)
    tracemalloc.start()
    forest.fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5000 * 60_000 / 3  # As codes, the dense table would take a byte for each cell.
