"""Single forests as scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from cascade_core._data.background import Background
from cascade_core._data.encoder import learn_table
from cascade_core._data.folds import HoldOut
from cascade_core._data.labels import read_labels, read_numbers, weigh_classes
from cascade_core._data.table import Table
from cascade_core._data.targets import Targets, TargetScale
from cascade_core._estimators.for_users import check_for_users
from cascade_core._estimators.partitions import over_partitions
from cascade_core._runtime.arrays import Floats, as_shares
from cascade_core._runtime.checks import check_choice, check_weights, require
from cascade_core._runtime.parallel import map_row_blocks
from cascade_core._trees.estimator import TreeEstimator, check_classes, on_user_columns
from cascade_core._trees.fitting import grow_forests, predict_held_out
from cascade_core._trees.settings import ForestSettings
from cascade_core._trees.sparse_codes import bin_table


@dataclass(kw_only=True, eq=False, repr=False)
class BinnedForest(TreeEstimator):
    """What the classifier and the regressor share.

    Parameters
    ----------
    kind : {"random", "extra", "completely_random"}
        "random" takes the best split among `max_features` columns, on a bootstrap sample. "extra"
        takes the best of one random threshold in each. "completely_random" draws the column too.
    oob_score : bool
        Predict each training row from the trees that did not see it. Every kind of forest then
        grows on bootstrap samples.

    Attributes
    ----------
    feature_importances_ : array
        Each column's mean decrease in impurity.
    """

    kind: str = "random"
    oob_score: bool = False

    def _grow(self, table: Table, targets: Targets, rng: np.random.Generator) -> Floats | None:
        """Fit the forest. Return the out-of-bag vectors, if they are wanted."""
        settings = ForestSettings.of(self)
        check_choice("oob_score", self.oob_score, (False, True))
        hold_out = HoldOut.out_of_bag(np.arange(len(targets.labels))) if self.oob_score else None
        self.background_ = Background.of(table, targets.weights)
        monitor = self.make_monitor()
        with monitor.watching():
            self.bins_, codes = bin_table(table.values, self.n_jobs)
            forests = grow_forests(codes, targets, [settings], hold_out, rng, self.n_jobs, monitor)
            (self.forest_,) = forests
            if hold_out is None:
                return None
            return predict_held_out(forests, codes, hold_out, self.n_jobs, monitor)[:, 0].astype(
                np.float64
            )

    def _predict_vectors(self, X: Any) -> Floats:
        values = self._read_table(X)
        blocks = map_row_blocks(
            lambda block: self.forest_.predict(self.bins_.encode(block)), values, self.n_jobs
        )
        return np.concatenate(blocks)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's mean decrease in impurity."""
        check_is_fitted(self)
        return on_user_columns(self.encoder_, self.forest_.importances)

    def _check_forest(self, n_outputs: int, are_shares: bool) -> None:
        self.bins_.check()
        require(self.bins_.n_columns == len(self.encoder_.columns_), "bins and columns disagree")
        self.forest_.check(self.bins_.n_columns, n_outputs, are_shares=are_shares)
        check_for_users(self, n_outputs, is_regression=not are_shares)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "forest_")


@dataclass(kw_only=True, eq=False, repr=False)
class BinnedForestClassifier(ClassifierMixin, BinnedForest):
    """A forest of compiled trees on columns binned to 8 bits.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        Multiplies `sample_weight`, by label.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    oob_decision_function_, oob_score_
        With `oob_score`: the out-of-bag probabilities, and their accuracy.

    Examples
    --------
    >>> forest = BinnedForestClassifier(kind="extra").fit([[0], [1], [8], [9]], list("aabb"))
    >>> forest.predict([[-3], [20]]).tolist()
    ['a', 'b']
    """

    class_weight: dict[Any, float] | str | None = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the forest on a table and its labels."""
        rng = self._begin_fit()
        self.encoder_, table = learn_table(X, y, "classes", sample_weight)
        self.classes_, labels = read_labels(y, table.values.shape[0])
        weights = check_weights(sample_weight, len(labels))
        weights = weigh_classes(self.class_weight, self.classes_, labels, weights)
        held_out = self._grow(table, Targets.of_classes(labels, len(self.classes_), weights), rng)
        if held_out is not None:
            self.oob_decision_function_ = as_shares(held_out)
            self.oob_score_ = float(np.average(held_out.argmax(axis=1) == labels, weights=weights))
        return self

    @over_partitions
    def predict_proba(self, X: Any) -> Floats:
        """Return each row's class probabilities, in the order of `classes_`."""
        return as_shares(self._predict_vectors(X))

    @over_partitions
    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's most probable class."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[most_probable])

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is safe to use."""
        self._check_forest(check_classes(self.classes_), are_shares=True)


@dataclass(kw_only=True, eq=False, repr=False)
class BinnedForestRegressor(MultiOutputMixin, RegressorMixin, BinnedForest):
    """A regression forest of compiled trees, for one output or several.

    As in scikit-learn, `max_features` is all the columns by default. Several outputs are scaled to
    count equally.

    Attributes
    ----------
    oob_prediction_, oob_score_
        With `oob_score`: the out-of-bag predictions, and their R².
    """

    max_features: float | str | None = 1.0

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the forest on a table and its numeric targets."""
        rng = self._begin_fit()
        self.encoder_, table = learn_table(X, y, "numbers", sample_weight)
        numbers = read_numbers(y, table.values.shape[0])
        weights = check_weights(sample_weight, len(numbers))
        self.scale_ = TargetScale.of(numbers)
        held_out = self._grow(table, Targets.of_numbers(self.scale_.shrink(numbers), weights), rng)
        if held_out is not None:
            self.oob_prediction_ = self.scale_.restore(held_out)
            self.oob_score_ = float(r2_score(numbers, self.oob_prediction_, sample_weight=weights))
        return self

    @over_partitions
    def predict(self, X: Any) -> Floats:
        """Return each row's predicted target."""
        outputs = self._predict_vectors(X)
        return self.scale_.restore(outputs)

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is safe to use."""
        self._check_forest(self.scale_.check(), are_shares=False)
