"""The confidence level and the classes' targets, on populations whose true errors are known."""

import numpy as np
import pytest

from confidence_screening import BinnedScreener, CumulativeScreener

N_SAMPLES = 400
# A level of 0.9 allows 40 misses in 400 samples. This adds two standard deviations.
MOST_MISSES = 52
GRID = np.linspace(0, 1, 2001)[1:]
# The chance of a mistake at each confidence. Confidences are spread evenly.
POPULATIONS = {
    "falling": 0.3 * (1 - GRID) ** 2,
    "just short everywhere": np.full(len(GRID), 0.052),
    "overconfident at the top": np.where(GRID > 0.95, 0.2, 0.25 * (1 - GRID) ** 2),
}


@pytest.fixture(params=[CumulativeScreener, BinnedScreener])
def make(request):
    return request.param


def simulate(screener, mistakes, n_rows=1000, weighted=False):
    """Return how many gates truly miss an accuracy of 0.95, and the mean share that leaves."""
    rng, misses, shares = np.random.default_rng(0), 0, []
    for _ in range(N_SAMPLES):
        places = rng.integers(len(GRID), size=n_rows)
        weights = rng.exponential(size=n_rows) if weighted else None
        screener.fit(GRID[places], rng.random(n_rows) >= mistakes[places], weights)
        leaves = screener.screen(GRID)
        misses += leaves.any() and mistakes[leaves].mean() > 0.05
        shares.append(leaves.mean())
    return misses, np.mean(shares)


def test_a_level_mends_the_cumulative_gate_and_most_rows_still_leave():
    plain = CumulativeScreener(target_accuracy=0.95)
    misses, share = simulate(plain, POPULATIONS["falling"])
    assert 0.4 < misses / N_SAMPLES < 0.65
    assert (
        simulate(plain.set_params(confidence_level=0.9), POPULATIONS["falling"])[1] > 0.75 * share
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("population", POPULATIONS)
def test_the_level_is_kept(make, population, weighted):
    screener = make(target_accuracy=0.95, confidence_level=0.9)
    assert simulate(screener, POPULATIONS[population], weighted=weighted)[0] <= MOST_MISSES


def test_the_level_is_kept_for_a_rare_class_that_the_overall_target_overlooks():
    mistakes = np.array([0.1 * (1 - GRID), 0.8 * (1 - GRID) ** 0.5])  # Routine rows; incidents.

    def shares_waved_through(**parameters):
        rng, screener = np.random.default_rng(0), CumulativeScreener(**parameters)
        for _ in range(N_SAMPLES):
            places, y = rng.integers(len(GRID), size=2000), (rng.random(2000) < 0.05).astype(int)
            screener.fit(GRID[places], rng.random(2000) >= mistakes[y, places], y=y)
            yield np.mean(mistakes[1] * screener.screen(GRID))

    overall = {"target_accuracy": 0.95}
    assert np.mean(list(shares_waved_through(**overall))) > 0.2
    shares = np.array(
        list(shares_waved_through(**overall, target_recall={1: 0.9}, confidence_level=0.9))
    )
    assert (shares > 0.1).sum() <= MOST_MISSES
    assert shares.mean() > 0.03  # Not by holding every row back.


@pytest.mark.parametrize(("n_rows", "leave"), [(58, False), (59, True)])
def test_it_takes_59_right_rows_to_be_95_percent_sure_of_95_percent(make, n_rows, leave):
    screener = make(target_accuracy=0.95, confidence_level=0.95)
    for weights in (None, np.full(n_rows, 1000.0)):
        screener.fit(np.arange(n_rows), np.ones(n_rows), weights)
        assert screener.threshold_ == (0 if leave else np.inf)


@pytest.mark.parametrize(("target", "threshold"), [(0, 0), (1, np.inf)])
def test_a_target_of_0_needs_no_proof_and_one_of_1_has_none(make, target, threshold):
    screener = make(target_accuracy=target, target_recall=target, confidence_level=0.9)
    assert screener.fit([2, 1, 0], [1, 1, 0], y=[0, 0, 1]).threshold_ == threshold


CONFIDENCE = [8, 7, 6, 5, 4, 3, 2, 1]
CORRECT = [1, 1, 0, 1, 0, 1, 0, 1]
Y = ["a", "b", "b", "a", "b", "b", "a", "a"]


@pytest.mark.parametrize(
    ("target", "weights", "threshold"),
    [
        ({"b": 0.5}, None, 1),
        ({"b": 0.75}, None, 5),
        ({"b": 1}, None, 7),
        ({"a": 1}, None, 3),
        (0.75, None, 5),
        ({"b": 0.75}, [1, 1, 2, 1, 1, 1, 1, 1], 7),
        ({"b": 1}, [1, 1, 0, 1, 1, 1, 1, 1], 5),
    ],
)
def test_a_class_target_stops_above_the_mistake_that_breaks_it(make, target, weights, threshold):
    screener = make(target_accuracy=0, target_recall=target)
    assert screener.fit(CONFIDENCE, CORRECT, weights, y=Y).threshold_ == threshold


def test_rows_that_tie_with_that_mistake_stay(make):
    screener = make(target_accuracy=0, target_recall=1)
    assert screener.fit([3, 2, 2, 1], [1, 1, 0, 1], y=[0, 0, 1, 1]).threshold_ == 3


def test_a_gate_raised_for_a_class_still_meets_the_overall_target():
    screener = CumulativeScreener(target_accuracy=0.7, target_recall={"b": 1})
    screener.fit([7, 6, 5, 4, 3, 2, 1], [1, 0, 0, 1, 1, 1, 1], y=list("aabaaaa"))
    assert screener.threshold_ == 7


def test_a_class_too_small_to_vouch_for_holds_every_row_back(make):
    screener = make(target_accuracy=0.5, target_recall=0.9, confidence_level=0.9)
    assert screener.fit(np.arange(200), np.ones(200), y=np.arange(200) < 5).threshold_ == np.inf
    assert screener.fit(np.arange(200), np.ones(200), y=np.arange(200) < 50).threshold_ == 0


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "needs the true labels"),
        (Y[:3], "y has 3 rows, but confidence has 8"),
        ([Y], "y must have one value for each row"),
        ([*Y[:7], None], "missing label"),
        ([*Y[:7], np.nan], "missing label"),
        (["a"] * 8, "names 'b', but y has no such row"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(make, y, message):
    with pytest.raises(ValueError, match=message):
        make(target_recall={"b": 0.9}).fit(CONFIDENCE, CORRECT, y=y)
