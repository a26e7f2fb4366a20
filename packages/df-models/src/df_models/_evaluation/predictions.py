"""A model's predictions beside the truth: what the plots and the report judge it by."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from cascade_core import BaseCascadeClassifier, BaseCascadeRegressor
from cascade_core.toolkit import Floats, encode_labels, read_numbers
from df_models._models.base import AnyCascade


@dataclass(frozen=True, eq=False)
class Predictions:
    """Predictions for rows that the trees which made them never saw.

    Attributes
    ----------
    true, predicted : ndarray
        Labels of shape (n_rows,), or numbers of shape (n_rows, n_outputs).
    proba : ndarray of shape (n_rows, n_classes)
        The probabilities of `classes`. A regressor has none of either.
    classes : ndarray of shape (n_classes,)
        The classes that the model knows.
    """

    true: NDArray[Any]
    predicted: NDArray[Any]
    proba: Floats
    classes: NDArray[Any]


def predictions_of(
    model: AnyCascade | Predictions, X: Any = None, y: ArrayLike | None = None
) -> Predictions:
    """Return the predictions for `X`, or without it those for the held-out training rows.

    Given `Predictions` in place of a model it returns them, so that several plots can share them.
    """
    if isinstance(model, Predictions):
        return model
    check_is_fitted(model)
    if (X is None) != (y is None):
        raise ValueError("Give both X and y for test rows, or neither for the training rows.")
    if isinstance(model, BaseCascadeClassifier):
        return _of_classifier(model, X, y)
    return _of_regressor(model, X, y)


def _of_classifier(model: BaseCascadeClassifier, X: Any, y: ArrayLike | None) -> Predictions:
    if y is None:
        summary = model.held_out_summary_
        true, proba = model.classes_[summary.truth], summary.answers.astype(np.float64)
    else:
        proba = model.predict_proba(X)
        true = _spelled_like(model.classes_, y, len(proba))
    return Predictions(true, model.decide(proba), proba, model.classes_)


def _spelled_like(classes: NDArray[Any], y: ArrayLike, n_rows: int) -> NDArray[Any]:
    """Return the labels `y` as the model has them (1 for 1.0); new classes stay as they are."""
    labels, codes = encode_labels(y, n_rows)
    known = {label: label for label in classes.tolist()}
    if known.keys().isdisjoint(labels.tolist()):
        raise ValueError(
            f"No label in y, such as {labels.tolist()[0]!r}, is one of the model's classes, "
            f"such as {next(iter(known))!r}."
        )
    return np.array([known.get(label, label) for label in labels.tolist()])[codes]


def _of_regressor(model: BaseCascadeRegressor, X: Any, y: ArrayLike | None) -> Predictions:
    if y is None:
        true, predicted = model.held_out_summary_.truth, model.held_out_summary_.answers
    else:
        predicted = model.predict(X)
        true = read_numbers(y, len(predicted))
    n_rows = len(true)
    true, predicted = true.reshape(n_rows, -1), predicted.reshape(n_rows, -1)
    if true.shape != predicted.shape:
        raise ValueError(f"y has {true.shape[1]} columns; the model predicts {predicted.shape[1]}.")
    return Predictions(true, predicted, np.empty((n_rows, 0)), np.empty(0))


def column_names(model: AnyCascade) -> list[str]:
    """Return the names of the columns that `model` was fitted on."""
    numbered = [f"x{position}" for position in range(model.n_features_in_)]
    return list(getattr(model, "feature_names_in_", numbered))


def score_name(model: AnyCascade) -> str:
    """Return the name of the score by which `model` judges its layers."""
    return model.scoring if isinstance(model.scoring, str) else "score"
