"""gcForest, and its two descendants that screen rows: gcForestcs and DBC-Forest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from cascade_core import (
    BaseCascadeClassifier,
    BaseCascadeRegressor,
    Wiring,
)
from confidence_screening import BinnedScreener, CumulativeScreener
from df_models._models.base import DeepForest

_GCFOREST = {
    "learners": ("random",) * 4 + ("completely_random",) * 4,
    "n_estimators": 500,
    "cv": 3,
    "patience": 4,
}
_TWO_FORESTS = {**_GCFOREST, "learners": ("random", "completely_random")}


@dataclass(kw_only=True, eq=False, repr=False)
class GCForestClassifier(DeepForest, BaseCascadeClassifier):
    """gcForest: the plain cascade, in which every row passes every layer.

    From Zhou and Feng, "Deep Forest", arXiv 1702.08835.
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = _GCFOREST


@dataclass(kw_only=True, eq=False, repr=False)
class GCForestRegressor(DeepForest, BaseCascadeRegressor):
    """gcForest for one numeric output or several.

    The paper has no regressor, so `as_published` gives the forests of its classifier.
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = _GCFOREST

    patience: int = 1


@dataclass(kw_only=True, eq=False, repr=False)
class _ScreeningForest(DeepForest, BaseCascadeClassifier):
    """A cascade that lets confident rows leave early.

    Parameters
    ----------
    error_fraction : float
        The rows that leave may have this fraction of the layer's error rate.
    target_accuracy : float, optional
        A fixed accuracy that they must have instead.
    max_tree_growth : float
        As rows leave, forests get up to this many times `n_estimators` trees.
    """

    error_fraction: float = 0.5
    target_accuracy: float | None = None
    max_tree_growth: float = 1


@dataclass(kw_only=True, eq=False, repr=False)
class GCForestCSClassifier(_ScreeningForest):
    """gcForestcs: rows leave early by a cumulative gate, and forests grow as they do.

    From Pang, Ting, Zhao and Zhou, "Improving Deep Forest by Confidence Screening", ICDM 2018.
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = {**_TWO_FORESTS, "n_estimators": 100}

    error_fraction: float = 1 / 3
    max_tree_growth: float = 5

    def wiring(self) -> Wiring:
        """Return the cumulative gate."""
        screen = CumulativeScreener(
            error_fraction=self.error_fraction, target_accuracy=self.target_accuracy
        )
        return Wiring((), screen, self.max_tree_growth)


@dataclass(kw_only=True, eq=False, repr=False)
class DBCForestClassifier(_ScreeningForest):
    """DBC-Forest: rows leave early by a gate that judges them bin by bin. For large tables.

    From Ma, Wu, Li, Guo and Li, "DBC-Forest: Deep forest with binning confidence screening",
    Neurocomputing, 2022.

    Parameters
    ----------
    bin_size : int
        Rows, sorted by confidence, leave in bins of this size until one is not accurate enough.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = DBCForestClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.95
    True
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = {
        **_TWO_FORESTS,
        "n_estimators": 50,
        "patience": 2,
        "error_fraction": 0.5,
    }

    bin_size: int = 100
    large_table: int | None = 4000
    patience: int = 1

    def wiring(self) -> Wiring:
        """Return the binned gate."""
        screen = BinnedScreener(
            error_fraction=self.error_fraction,
            target_accuracy=self.target_accuracy,
            bin_size=self.bin_size,
        )
        return Wiring((), screen, self.max_tree_growth)
