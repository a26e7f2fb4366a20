import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from cascade_core.toolkit import bin_columns


def codes_of(values):
    return bin_columns(np.asarray(values)[:, None])[1][0]


def test_up_to_255_values_get_a_bin_each():
    values = np.random.default_rng(0).permutation(np.arange(255.0).repeat(3) ** 3)
    np.testing.assert_array_equal(codes_of(values), np.unique(values, return_inverse=True)[1] + 1)


@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal", "standard_cauchy"])
def test_many_values_use_most_bins_and_keep_the_extremes_apart(draw):
    codes = codes_of(np.sort(getattr(np.random.default_rng(0), draw)(size=100_000)))
    assert len(set(codes)) > 190
    assert codes[0] < codes[1] < codes[2] < codes[4]
    assert codes[-1] > codes[-2] > codes[-3] > codes[-5]


def test_a_heavy_value_among_many_gets_its_own_bin():
    values = np.r_[np.zeros(5000), np.random.default_rng(0).normal(size=5000)]
    codes = codes_of(values)
    assert codes[0] not in codes[5000:]


@pytest.mark.parametrize(
    "values",
    [
        1.7e9 + np.arange(100) / 1000,
        [-1.7e308, -1e300, 1e300, 1.7e308],
        [1.0, np.nextafter(1, 2), np.nextafter(np.nextafter(1, 2), 2)],
    ],
    ids=["timestamps", "huge", "neighbouring floats"],
)
def test_close_or_huge_values_stay_apart(values):
    assert codes_of(values).tolist() == list(range(1, len(values) + 1))


def test_missing_cells_have_their_own_bin_if_training_had_some():
    assert codes_of([np.nan, 1, 2]).tolist() == [0, 1, 2]


def test_otherwise_a_missing_cell_counts_as_a_usual_value():
    bins, _ = bin_columns(np.c_[np.arange(21.0), [9] * 6 + list(range(-15, 0))])
    missing, usual = bins.encode(np.array([[np.nan, np.nan], [10, 9]])).T
    np.testing.assert_array_equal(missing, usual)


def test_sparse_columns_bin_as_dense_ones_do():
    values = sparse.random_array((300, 40), density=0.1, format="csr", rng=0)
    np.testing.assert_array_equal(bin_columns(values)[1], bin_columns(values.toarray())[1])


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.integers(0, 900))
def test_codes_are_those_of_a_plain_search(extremes, n_ordinary):
    values = np.r_[extremes, np.random.default_rng(0).normal(size=n_ordinary)][:, None]
    bins, codes = bin_columns(values)
    bins.check()
    np.testing.assert_array_equal(codes[0], 1 + np.searchsorted(bins.edges, values[:, 0]))
    np.testing.assert_array_equal(codes, bins.encode(values))
