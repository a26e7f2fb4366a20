"""Any scikit-learn estimator as a learner in a layer."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from cascade_core._data.folds import fit_out_of_fold, list_folds
from cascade_core._data.targets import Targets
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.arrays import Floats, Matrix, as_shares, dense
from cascade_core._runtime.seeding import seeded_clone


class _FoldModel(NamedTuple):
    estimator: Any
    """None where the fold had nothing to learn: no rows, or one class."""
    classes: NDArray[np.int32] | None
    """The class numbers that the fold had; None in regression."""
    prior: Floats

    def predict(self, values: Matrix) -> Floats:
        n_rows = values.shape[0]
        if self.estimator is None:
            return np.tile(self.prior, (n_rows, 1))
        if self.classes is None:
            return np.asarray(self.estimator.predict(values), np.float64).reshape(n_rows, -1)
        vectors = np.zeros((n_rows, len(self.prior)))
        vectors[:, self.classes] = self.estimator.predict_proba(values)
        return vectors


@dataclass(frozen=True, eq=False)
class ForeignLearner:
    """One estimator, fitted once for each fold. New rows get the mean of the fold models."""

    models: tuple[_FoldModel, ...]
    importances: Floats
    """All zero if the estimator has neither `feature_importances_` nor `coef_`."""

    def predict(self, values: Matrix) -> Floats:
        """Return a vector for each row."""
        return np.asarray(sum(model.predict(values) for model in self.models) / len(self.models))


def fit_foreign(estimator: Any, values: Matrix, data: LayerData) -> tuple[ForeignLearner, Floats]:
    """Fit `estimator` out of fold. Return it with the training rows' held-out vectors."""
    folds = list_folds(data.hold_out, data.targets.labels, data.rng)
    tasks = [(seeded_clone(estimator, data.rng), fold) for fold in folds]
    data.monitor.stage(type(estimator).__name__, len(tasks))
    shared = values, data.targets
    models, held_out = fit_out_of_fold(_fit_fold, shared, tasks, data.n_jobs, data.monitor)
    importances = np.sum([_importances(model.estimator, values) for model in models], axis=0)
    return ForeignLearner(tuple(models), as_shares(importances)), held_out


def _fit_fold(
    shared: tuple[Matrix, Targets], task: tuple[Any, NDArray[np.bool_]]
) -> tuple[_FoldModel, Floats]:
    (values, all_targets), (estimator, fold) = shared, task
    (rows,) = np.nonzero(~fold & (all_targets.weights > 0))
    targets = all_targets.take(rows)
    if targets.is_regression:
        classes, y = None, targets.as_y()
    else:
        classes, y = np.unique(targets.labels, return_inverse=True)
    if len(rows) == 0 or (classes is not None and len(classes) == 1):
        model = _FoldModel(None, None, (targets if len(rows) else all_targets).prior())
    else:
        fitted = _fit(estimator, values[rows], y, targets.weights)
        model = _FoldModel(fitted, classes, targets.prior())
    return model, model.predict(values[np.flatnonzero(fold)])


def _fit(estimator: Any, values: Matrix, y: NDArray[Any], weights: Floats) -> Any:
    if np.ptp(weights) and not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(f"The rows have weights, but {estimator!r} takes no sample_weight.")
    return fit_filling_gaps(estimator, values, y, weights)


def fit_filling_gaps(estimator: Any, values: Matrix, y: NDArray[Any], weights: Floats) -> Any:
    """Fit an estimator, and return a pipeline that gives it medians for gaps if it needs them."""
    # Imported here, as few fits need them and they are slow to load.
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import Pipeline

    steps = [("learner", estimator)]
    if not get_tags(estimator).input_tags.allow_nan:
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        steps.insert(0, ("imputer", imputer.set_output(transform="default")))
        values = imputer.fit_transform(values)
    is_weighted = np.ptp(weights) > 0 and has_fit_parameter(estimator, "sample_weight")
    estimator.fit(values, y, **({"sample_weight": weights} if is_weighted else {}))
    return Pipeline(steps)


def _importances(pipeline: Any, values: Matrix) -> Floats:
    estimator = None if pipeline is None else pipeline[-1]
    if hasattr(estimator, "feature_importances_"):
        return as_shares(np.asarray(pipeline[-1].feature_importances_, np.float64))
    if hasattr(estimator, "coef_"):
        sample = np.ma.masked_invalid(dense(values[:: 1 + values.shape[0] // 1000]))
        sizes = np.abs(np.atleast_2d(dense(pipeline[-1].coef_))).sum(axis=0)
        return as_shares(sizes * np.ma.filled(sample.std(axis=0), 0))
    return np.zeros(values.shape[1])
