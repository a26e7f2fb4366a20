"""gcForest, and its two descendants that screen rows: gcForestcs and DBC-Forest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from cascade_core import (
    BaseCascadeClassifier,
    BaseCascadeRegressor,
    Constructor,
    MultiGrainedScanner,
    Wiring,
)
from confidence_screening import BinnedScreener, CumulativeScreener
from df_models.models.base import DeepForest
from df_models.models.ridge import ridge_if

_GCFOREST = {
    "learners": ("random",) * 4 + ("completely_random",) * 4,
    "n_estimators": 500,
    "noisy_leaf_size": 1,
    "cv": 3,
    "patience": 4,
    "tol": 0,
    "group_repeats": False,
    "require_signal": False,
    "blend_layers": False,
}
_TWO_FORESTS = {**_GCFOREST, "learners": ("random", "completely_random")}


@dataclass(kw_only=True, eq=False, repr=False)
class GCForestClassifier(DeepForest, BaseCascadeClassifier):
    """gcForest: the plain cascade, in which every row passes every layer.

    From Zhou and Feng, "Deep Forest", arXiv 1702.08835. It has the parameters and attributes of
    `cascade_core.CascadeClassifier`, with this one in place of the seams.

    Parameters
    ----------
    scanner : MultiGrainedScanner or shape, optional
        Scan each row as a sequence or an image. A shape, such as `(28, 28)`, stands for a scanner
        with its defaults.
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = _GCFOREST

    scanner: Any = None

    def wiring(self) -> Wiring:
        """Return the scanner, if there is one."""
        return Wiring(_scanning(self.scanner))


@dataclass(kw_only=True, eq=False, repr=False)
class GCForestRegressor(DeepForest, BaseCascadeRegressor):
    """gcForest for one numeric output or several.

    It has the parameters and attributes of `cascade_core.CascadeRegressor`, with the `scanner` and
    `ridge_scores` of `DBCForestClassifier` in place of `constructor`. The paper has no regressor,
    so `as_published` gives the forests of its classifier.
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = {**_GCFOREST, "ridge_scores": False}

    scanner: Any = None
    ridge_scores: bool = True

    def wiring(self) -> Wiring:
        """Return the scanner and ridge scores, if they are wanted."""
        return Wiring(_scanning(self.scanner) + ridge_if(self.ridge_scores))


@dataclass(kw_only=True, eq=False, repr=False)
class GCForestCSClassifier(DeepForest, BaseCascadeClassifier):
    """gcForestcs: rows leave early by a cumulative gate, and forests grow as they do.

    From Pang, Ting, Zhao and Zhou, "Improving Deep Forest by Confidence Screening", ICDM 2018. It
    has the parameters and attributes of `GCForestClassifier`, and these.

    Parameters
    ----------
    error_fraction : float
        The rows that leave may have this fraction of the layer's error rate.
    target_accuracy : float, optional
        A fixed accuracy that they must have instead.
    max_tree_growth : float
        As rows leave, forests get up to this many times `n_estimators` trees.
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = {**_TWO_FORESTS, "n_estimators": 100}

    scanner: Any = None
    error_fraction: float = 1 / 3
    target_accuracy: float | None = None
    max_tree_growth: float = 5

    def wiring(self) -> Wiring:
        """Return the cumulative gate, and the scanner if there is one."""
        screen = CumulativeScreener(
            error_fraction=self.error_fraction, target_accuracy=self.target_accuracy
        )
        return Wiring(_scanning(self.scanner), screen, self.max_tree_growth)


@dataclass(kw_only=True, eq=False, repr=False)
class DBCForestClassifier(DeepForest, BaseCascadeClassifier):
    """DBC-Forest: rows leave early by a gate that judges them bin by bin. For large tables.

    From Ma, Wu, Li, Guo and Li, "DBC-Forest: Deep forest with binning confidence screening",
    Neurocomputing, 2022. It has the parameters and attributes of `GCForestCSClassifier`, and these.

    Parameters
    ----------
    bin_size : int
        Rows, sorted by confidence, leave in bins of this size until one is not accurate enough.
    ridge_scores : bool
        From layer 2 on, add the scores of `RidgeConstructor`.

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
        "ridge_scores": False,
    }

    scanner: Any = None
    error_fraction: float = 0.5
    target_accuracy: float | None = None
    bin_size: int = 100
    max_tree_growth: float = 1
    ridge_scores: bool = True

    def wiring(self) -> Wiring:
        """Return the binned gate, after the scanner and ridge scores if they are wanted."""
        screen = BinnedScreener(
            error_fraction=self.error_fraction,
            target_accuracy=self.target_accuracy,
            bin_size=self.bin_size,
        )
        constructors = _scanning(self.scanner) + ridge_if(self.ridge_scores)
        return Wiring(constructors, screen, self.max_tree_growth)


def _scanning(scanner: Any) -> tuple[Constructor, ...]:
    if scanner is None:
        return ()
    if isinstance(scanner, tuple | list):
        return (MultiGrainedScanner(shape=tuple(scanner)),)
    if not isinstance(scanner, MultiGrainedScanner):
        raise ValueError(
            f"scanner must be a MultiGrainedScanner, a shape or None; got {scanner!r}."
        )
    return (scanner,)
