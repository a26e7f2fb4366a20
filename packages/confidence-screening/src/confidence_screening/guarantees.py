"""The stricter gates: targets that hold beyond the sample, and for each true class.

`risk` is the accepted chance that a gate misses its target in the long run. With None, the sample
is taken at its word.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincc

from confidence_screening.ranking import Floats, Ranking, meets_target, passing_prefixes


def trusted_prefixes(
    ranking: Ranking, allowed_error: float, risk: float | None
) -> NDArray[np.bool_]:
    """Mark the last row of each prefix that meets the target, all of them together at `risk`.

    Among many tests, some would pass by luck. So prefixes are tested in order, and only until one
    fails. Since the first have too few rows to prove anything, testing starts afresh each time the
    length doubles. Each start gets a share of the risk, and hands it on if none of its tests fails.
    """
    if risk is None or allowed_error == 1:
        return passing_prefixes(ranking, allowed_error)
    ends = np.flatnonzero(ranking.ends_run)
    weights = ranking.weights.cumsum()[ends]
    sizes = _effective_rows(weights, np.square(ranking.weights).cumsum()[ends])
    luck = _chance_of_so_few(ranking.errors.cumsum()[ends] / weights, sizes, allowed_error)
    lengths = len(ranking.doubt) >> np.arange(len(ranking.doubt).bit_length())
    could_pass = (1 - allowed_error) ** lengths <= risk
    starts = np.unique(ends.searchsorted(lengths[could_pass] - 1))
    trusted, level = np.zeros(len(ranking.doubt), bool), 0.0
    for start, stop in pairwise([*starts, len(ends)]):
        level += risk / len(starts)
        unbroken = np.logical_and.accumulate(luck[start:stop] <= level)
        trusted[ends[start:stop]] = unbroken
        level *= unbroken[-1]
    return trusted


def doubt_that_must_stay(of_class: Ranking, allowed_share: float, risk: float | None) -> float:
    """Return the least doubt at which too much of one true class would leave with a wrong answer.

    That share only grows as the gate falls, so these tests need not divide the risk.
    """
    total = of_class.weights.sum()
    mistakes = np.flatnonzero(of_class.errors)
    missed = np.append(0, of_class.errors[mistakes].cumsum())
    if risk is None or allowed_share == 1:
        passes = meets_target(missed, total, allowed_share)
    else:
        size = _effective_rows(total, np.square(of_class.weights).sum())
        passes = _chance_of_so_few(missed / total, size, allowed_share) <= risk
    doubts = np.append(-np.inf, of_class.doubt[mistakes])
    return float(doubts[~passes].min(initial=np.inf))


def _chance_of_so_few(error_rate: Floats, n_rows: Floats, allowed_error: float) -> Floats:
    """Return the binomial chance of no more errors than these, were the target only just met."""
    n_errors = error_rate * n_rows
    n_right = np.maximum(n_rows - n_errors, 1e-9)  # The function is undefined at 0.
    chance: Floats = betaincc(n_errors + 1, n_right, allowed_error)
    return chance


def _effective_rows(total: Floats, total_of_squares: Floats) -> Floats:
    """Return how many rows of equal weight would say as much (Kish's effective sample size)."""
    return total**2 / np.maximum(total_of_squares, np.finfo(float).tiny)
