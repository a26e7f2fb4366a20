"""Rows in order of falling confidence, and how many of them pass each kind of gate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Rows exactly at the target pass, though rounding may put their error a hair above it.
_ROUNDING_ALLOWANCE = 1 + 1e-9
_BINS_ON_SMALL_DATA = 5


class Ranking(NamedTuple):
    """The rows, surest first.

    A run of ties is only ever summed whole, so its errors may stand at any of its rows.
    """

    doubt: Floats  # Minus the confidence: numpy sorts and searches in rising order.
    errors: Floats  # The weight that was predicted wrong.
    weights: Floats

    @property
    def error_rate(self) -> float:
        """The share of the weight that was predicted wrong."""
        return float(self.errors.sum() / self.weights.sum())

    @property
    def ends_run(self) -> NDArray[np.bool_]:
        """The rows after which a gate can lie: the last of each run of ties."""
        return np.append(self.doubt[:-1] != self.doubt[1:], True)


def rank_rows(confidence: Floats, wrong: NDArray[np.bool_]) -> Ranking:
    """Rank rows of equal weight by sorting values, several times as fast as sorting indices."""
    doubt = -confidence
    doubt_of_mistakes = np.sort(doubt.compress(wrong))
    doubt.sort()
    errors = np.zeros(len(doubt))
    np.add.at(errors, doubt.searchsorted(doubt_of_mistakes), 1.0)
    return Ranking(doubt, errors, np.broadcast_to(1.0, len(doubt)))


def rank_weighted_rows(confidence: Floats, wrong: NDArray[np.bool_], weights: Floats) -> Ranking:
    """Rank the rows whose weight is not zero."""
    counted = weights > 0
    doubt = -confidence[counted]
    # With the mistakes in the weights' signs, one pass through memory puts both in order.
    signed_weights = np.where(wrong, weights, -weights)[counted][doubt.argsort()]
    doubt.sort()
    return Ranking(doubt, np.maximum(signed_weights, 0), np.abs(signed_weights))


def passing_prefixes(ranking: Ranking, allowed_error: float) -> NDArray[np.bool_]:
    """Mark the last row of each prefix that meets the target and splits no run of ties."""
    passes = meets_target(ranking.errors.cumsum(), ranking.weights.cumsum(), allowed_error)
    return passes & ranking.ends_run


def rows_in_longest(passes: NDArray[np.bool_]) -> int:
    """Count the rows of the longest marked prefix."""
    return len(passes) - int(passes[::-1].argmax()) if passes.any() else 0


def rows_before_failing_bin(ranking: Ranking, allowed_error: float, bin_size: int) -> int:
    """Count the rows above the first bin that misses the target."""
    starts = np.array(_bin_starts(ranking.doubt, bin_size))
    errors = np.add.reduceat(ranking.errors, starts)
    passes = meets_target(errors, np.add.reduceat(ranking.weights, starts), allowed_error)
    return len(ranking.doubt) if passes.all() else int(starts[passes.argmin()])


def meets_target(errors: Floats, weights: Floats, allowed_error: float) -> NDArray[np.bool_]:
    """Tell where the errors are within the allowed share of the weights."""
    return errors <= weights * (allowed_error * _ROUNDING_ALLOWANCE)


def _bin_starts(doubt: Floats, bin_size: int) -> list[int]:
    """Cut bins of `bin_size` rows, each lengthened to the end of the run of ties that it ends in.

    A single bin is as accurate as the whole, so it says nothing. To avoid one, bins shrink on
    small data, and a short last bin joins the bin before it only if that is not the first.
    """
    n_rows = len(doubt)
    if n_rows < 2 * bin_size:
        bin_size = max(1, n_rows // _BINS_ON_SMALL_DATA)
    starts, start = [], 0
    while start < n_rows:
        starts.append(start)
        start += bin_size
        if start < n_rows and doubt[start] == doubt[start - 1]:
            start = int(doubt.searchsorted(doubt[start], side="right"))
    if len(starts) > 2 and n_rows - starts[-1] < bin_size:
        starts.pop()
    return starts
