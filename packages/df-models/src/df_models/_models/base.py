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

AnyCascade: TypeAlias = BaseCascadeClassifier | BaseCascadeRegressor
"""What has layers and held-out predictions, and so can be plotted and reported on."""
Predictor: TypeAlias = AnyCascade | BinnedForestClassifier | BinnedForestRegressor
"""The models of a file that predict; the others are transformers."""


class DeepForest:
    """A mixin for a cascade estimator that implements a published method."""

    PUBLISHED: ClassVar[Mapping[str, Any]]
    """The authors' value for each parameter in which they differ from the defaults."""
    verbose: int

    @classmethod
    def as_published(cls, **overrides: Any) -> Self:
        """Return the model with its authors' settings, apart from `overrides`."""
        return cls(**{**cls.PUBLISHED, **overrides})

    def make_monitor(self) -> Monitor:
        """Return a progress bar if `verbose` is set."""
        return ProgressBar() if self.verbose else Monitor()
