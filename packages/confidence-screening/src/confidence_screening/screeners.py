"""The two screeners, as scikit-learn estimators."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from confidence_screening.inputs import read_mistakes, read_numbers, read_weights
from confidence_screening.ranking import (
    Ranking,
    rank_rows,
    rank_weighted_rows,
    rows_before_failing_bin,
    rows_in_longest_prefix,
)


@dataclass(kw_only=True, eq=False, repr=False)
class _Screener(BaseEstimator, ABC):
    """All that the screeners share: they differ only in how many of the surest rows leave."""

    error_fraction: float
    target_accuracy: float | None = None

    def fit(
        self, confidence: ArrayLike, correct: ArrayLike, sample_weight: ArrayLike | None = None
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

        Returns
        -------
        self
        """
        self._check_parameters()
        ranking = _rank(confidence, correct, sample_weight)
        if self.target_accuracy is None:
            allowed_error = float(self.error_fraction) * ranking.error_rate
        else:
            allowed_error = 1 - float(self.target_accuracy)
        n_leaving = self._count_leaving(ranking, allowed_error)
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
        return rows_in_longest_prefix(ranking, allowed_error)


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


def _rank(confidence: ArrayLike, correct: ArrayLike, sample_weight: ArrayLike | None) -> Ranking:
    scores = read_numbers("confidence", confidence)
    if len(scores) == 0:
        raise ValueError("confidence is empty: a gate needs at least one row.")
    wrong = read_mistakes(correct, len(scores))
    if sample_weight is None:
        return rank_rows(scores, wrong)
    return rank_weighted_rows(scores, wrong, read_weights(sample_weight, len(scores)))
