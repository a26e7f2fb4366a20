"""What all the tree-based estimators share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from cascade_core._data.encoder import ReadsTables, TableEncoder
from cascade_core._data.labels import MAX_CLASSES
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import check_number, require
from cascade_core._runtime.docstrings import InheritsDocs
from cascade_core._runtime.monitor import Monitor
from cascade_core._runtime.parallel import count_workers
from cascade_core._runtime.seeding import draw_seed


@dataclass(kw_only=True, eq=False, repr=False)
class TreeEstimator(ReadsTables, InheritsDocs, BaseEstimator):
    """An estimator that grows our trees on a table.

    Parameters
    ----------
    n_estimators : int
        The number of trees in a forest.
    max_depth : int, optional
        The most splits from a tree's root to a leaf. By default leaves are split until pure.
    min_samples_split : int or float
        The fewest rows in a node that is split; a float is a share of all rows.
    min_samples_leaf : int or float
        The fewest rows in a leaf; a float is a share of all rows.
    min_weight_fraction_leaf : float
        The least share of the total weight in a leaf.
    max_features : {"sqrt", "log2"}, int, float or None
        The columns tried at each split: a function of their number, a count, a share, or all.
    random_state : int or RandomState, optional
        One value gives the same model, bit for bit, for any `n_jobs`.
    n_jobs : int, optional
        The number of threads; -1 for all cores.
    verbose : int
        1 reports progress on stderr.

    Attributes
    ----------
    encoder_ : TableEncoder
        How the table's columns are read.
    n_features_in_ : int
        The number of columns in the training table.
    feature_names_in_ : array of str
        Their names, if all were strings.
    """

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


def on_user_columns(encoder: TableEncoder, amounts: Floats) -> Floats:
    """Add up one amount for each encoded column by the user's columns; 0 for those left out."""
    positions = [column.position for column in encoder.columns_]
    return np.asarray(np.bincount(positions, amounts, encoder.n_features_in_), np.float64)


def check_classes(classes: Any) -> int:
    """Raise ValueError unless `classes` is a fitted `classes_`. Return how many there are."""
    is_list = isinstance(classes, np.ndarray) and classes.ndim == 1
    require(is_list and 0 < len(classes) <= MAX_CLASSES, "classes_ is not a list of classes")
    return len(classes)
