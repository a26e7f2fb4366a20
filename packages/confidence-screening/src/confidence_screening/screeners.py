"""The two screeners, as scikit-learn estimators."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from confidence_screening.guarantees import doubt_that_must_stay, trusted_prefixes
from confidence_screening.inputs import read_classes, read_mistakes, read_numbers, read_weights
from confidence_screening.ranking import (
    Floats,
    Ranking,
    passing_prefixes,
    rank_rows,
    rank_weighted_rows,
    rows_before_failing_bin,
    rows_in_longest,
)


@dataclass(kw_only=True, eq=False, repr=False)
class _Screener(BaseEstimator, ABC):
    """All that the screeners share: they differ only in how many of the surest rows leave."""

    error_fraction: float
    target_accuracy: float | None = None
    target_recall: float | dict[Any, float] | None = None
    confidence_level: float | None = None

    def fit(
        self,
        confidence: ArrayLike,
        correct: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        y: ArrayLike | None = None,
    ) -> Self:
        """Set the gate from predictions on rows that the model did not train on.

        Parameters
        ----------
        confidence : array-like of shape (n_rows,)
            Any finite score that rises with the model's certainty, such as its largest
            probability or its margin.
        correct : array-like of bool, of shape (n_rows,)
            Whether each row was predicted right.
        sample_weight : array-like of shape (n_rows,), optional
            Each row's weight in every accuracy. Rows of weight zero are ignored.
        y : array-like of shape (n_rows,), optional
            The true labels. Only `target_recall` needs them.

        Returns
        -------
        self
        """
        self._check_parameters()
        scores = read_numbers("confidence", confidence)
        if len(scores) == 0:
            raise ValueError("confidence is empty: a gate needs at least one row.")
        wrong = read_mistakes(correct, len(scores))
        weights = None if sample_weight is None else read_weights(sample_weight, len(scores))
        ranking = _rank(scores, wrong, weights)
        if self.target_accuracy is None:
            allowed_error = float(self.error_fraction) * ranking.error_rate
        else:
            allowed_error = 1 - float(self.target_accuracy)
        n_leaving = self._count_leaving(ranking, allowed_error)
        if self.target_recall is not None:
            limit = self._doubt_limit_of_classes(scores, wrong, weights, y)
            n_leaving = min(n_leaving, int(ranking.doubt.searchsorted(limit)))
        if self.target_recall is not None or self.confidence_level is not None:
            trusted = trusted_prefixes(ranking, allowed_error, self._risk())
            n_leaving = rows_in_longest(trusted[:n_leaving])
        self.target_accuracy_ = 1 - allowed_error
        self.threshold_ = -float(ranking.doubt[n_leaving - 1]) if n_leaving else np.inf
        return self

    def screen(self, confidence: ArrayLike) -> NDArray[np.bool_]:
        """Say which rows leave.

        Parameters
        ----------
        confidence : array-like of shape (n_rows,)
            The same kind of score as in `fit`.

        Returns
        -------
        ndarray of bool, of shape (n_rows,)
            True for the rows at or above the gate.
        """
        check_is_fitted(self)
        return read_numbers("confidence", confidence) >= self.threshold_

    def _check_parameters(self) -> None:
        _check_share("error_fraction", self.error_fraction)
        if self.target_accuracy is not None:
            _check_share("target_accuracy", self.target_accuracy)
        if isinstance(self.target_recall, dict):
            for label, target in self.target_recall.items():
                _check_share(f"target_recall[{label!r}]", target)
        elif self.target_recall is not None:
            _check_share("target_recall, unless a dict,", self.target_recall)
        level: object = self.confidence_level
        if level is not None and not (isinstance(level, Real) and 0.5 <= float(level) < 1):
            raise ValueError(f"confidence_level must be at least 0.5 and below 1; got {level!r}.")

    def _risk(self) -> float | None:
        """Return the accepted chance of a miss, which the two kinds of target share."""
        if self.confidence_level is None:
            return None
        return (1 - float(self.confidence_level)) / (1 if self.target_recall is None else 2)

    def _doubt_limit_of_classes(
        self, scores: Floats, wrong: NDArray[np.bool_], weights: Floats | None, y: ArrayLike | None
    ) -> float:
        if y is None:
            raise ValueError("target_recall needs the true labels: call fit(..., y=labels).")
        members = read_classes(y, np.ones(len(scores), bool) if weights is None else weights > 0)
        given: Any = self.target_recall
        targets = given if isinstance(given, dict) else dict.fromkeys(members, given)
        limit = np.inf
        for label, target in targets.items():
            if label not in members:
                raise ValueError(
                    f"target_recall names {label!r}, but y has no such row with a weight above 0. "
                    f"Its labels include {list(members)[:10]}."
                )
            rows = members[label]
            of_class = _rank(scores[rows], wrong[rows], None if weights is None else weights[rows])
            limit = min(limit, doubt_that_must_stay(of_class, 1 - float(target), self._risk()))
        return limit

    @abstractmethod
    def _count_leaving(self, ranking: Ranking, allowed_error: float) -> int: ...


@dataclass(kw_only=True, eq=False, repr=False)
class CumulativeScreener(_Screener):
    """The gate of gcForestcs: the longest run of the surest rows that is accurate enough.

    Rows are sorted by falling confidence. The gate is the confidence of the last row of the
    longest prefix whose accuracy reaches the target. Rows that tie leave or stay together.

    Parameters
    ----------
    error_fraction : float in [0, 1], default=1/3
        The target accuracy is ``1 - error_fraction * error``, with the error over all rows.
    target_accuracy : float in [0, 1], optional
        A fixed target, used in place of `error_fraction`.
    target_recall : float in [0, 1] or dict of label to float, optional
        At most ``1 - target_recall`` of a true class may leave with a wrong answer. A number
        applies to every class, and a dict to those that it names. `fit` then needs `y`.
    confidence_level : float in [0.5, 1), optional
        The chance that the gate meets its targets on new rows in the long run. By default it
        meets them on the rows given to `fit`.

    Attributes
    ----------
    threshold_ : float
        The gate. Infinite when no prefix reaches the target, so that no row leaves.
    target_accuracy_ : float
        The target that was used.

    References
    ----------
    Pang, Ting, Zhao and Zhou, "Improving Deep Forest by Confidence Screening", ICDM 2018.

    Examples
    --------
    >>> from confidence_screening import CumulativeScreener
    >>> screener = CumulativeScreener(target_accuracy=0.75)
    >>> screener.fit([0.9, 0.8, 0.7, 0.6, 0.5], [True, True, False, True, False]).threshold_
    0.6
    """

    error_fraction: float = 1 / 3

    def _count_leaving(self, ranking: Ranking, allowed_error: float) -> int:
        return rows_in_longest(passing_prefixes(ranking, allowed_error))


@dataclass(kw_only=True, eq=False, repr=False)
class BinnedScreener(_Screener):
    """The gate of DBC-Forest: the surest rows leave, down to the first bin that is too inaccurate.

    Rows are sorted by falling confidence and cut into bins. Each bin must reach the target by
    itself, so a run of wrong rows cannot hide behind the right rows above it. The gate is the
    confidence of the last row before the first bin that fails. Rows that tie share a bin.

    Parameters
    ----------
    error_fraction : float in [0, 1], default=0.5
        The target accuracy is ``1 - error_fraction * error``, with the error over all rows.
    target_accuracy : float in [0, 1], optional
        A fixed target, used in place of `error_fraction`.
    target_recall : float in [0, 1] or dict of label to float, optional
        At most ``1 - target_recall`` of a true class may leave with a wrong answer. A number
        applies to every class, and a dict to those that it names. `fit` then needs `y`.
    confidence_level : float in [0.5, 1), optional
        The chance that the gate meets its targets on new rows in the long run. By default it
        meets them on the rows given to `fit`.
    bin_size : int, default=100
        Rows in a bin, whatever their weights. With too few rows for two bins, a bin holds a
        fifth of the rows. A short last bin joins the bin before it, unless that is the first.

    Attributes
    ----------
    threshold_ : float
        The gate. Infinite when the first bin fails, so that no row leaves.
    target_accuracy_ : float
        The target that was used.

    References
    ----------
    Ma, Wu, Li, Guo and Li, "DBC-Forest: Deep forest with binning confidence screening",
    Neurocomputing, 2022.

    Examples
    --------
    >>> from confidence_screening import BinnedScreener
    >>> screener = BinnedScreener(target_accuracy=0.75, bin_size=2)
    >>> screener.fit([0.9, 0.8, 0.7, 0.6, 0.5], [True, True, False, True, False]).threshold_
    0.8
    """

    error_fraction: float = 0.5
    bin_size: int = 100

    def _check_parameters(self) -> None:
        super()._check_parameters()
        size: object = self.bin_size
        if isinstance(size, bool) or not isinstance(size, Integral) or size < 1:
            raise ValueError(f"bin_size must be an integer of at least 1; got {size!r}.")

    def _count_leaving(self, ranking: Ranking, allowed_error: float) -> int:
        return rows_before_failing_bin(ranking, allowed_error, int(self.bin_size))


def _check_share(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1; got {value!r}.")


def _rank(scores: Floats, wrong: NDArray[np.bool_], weights: Floats | None) -> Ranking:
    if weights is None:
        return rank_rows(scores, wrong)
    return rank_weighted_rows(scores, wrong, weights)
