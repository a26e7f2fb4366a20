"""What every model adds to the cascade: its paper's settings, and a progress bar."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeAlias

from cascade_core import (
    BaseCascadeClassifier,
    BaseCascadeRegressor,
    BinnedForestClassifier,
    BinnedForestRegressor,
    Monitor,
)
from df_models._models.progress import ProgressBar
from df_models._support.progress import can_draw_bars

_EVERY_PAPER = {
    "noisy_leaf_size": 1,
    "tol": 0,
    "group_repeats": False,
    "require_signal": False,
    "calibrate": False,
    "blend_layers": False,
    "derive_columns": False,
    "ridge_scores": False,
}
"""Our departures from all four papers, switched off."""

AnyCascade: TypeAlias = BaseCascadeClassifier | BaseCascadeRegressor
"""What has layers and held-out predictions, and so can be plotted and reported on."""
Predictor: TypeAlias = AnyCascade | BinnedForestClassifier | BinnedForestRegressor
"""The models of a file that predict; the others are transformers."""


class DeepForest:
    """A mixin for a cascade estimator that implements a published method."""

    PUBLISHED: ClassVar[Mapping[str, Any]]
    """The settings that are this paper's own."""
    verbose: int

    @classmethod
    def as_published(cls, **overrides: Any) -> Self:
        """Return the model with its authors' settings, apart from `overrides`."""
        return cls(**{**_EVERY_PAPER, **cls.PUBLISHED, **overrides})

    def make_monitor(self) -> Monitor:
        """Return what shows progress if `verbose` is set: a bar on a terminal, else plain lines."""
        return ProgressBar() if self.verbose and can_draw_bars() else Monitor(self.verbose)
