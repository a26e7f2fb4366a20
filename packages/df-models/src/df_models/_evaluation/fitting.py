"""Fits one model of a comparison on one fold."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from cascade_core.toolkit import Floats
from df_models._evaluation.data_sets import DataSet
from df_models._evaluation.peers import encoder_for
from df_models._evaluation.scoring import Outcome


def fit_and_test(
    model: Any, encode: bool, train: DataSet, test: DataSet, scorers: Mapping[str, Any]
) -> Outcome:
    """Fit `model`, on an encoded table if it needs one, and have it answer the test rows."""
    extras = {}
    if train.groups is not None and has_fit_parameter(model, "groups"):
        extras["groups"] = train.groups
    started = time.perf_counter()
    encoder = encoder_for(model).fit(train.X) if encode else None
    model.fit(encoder.transform(train.X) if encoder else train.X, train.y, **extras)
    fitted = time.perf_counter()
    X = encoder.transform(test.X) if encoder else test.X
    predicted = np.reshape(model.predict(X), test.y.shape)
    times = {"fit_seconds": fitted - started, "predict_seconds": time.perf_counter() - fitted}
    own = {name: float(each(model, X, test.y)) for name, each in scorers.items() if callable(each)}
    classes = np.asarray(model.classes_) if hasattr(model, "classes_") else None
    merits = None if classes is None else _merits(model, X, len(classes))
    has_proba = merits is not None and hasattr(model, "predict_proba")
    return Outcome(test.y, predicted, classes, merits, has_proba, own | times)


def _merits(model: Any, X: Any, n_classes: int) -> Floats | None:
    method = getattr(model, "predict_proba", getattr(model, "decision_function", None))
    if method is None:
        return None
    merits = np.asarray(method(X), np.float64)
    if merits.ndim == 1:
        merits = np.column_stack([-merits, merits])
    # A decision function may have a column for each pair of classes.
    return merits if merits.shape[1] == n_classes and np.isfinite(merits).all() else None
