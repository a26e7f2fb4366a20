"""Where each gate falls: the paper's example, the edge cases, and slow exact twins."""

from fractions import Fraction
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confidence_screening import BinnedScreener, CumulativeScreener

both_screeners = pytest.mark.parametrize("screener", [CumulativeScreener, BinnedScreener])
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def count_leaving(screener, marks, confidence=None, weights=None):
    """Fit on rows marked + (right) or - (wrong), by default in falling confidence."""
    correct = [mark == "+" for mark in marks.replace(" ", "")]
    if confidence is None:
        confidence = np.linspace(1, 0.5, len(correct))
    return screener.fit(confidence, correct, weights).screen(confidence).sum()


def test_the_papers_twelve_rows_give_both_gates():
    rows = "++ ++ -- +- -+ --"
    assert count_leaving(CumulativeScreener(target_accuracy=0.7), rows) == 7
    assert count_leaving(BinnedScreener(target_accuracy=0.7, bin_size=2), rows) == 4


@pytest.mark.parametrize(
    ("screener", "target"), [(CumulativeScreener, 0.9), (BinnedScreener, 0.85)]
)
def test_the_default_target_is_the_published_share_of_the_error(screener, target):
    fitted = screener().fit(np.arange(10), [0] * 3 + [1] * 7)
    assert fitted.target_accuracy_ == pytest.approx(target)


@both_screeners
def test_a_row_at_the_gate_leaves(screener):
    fitted = screener().fit([0.9, 0.8, 0.7, 0.6], [1, 1, 0, 0])
    assert fitted.threshold_ == 0.8
    assert fitted.screen([0.8, np.nextafter(0.8, 0), 1]).tolist() == [True, False, True]


@pytest.mark.parametrize("n_right", range(1, 10))
def test_rows_exactly_at_the_target_pass(n_right):
    rows = "-" * (10 - n_right) + "+" * n_right + "-" * 10
    assert count_leaving(CumulativeScreener(target_accuracy=n_right / 10), rows) == 10
    assert count_leaving(BinnedScreener(target_accuracy=n_right / 10, bin_size=10), rows) == 10


@both_screeners
def test_ties_stay_together(screener):
    assert count_leaving(screener(target_accuracy=1), "++++-", [9, 8, 7, 7, 7]) == 2


@both_screeners
def test_no_row_leaves_when_the_surest_rows_fail(screener):
    fitted = screener(target_accuracy=0.9)
    assert count_leaving(fitted, "--++") == 0
    assert fitted.threshold_ == np.inf


@both_screeners
@pytest.mark.parametrize("n_rows", [1, 2, 7, 250])
def test_every_row_leaves_when_none_is_wrong(screener, n_rows):
    assert count_leaving(screener(), "+" * n_rows) == n_rows


def test_every_row_leaves_when_no_bin_fails():
    assert count_leaving(BinnedScreener(target_accuracy=0.5, bin_size=2), "+- -+ ++") == 6


def test_bins_shrink_on_small_data():
    assert count_leaving(BinnedScreener(), "+" * 45 + "-" * 5) == 40


def test_a_short_last_bin_joins_the_bin_before_it():
    assert count_leaving(BinnedScreener(target_accuracy=0.8, bin_size=4), "++++ ++++ -") == 9
    assert count_leaving(BinnedScreener(target_accuracy=0.9, bin_size=4), "++++ ++++ -") == 4


def test_a_long_run_of_ties_is_not_held_back_by_the_few_rows_below_it():
    assert count_leaving(BinnedScreener(), "+" * 950 + "-" * 50, [1] * 950 + [0.5] * 50) == 950


@both_screeners
def test_a_heavy_mistake_closes_the_gate_earlier(screener):
    gate = screener(target_accuracy=0.6)
    rows, confidence = "+ ++-", [2, 1, 1, 1]
    assert count_leaving(gate, rows, confidence) == 4
    assert count_leaving(gate, rows, confidence, weights=[1, 1, 1, 9]) == 1
    assert count_leaving(gate, rows, confidence, weights=[1e307, 1e307, 1e307, 1.7e308]) == 1


@st.composite
def rows_with_ties(draw):
    """Rows of (confidence, correct, weight), and a shuffled copy."""
    row = st.tuples(st.integers(-9, 9), st.sampled_from([1, 1, 1, 0]), st.integers(0, 4))
    rows = [*draw(st.lists(row, max_size=40)), (0, 1, 1)]
    return rows, draw(st.permutations(rows))


def accuracy(rows):
    return Fraction(sum(ok * weight for _, ok, weight in rows), sum(row[2] for row in rows))


def slow_cumulative_gate(rows, target):
    gates = {row[0] for row in rows}
    passing = [gate for gate in gates if accuracy([r for r in rows if r[0] >= gate]) >= target]
    return min(passing, default=np.inf)


def slow_binned_gate(rows, target, size):
    if len(rows) < 2 * size:
        size = max(1, len(rows) // 5)
    bins = []
    for _, ties in groupby(sorted(rows, reverse=True), key=lambda row: row[0]):
        if not bins or len(bins[-1]) >= size:
            bins.append([])
        bins[-1] += ties
    if len(bins) > 2 and len(bins[-1]) < size:
        bins[-2:] = [bins[-2] + bins[-1]]
    gate = np.inf
    for members in bins:
        if accuracy(members) < target:
            break
        gate = members[-1][0]
    return gate


@pytest.mark.parametrize("weighted", [False, True])
@seeded
@given(rows_with_ties(), st.fractions(0, 1, max_denominator=6), st.integers(1, 12))
def test_gates_equal_their_slow_twins_in_any_row_order(weighted, orders, fraction, size):
    rows, shuffled = orders
    rows = [row for row in rows if row[2]] if weighted else [(*row[:2], 1) for row in rows]
    target = 1 - fraction * (1 - accuracy(rows))
    columns = list(zip(*shuffled, strict=True))[: 3 if weighted else 2]

    cumulative = CumulativeScreener(error_fraction=float(fraction)).fit(*columns)
    binned = BinnedScreener(error_fraction=float(fraction), bin_size=size).fit(*columns)

    assert cumulative.threshold_ == slow_cumulative_gate(rows, target)
    assert binned.threshold_ == slow_binned_gate(rows, target, size)
    assert binned.threshold_ >= cumulative.threshold_


@both_screeners
@seeded
@given(rows_with_ties(), st.floats(0, 1))
def test_the_rows_that_leave_meet_the_target(screener, orders, target):
    confidence, correct, weights = np.array(orders[1]).T
    leaves = screener(target_accuracy=target).fit(confidence, correct, weights).screen(confidence)
    assert (weights * correct)[leaves].sum() >= (target - 1e-9) * weights[leaves].sum()
