"""Ranks across data sets: the Friedman test and Nemenyi's critical difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

from cascade_core.toolkit import Floats


@dataclass(frozen=True)
class Ranking:
    """How models rank across data sets (Demšar, JMLR 7, 2006).

    Attributes
    ----------
    mean_ranks : dict of str to float
        Each model's mean rank, best first. Rank 1 is the best, and tied models share their ranks.
    statistic, p_value : float
        Friedman's chi-square, corrected for ties, and the chance of one so large if all the
        models were equally good.
    critical_difference : float
        By Nemenyi's test, two models differ when their mean ranks are at least this far apart.
    alpha : float
        The level of Nemenyi's test.
    """

    mean_ranks: dict[str, float]
    statistic: float
    p_value: float
    critical_difference: float
    alpha: float

    @classmethod
    def of(cls, scores: Floats, models: Sequence[str], alpha: float = 0.05) -> Self:
        """Rank `models` by `scores`, of shape (n_data_sets, n_models), where higher is better."""
        n_sets, n_models = scores.shape
        if n_sets < 2 or n_models < 2:
            raise ValueError(
                "Ranking takes at least two models and two data sets that all of them ran on; "
                f"got {n_models} and {n_sets}."
            )
        if not 0 < alpha < 1:
            raise ValueError(f"alpha must lie between 0 and 1; got {alpha!r}.")
        # Rounding keeps equal scores tied when they were summed in different orders.
        ranks = stats.rankdata(-scores.round(12), axis=1)
        means = ranks.mean(axis=0)
        statistic = _friedman_statistic(ranks)
        quantile = stats.studentized_range.ppf(1 - alpha, n_models, np.inf)
        return cls(
            mean_ranks={models[i]: float(means[i]) for i in np.argsort(means, kind="stable")},
            statistic=statistic,
            p_value=float(stats.chi2.sf(statistic, n_models - 1)),
            critical_difference=float(quantile * np.sqrt(n_models * (n_models + 1) / 12 / n_sets)),
            alpha=alpha,
        )

    def cliques(self) -> list[list[str]]:
        """Return the longest runs of two or more models that Nemenyi's test cannot tell apart."""
        models, ranks = list(self.mean_ranks), np.array(list(self.mean_ranks.values()))
        ends = np.searchsorted(ranks, ranks + self.critical_difference)
        ends, starts = np.unique(ends, return_index=True)
        return [
            models[start:end] for start, end in zip(starts, ends, strict=True) if end > start + 1
        ]


def _friedman_statistic(ranks: Floats) -> float:
    # scipy's friedmanchisquare refuses two models, the commonest comparison of all.
    n_models = ranks.shape[1]
    centred = ranks - (n_models + 1) / 2
    variation = (centred**2).sum()
    if variation == 0:
        return 0.0
    return float((n_models - 1) * (centred.sum(axis=0) ** 2).sum() / variation)
