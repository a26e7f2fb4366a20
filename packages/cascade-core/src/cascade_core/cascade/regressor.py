"""The cascade as a regressor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import MultiOutputMixin, RegressorMixin

from cascade_core.cascade.estimator import BaseCascade, as_chain
from cascade_core.cascade.growth import Stage
from cascade_core.cascade.scoring import Scorer
from cascade_core.cascade.seams import Wiring
from cascade_core.checks import check_weights, require_array
from cascade_core.labels import read_numbers
from cascade_core.partitions import over_partitions
from cascade_core.tables.encoder import fit_table
from cascade_core.target_scale import TargetScale
from cascade_core.trees.targets import Targets

Floats = NDArray[np.float64]

_LARGEST_TARGET = 1e150  # Squared errors must stay finite.


@dataclass(kw_only=True, eq=False, repr=False)
class BaseCascadeRegressor(MultiOutputMixin, RegressorMixin, BaseCascade):
    """The base of every cascade regressor. `CascadeRegressor` describes its parameters."""

    scoring: str | Callable[..., float] = "r2"

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Grow the cascade on one output or several. The arguments are the classifier's."""
        rng = self._begin_fit()
        recipe = self._read_recipe("predict", is_validated=X_val is not None)
        scorer = Scorer(self.scoring)
        table = fit_table(self, X)
        numbers = read_numbers(y, table.values.shape[0]).copy()
        if np.abs(numbers).max() > _LARGEST_TARGET:
            raise ValueError(f"y has values beyond {_LARGEST_TARGET}, too large to be scored.")
        weights = check_weights(sample_weight, len(numbers))
        scale = TargetScale.of(numbers)
        self.scale_, self.training_targets_ = scale, numbers
        validation = self._read_validation(X_val, y_val)
        if validation is not None:
            val_numbers = read_numbers(y_val, validation.shape[0])

        def judge(stage: Stage) -> float:
            if validation is None:
                return scorer.of_numbers(scale.restore(stage.answers), numbers, weights)
            prediction = scale.restore(stage.cascade.predict(validation, self.n_jobs)[0])
            return scorer.of_numbers(prediction, val_numbers, np.ones(len(prediction)))

        targets = Targets.of_numbers(scale.shrink(numbers), weights)
        stage = self._grow(recipe, table, targets, groups, judge, rng)
        self.held_out_prediction_ = scale.restore(stage.answers)
        self.held_out_score_ = scorer.of_numbers(self.held_out_prediction_, numbers, weights)
        return self

    @over_partitions
    def predict(self, X: Any) -> Floats:
        """Return each row's predicted target."""
        outputs = self._answer(X)
        return self.scale_.restore(outputs)

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """Yield the predictions of the cascade cut after each of its layers."""
        for outputs in self._answer_by_layer(X):
            yield self.scale_.restore(outputs)

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is safe to use."""
        n_outputs = self.scale_.check()
        n_rows = self._check_cascade(n_outputs, is_regression=True)
        shape = (n_rows,) if self.scale_.is_flat else (n_rows, n_outputs)
        require_array("training_targets_", self.training_targets_, np.float64, *shape)
        require_array("held_out_prediction_", self.held_out_prediction_, np.float64, *shape)


@dataclass(kw_only=True, eq=False, repr=False)
class CascadeRegressor(BaseCascadeRegressor):
    """Layers of regression forests, each reading the columns and the layer before's predictions.

    It has the parameters of `CascadeClassifier`, without those for screens, classes and decisions.

    Attributes
    ----------
    history_, held_out_score_, encoder_
        As in `CascadeClassifier`.
    held_out_prediction_, training_targets_ : arrays
        For each training row, its prediction from trees that did not see it, and its target.
    """

    constructor: Any = None

    def wiring(self) -> Wiring:
        """Return the constructors as they were given."""
        return Wiring(as_chain(self.constructor))
