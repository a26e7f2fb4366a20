"""What cascade classifiers and regressors share: parameters, and the steps of fit and predict."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from cascade_core.base import TreeEstimator, on_user_columns
from cascade_core.binned_forest import BinnedForest
from cascade_core.binning import bin_columns
from cascade_core.cascade.blocks import BlockMaker
from cascade_core.cascade.growth import Growth, Stage
from cascade_core.cascade.importances import split_importances, trace_importances
from cascade_core.cascade.recipe import Recipe
from cascade_core.cascade.repeats import Repeats
from cascade_core.cascade.seams import Step, Wiring
from cascade_core.checks import check_choice, check_number, require, require_array
from cascade_core.folds import encode_groups, plan_hold_out
from cascade_core.table import Matrix, Table
from cascade_core.tables.encoder import read_table
from cascade_core.trees.settings import KINDS, ForestSettings
from cascade_core.trees.targets import Targets

Floats = NDArray[np.float64]


@dataclass(kw_only=True, eq=False, repr=False)
class BaseCascade(TreeEstimator):
    """A cascade with nothing in its seams. A model overrides `wiring`."""

    learners: Sequence[Any] = ("random", "random", "extra", "extra")
    final_estimator: Any = None
    noisy_leaf_size: int = 20
    cv: Any = None
    group_repeats: bool = True
    require_signal: bool = True
    blend_layers: bool = True
    max_layers: int = 20
    patience: int = 2
    tol: float = 5e-4
    max_time: float | None = None

    def wiring(self) -> Wiring:
        """Return the constructors and the screen that this model's parameters ask for."""
        return Wiring()

    @property
    def n_layers_(self) -> int:
        """The number of layers that the model kept, counting a final estimator."""
        check_is_fitted(self)
        return len(self.cascade_.layers)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the decrease in impurity, traced back through all layers."""
        check_is_fitted(self)
        traced = trace_importances(self.cascade_, self.held_out_exit_layer_)
        return on_user_columns(self.encoder_, traced)

    def constructed_columns(self) -> Iterator[tuple[int, Step, Floats]]:
        """Yield a layer's number, a constructor's step that it reads, and the importances."""
        check_is_fitted(self)
        for number, layer in enumerate(self.cascade_.layers, start=1):
            for block, importances in split_importances(self.cascade_, layer)[0].items():
                if (step := self.cascade_.blocks[block].step) is not None:
                    yield number, step, importances.mean(axis=0)

    def exit_layer(self, X: Any) -> NDArray[np.int32]:
        """Return the number, from 1, of the layer that answers each row."""
        values = read_table(self, X)
        return self.cascade_.predict(values, self.n_jobs)[1]

    def _answer(self, X: Any) -> Floats:
        values = read_table(self, X)
        return self.cascade_.predict(values, self.n_jobs)[0]

    def _answer_by_layer(self, X: Any) -> Iterator[Floats]:
        values = read_table(self, X)
        for passage in self.cascade_.run(values):
            yield passage.answers.copy()

    def _read_recipe(self, method: str, is_validated: bool) -> Recipe:
        """Check the parameters. Foreign learners must have `method`."""
        for name in ("noisy_leaf_size", "max_layers", "patience"):
            check_number(name, getattr(self, name), low=1, integer=True)
        check_number("tol", self.tol, low=0)
        check_number("max_time", self.max_time, low=0, optional=True)
        for name in ("group_repeats", "require_signal", "blend_layers"):
            check_choice(name, getattr(self, name), (False, True))
        ForestSettings.of(self, kind="random")
        if not isinstance(self.learners, list | tuple) or not self.learners:
            raise ValueError(
                f"learners must be a list with a learner in it; got {self.learners!r}."
            )
        final = self.final_estimator
        return Recipe(
            learners=tuple(self._read_learner("learners", each, method) for each in self.learners),
            final_estimator=(
                None if final is None else self._read_learner("final_estimator", final, method)
            ),
            wiring=self.wiring(),
            noisy_leaf_size=self.noisy_leaf_size,
            require_signal=self.require_signal and not is_validated,
            blend_layers=self.blend_layers,
            max_layers=self.max_layers,
            patience=self.patience,
            tol=self.tol,
            deadline=math.inf if self.max_time is None else time.monotonic() + self.max_time,
        )

    def _read_learner(self, parameter: str, learner: Any, method: str) -> Any:
        if isinstance(learner, str):
            check_choice(f"A forest's kind in {parameter}", learner, KINDS)
            return ForestSettings.of(self, kind=learner)
        if not (hasattr(learner, "fit") and hasattr(learner, method)):
            raise ValueError(
                f"{parameter} needs estimators with fit and {method}; got {learner!r}."
            )
        is_our_forest = isinstance(learner, BinnedForest)
        if is_our_forest and getattr(learner, "class_weight", None) is None:
            return ForestSettings.of(learner)
        return learner

    def _read_validation(self, X_val: Any, y_val: Any) -> Matrix | None:
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        return None if X_val is None else self.encoder_.transform(X_val)

    def _grow(
        self,
        recipe: Recipe,
        table: Table,
        targets: Targets,
        groups: Any,
        judge: Callable[[Stage], float],
        rng: np.random.Generator,
    ) -> Stage:
        """Grow the cascade, set the attributes that both tasks have, and return its last stage."""
        if groups is not None:
            groups = encode_groups(groups, len(targets.labels))
        classes = getattr(self, "classes_", None)
        y = targets.numbers[0] if classes is None else targets.labels
        monitor = self.make_monitor()
        with monitor.watching():
            bins, codes = bin_columns(table.values, self.n_jobs)
            if self.group_repeats:
                repeats = Repeats.find(codes, targets, groups)
            else:
                repeats = Repeats.ignore(targets, groups)
            hold_out = plan_hold_out(
                self.cv, repeats.units, targets.labels, rng, table.values, y, groups
            )
            blocks = BlockMaker(table, bins, codes, recipe)
            stage, self.history_ = Growth(
                recipe,
                blocks,
                targets,
                classes,
                repeats,
                hold_out,
                judge,
                rng,
                self.n_jobs,
                monitor,
            ).run()
        self.cascade_, self.held_out_exit_layer_ = stage.cascade, stage.exits
        return stage

    def _check_cascade(self, n_outputs: int, is_regression: bool) -> int:
        """Check the shared fitted state. Return the number of training rows."""
        require(self.cascade_.is_regression == is_regression, "the cascade is of another task")
        self.cascade_.check(len(self.encoder_.columns_), n_outputs)
        exits = self.held_out_exit_layer_
        require_array("the exit layers", exits, np.int32, None)
        require(len(exits) and 1 <= exits.min() <= exits.max() <= self.n_layers_, "bad exit layers")
        history = getattr(self, "history_", [])
        kept = [record.layer for record in history if record.kept]
        require(kept == list(range(1, self.n_layers_ + 1)), "the history does not fit the layers")
        require(hasattr(self, "held_out_score_"), "the held-out score is missing")
        for record in [] if is_regression else history:
            require_array("a layer's confidences", record.confidence, np.float64, record.rows)
            require_array("a layer's hits", record.correct, np.bool_, record.rows)
        return len(exits)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cascade_")


def as_chain(constructor: Any) -> tuple[Any, ...]:
    """Read a `constructor` parameter: None, one constructor, or a list of them."""
    if constructor is None:
        return ()
    return tuple(constructor) if isinstance(constructor, list | tuple) else (constructor,)
