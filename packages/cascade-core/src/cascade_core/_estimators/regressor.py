"""The cascade as a regressor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from cascade_core._cascade.growth import Stage, Verdict
from cascade_core._cascade.seams import Wiring
from cascade_core._data.background import Background
from cascade_core._data.encoder import learn_table
from cascade_core._data.labels import read_numbers
from cascade_core._data.targets import Targets, TargetScale
from cascade_core._decision.held_out import HeldOutSummary
from cascade_core._decision.scoring import Scorer, Truth
from cascade_core._estimators.cascade import BaseCascade, as_chain
from cascade_core._estimators.for_users import check_for_users, target_names
from cascade_core._estimators.partitions import over_partitions
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import check_weights

_LARGEST_TARGET = 1e150  # Squared errors must stay finite.


@dataclass(kw_only=True, eq=False, repr=False)
class BaseCascadeRegressor(MultiOutputMixin, RegressorMixin, BaseCascade):
    """The base of every cascade regressor. A model fills its seams by overriding `wiring`.

    Parameters
    ----------
    scoring : str or scorer
        Decides when to stop: any scikit-learn scorer for regression.

    Attributes
    ----------
    held_out_prediction_ : array
        Each training row's prediction, from learners that did not see it. Not saved.
    training_targets_ : array
        Each training row's target. Not saved.
    target_names_ : tuple of str
        The names that `y` had, if any.
    background_, validation_summary_
        Made-up rows like the training rows, and the results on `X_val` if that was given.
    """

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
        self.encoder_, table = learn_table(X, y, "numbers", sample_weight)
        numbers = read_numbers(y, table.values.shape[0]).copy()
        if np.abs(numbers).max() > _LARGEST_TARGET:
            raise ValueError(f"y has values beyond {_LARGEST_TARGET}, too large to be scored.")
        weights = check_weights(sample_weight, len(numbers))
        scale = TargetScale.of(numbers)
        self.scale_, self.training_targets_ = scale, numbers
        validation = self._read_validation(X_val, y_val)
        truth = judged = Truth(X, numbers, weights)
        if validation is not None:
            n_rows = validation.shape[0]
            judged = Truth(X_val, read_numbers(y_val, n_rows), np.ones(n_rows))

        def judge(stage: Stage) -> Verdict:
            outputs = stage.answers.final
            if validation is not None:
                outputs, _ = stage.cascade.predict(validation, self.n_jobs)
            return Verdict(scorer.of_numbers(scale.restore(outputs), judged))

        targets = Targets.of_numbers(scale.shrink(numbers), weights)
        stage, self.history_, _ = self._grow(recipe, table, targets, groups, judge, rng)
        self.held_out_prediction_ = scale.restore(stage.answers.final)
        self.held_out_score_ = scorer.of_numbers(self.held_out_prediction_, truth)
        if validation is not None:
            outputs, _ = stage.cascade.predict(validation, self.n_jobs)
            self.validation_summary_ = HeldOutSummary.of_numbers(judged.y, scale.restore(outputs))
        self.target_names_, self.background_ = target_names(y), Background.of(table, weights)
        self.cascade_, self.held_out_exit_layer_ = stage.cascade, stage.exits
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

    @cached_property
    def held_out_summary_(self) -> HeldOutSummary:
        """The held-out results, without the rows' order or their exact targets."""
        return HeldOutSummary.of_numbers(self.training_targets_, self.held_out_prediction_)

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is safe to use."""
        self._check_cascade(self.scale_.check(), is_regression=True)
        check_for_users(self, len(self.scale_.centres), is_regression=True)


@dataclass(kw_only=True, eq=False, repr=False)
class CascadeRegressor(BaseCascadeRegressor):
    """Layers of regression forests, each reading the columns and the layer before's predictions.

    Parameters
    ----------
    constructor : transformer, Constructor or list of them, optional
        Makes further columns for the layers, as in `CascadeClassifier`.
    """

    constructor: Any = None

    def wiring(self) -> Wiring:
        """Return the constructors as they were given."""
        return Wiring(as_chain(self.constructor))
