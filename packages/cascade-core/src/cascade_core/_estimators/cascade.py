"""What cascade classifiers and regressors share: parameters, and the steps of fit and predict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from cascade_core._cascade.blocks import BlockMaker
from cascade_core._cascade.growth import Grown, Growth, Stage, Verdict
from cascade_core._cascade.history import LayerRecord
from cascade_core._cascade.importances import split_importances, trace_importances
from cascade_core._cascade.model import Cascade
from cascade_core._cascade.recipe import Recipe
from cascade_core._cascade.repeats import Repeats
from cascade_core._cascade.seams import Constructor, Step, Wiring
from cascade_core._constructors.columns.calendar import CalendarConstructor
from cascade_core._constructors.columns.categories import CategoryConstructor
from cascade_core._constructors.scanning.scanner import MultiGrainedScanner
from cascade_core._constructors.transformers import TransformerConstructor
from cascade_core._data.folds import encode_groups, plan_hold_out
from cascade_core._data.table import Table
from cascade_core._data.targets import Targets
from cascade_core._estimators.binned_forest import (
    BinnedForestClassifier,
    BinnedForestRegressor,
)
from cascade_core._learners.network_fitting import NetworkSettings
from cascade_core._runtime.arrays import Floats, Matrix, as_shares
from cascade_core._runtime.budget import Budget
from cascade_core._runtime.checks import check_choice, check_number, require, require_array
from cascade_core._trees.boosting import BOOSTED_KINDS, BoostSettings
from cascade_core._trees.estimator import TreeEstimator, on_user_columns
from cascade_core._trees.settings import KINDS, ForestSettings
from cascade_core._trees.sparse_codes import bin_table


@dataclass(kw_only=True, eq=False, repr=False)
class BaseCascade(TreeEstimator):
    """A cascade with nothing in its seams. A model overrides `wiring`.

    Parameters
    ----------
    learners : list
        What each layer has. "random", "extra" and "completely_random" are forests, which follow
        the tree parameters here; pass a binned forest for one with settings of its own. "boosted"
        and "boosted_extra" are boosted trees, with the best or with random thresholds. They size
        themselves, and sit out above 32 classes. "network" is a small neural network. Where there
        are forests, these three serve the first layers only. Any scikit-learn estimator is fitted
        out of fold, and gets medians for missing cells if it needs them.
    noisy_leaf_size : int
        From layer 2 on, a leaf has at least this many rows times (1 - R²)², where R² is that of
        the layer before. So clean data gets full trees, and noisy data smaller ones.
    final_estimator : estimator or learner's kind, optional
        Makes the prediction from the best layer's columns and class vectors.
    cv : None, int or splitter
        How training rows are held out: None for out of bag, else out of fold. A splitter must
        hold out every row once, as for `cross_val_predict`.
    group_repeats : bool
        Hold identical rows and near twins out together, and remember the labels of identical ones
        outside the trees. Without it, such rows make held-out scores too good.
    require_signal : bool
        If layer 1 does no better than chance, keep a later one only if it explains a quarter of
        the variance. Stacking alone can lift a held-out score on noise by several points.
    calibrate : bool
        Weigh a layer's learners by their held-out predictions, which also calibrates its
        probabilities. False takes their plain mean.
    blend_layers : bool
        Mix each layer's answer with that of the layer before, in a proportion that is learnt.
    max_layers : int
        The most layers that are grown.
    patience : int
        Growth stops after this many layers without a gain.
    tol : float
        A layer is a gain if it raises the best score by more than this.
    max_time : float, optional
        Seconds after which the layer in hand is dropped and the best cascade so far is kept.
        Layer 1 and a final estimator are always finished, with as much boosting as time allows.
    scanner : MultiGrainedScanner or shape, optional
        Scan each row as a sequence or an image. A shape, such as `(28, 28)`, stands for a scanner
        with its defaults.
    derive_columns : bool
        Add held-out target statistics of categories with many levels, and the calendar of dates.
    ridge_scores : bool
        Layer 1 also has a linear and a kernel ridge model, for smooth and slanted boundaries. On
        a large table of up to 32 classes, a network among `learners` takes their place.
    large_table : int or None
        Above this many rows, and on a wide sparse matrix, learners and further layers are first
        tried on a sample, and fitted only if they clearly help. None always fits them all, as does
        `calibrate=False`.

    Attributes
    ----------
    history_ : list of LayerRecord
        Rows, score, gate and time of every layer grown.
    n_layers_ : int
        The number of layers that the model kept, counting a final estimator.
    feature_importances_ : array
        Each column's share of the decrease in impurity, traced back through all layers.
    held_out_score_ : float
        The score, by `scoring`, of the training rows' held-out predictions.
    held_out_exit_layer_ : array
        The layer that gave each of those predictions. Not saved.
    """

    learners: Sequence[Any] = ("random", "extra", "boosted", "boosted_extra", "network")
    final_estimator: Any = None
    noisy_leaf_size: int = 20
    cv: Any = None
    group_repeats: bool = True
    require_signal: bool = True
    calibrate: bool = True
    blend_layers: bool = True
    max_layers: int = 20
    patience: int = 2
    tol: float = 5e-4
    max_time: float | None = None
    scanner: Any = None
    derive_columns: bool = True
    ridge_scores: bool = True
    large_table: int | None = 100_000

    if TYPE_CHECKING:  # Or the dataclass would take them for parameters.
        cascade_: Cascade = field(init=False)
        history_: list[LayerRecord] = field(init=False)
        held_out_exit_layer_: NDArray[np.int32] = field(init=False)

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
        traced = trace_importances(
            self.cascade_, [each.rows for each in self.history_ if each.kept]
        )
        return on_user_columns(self.encoder_, traced)

    def constructed_columns(self) -> Iterator[tuple[int, Step, Floats]]:
        """Yield a layer's number, a constructor's step that it reads, and the importances."""
        check_is_fitted(self)
        for number, layer in enumerate(self.cascade_.layers, start=1):
            for block, importances in split_importances(self.cascade_, layer)[0].items():
                if (step := self.cascade_.blocks[block].step) is not None:
                    yield number, step, as_shares(layer.shares[:-1] + 1e-12) @ importances

    def exit_layer(self, X: Any) -> NDArray[np.int32]:
        """Return the number, from 1, of the layer that answers each row."""
        values = self._read_table(X)
        return self.cascade_.predict(values, self.n_jobs)[1]

    def _answer(self, X: Any) -> Floats:
        values = self._read_table(X)
        return self.cascade_.predict(values, self.n_jobs)[0]

    def _answer_by_layer(self, X: Any) -> Iterator[Floats]:
        values = self._read_table(X)
        for passage in self.cascade_.run(values):
            yield passage.answers.copy()

    def _read_recipe(self, method: str, is_validated: bool) -> Recipe:
        """Check the parameters. Foreign learners must have `method`."""
        for name in ("noisy_leaf_size", "max_layers", "patience"):
            check_number(name, getattr(self, name), low=1, integer=True)
        check_number("large_table", self.large_table, low=0, integer=True, optional=True)
        check_number("tol", self.tol, low=0)
        check_number("max_time", self.max_time, low=0, optional=True)
        for name in (
            "group_repeats",
            "require_signal",
            "calibrate",
            "blend_layers",
            "ridge_scores",
        ):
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
            wiring=self._whole_wiring(),
            noisy_leaf_size=self.noisy_leaf_size,
            require_signal=self.require_signal and not is_validated,
            calibrate=self.calibrate,
            blend_layers=self.blend_layers,
            ridge_scores=self.ridge_scores,
            large_table=self.large_table if self.calibrate else None,
            scans=self.scanner is not None,
            max_layers=self.max_layers,
            patience=self.patience,
            tol=self.tol,
            budget=Budget.starting_now(self.max_time),
        )

    def _whole_wiring(self) -> Wiring:
        """Put the derived columns and the scanner before the model's own constructors."""
        scanner = self.scanner
        if isinstance(scanner, tuple | list):
            scanner = MultiGrainedScanner(shape=tuple(scanner))
        if not isinstance(scanner, MultiGrainedScanner | None):
            raise ValueError(
                f"scanner must be a MultiGrainedScanner, a shape or None; got {scanner!r}."
            )
        check_choice("derive_columns", self.derive_columns, (False, True))
        derived = (CategoryConstructor(), CalendarConstructor()) if self.derive_columns else ()
        own = self.wiring()
        return replace(own, constructors=(*derived, *as_chain(scanner), *own.constructors))

    def _read_learner(self, parameter: str, learner: Any, method: str) -> Any:
        if isinstance(learner, str):
            check_choice(
                f"A learner's kind in {parameter}", learner, (*KINDS, *BOOSTED_KINDS, "network")
            )
            if learner == "network":
                return NetworkSettings()
            if learner in BOOSTED_KINDS:
                return BoostSettings.of(learner)
            return ForestSettings.of(self, kind=learner)
        if not (hasattr(learner, "fit") and hasattr(learner, method)):
            raise ValueError(
                f"{parameter} needs estimators with fit and {method}; got {learner!r}."
            )
        # A subclass may have changed `fit`, so it is fitted like any other estimator.
        is_our_forest = type(learner) in (BinnedForestClassifier, BinnedForestRegressor)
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
        judge: Callable[[Stage], Verdict],
        rng: np.random.Generator,
    ) -> Grown:
        if groups is not None:
            groups = encode_groups(groups, len(targets.labels))
        classes = getattr(self, "classes_", None)
        y = targets.numbers[0] if classes is None else targets.labels
        monitor = self.make_monitor()
        with monitor.watching():
            bins, codes = bin_table(table.values, self.n_jobs)
            if self.group_repeats:
                repeats = Repeats.find(table.values, codes, targets, groups)
            else:
                repeats = Repeats.ignore(targets, groups)
            hold_out = plan_hold_out(
                self.cv, repeats.units, targets.labels, rng, table.values, y, groups
            )
            chain = recipe.wiring.constructors
            blocks = BlockMaker(table, bins, codes, chain, recipe.reads_only_codes)
            return Growth(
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

    def _check_cascade(self, n_outputs: int, is_regression: bool) -> None:
        """Check the fitted state that both tasks have."""
        require(self.cascade_.is_regression == is_regression, "the cascade is of another task")
        self.cascade_.check(len(self.encoder_.columns_), n_outputs)
        self.held_out_summary_.check(n_outputs, is_regression)
        history = getattr(self, "history_", [])
        kept = [record.layer for record in history if record.kept]
        require(kept == list(range(1, self.n_layers_ + 1)), "the history does not fit the layers")
        require(hasattr(self, "held_out_score_"), "the held-out score is missing")
        for record in [] if is_regression else history:
            require_array("a layer's confidences", record.confidence, np.float64, record.rows)
            require_array("a layer's hits", record.correct, np.bool_, record.rows)
        require(all(0 < record.rows < 2**62 for record in history), "a layer has no rows")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cascade_")


def as_chain(constructor: Any) -> tuple[Constructor, ...]:
    """Read a `constructor` parameter: None, a constructor or a transformer, or a list of them."""
    if constructor is None:
        return ()
    return tuple(
        TransformerConstructor(each)
        if hasattr(each, "transform") and not isinstance(each, Constructor)
        else each
        for each in (constructor if isinstance(constructor, list | tuple) else [constructor])
    )
