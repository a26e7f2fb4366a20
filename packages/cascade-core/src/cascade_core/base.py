"""What all the tree-based estimators share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from cascade_core.checks import check_number, draw_seed, require
from cascade_core.labels import MAX_CLASSES
from cascade_core.monitor import Monitor
from cascade_core.parallel import count_workers
from cascade_core.tables.encoder import TableEncoder


@dataclass(kw_only=True, eq=False, repr=False)
class TreeEstimator(BaseEstimator):
    """An estimator that grows our trees on a table."""

    n_estimators: int = 100
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = "sqrt"
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def make_monitor(self) -> Monitor:
        """Return what reports the progress of a fit. Override it to report in another way."""
        return Monitor(self.verbose)

    def _begin_fit(self) -> np.random.Generator:
        """Forget any earlier fit, so that a failed one leaves no mixture. Return the generator."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        count_workers(self.n_jobs)
        if not isinstance(self.verbose, bool | np.bool_):
            check_number("verbose", self.verbose, low=0, integer=True)
        return np.random.default_rng(draw_seed(self.random_state))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def on_user_columns(encoder: TableEncoder, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spread one amount for each encoded column over the user's columns; 0 for those left out."""
    spread = np.zeros(encoder.n_features_in_)
    spread[[column.position for column in encoder.columns_]] = amounts
    return spread


def check_classes(classes: Any) -> int:
    """Raise ValueError unless `classes` is a fitted `classes_`. Return how many there are."""
    is_list = isinstance(classes, np.ndarray) and classes.ndim == 1
    require(is_list and 0 < len(classes) <= MAX_CLASSES, "classes_ is not a list of classes")
    return len(classes)
