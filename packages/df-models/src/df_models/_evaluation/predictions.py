"""A model's predictions beside the truth: what the plots and the report judge it by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from cascade_core import BaseCascadeRegressor
from cascade_core.toolkit import Floats, Indices, encode_labels, read_numbers
from df_models._evaluation.metrics import Confusion
from df_models._evaluation.probabilities import Separation, log_loss
from df_models._models.base import AnyCascade, Predictor

HELD_OUT, VALIDATION, TEST = "held-out training rows", "validation rows", "test rows"
NEW_CLASS = "(not in training)"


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
    rows : str
        Which rows these are: `HELD_OUT`, `VALIDATION` or `TEST`.
    """

    true: NDArray[Any]
    predicted: NDArray[Any]
    proba: Floats
    classes: NDArray[Any]
    rows: str = TEST

    def numbered(self, labels: NDArray[Any]) -> Indices:
        """Return each label's column of `proba`. A new class has the number after the last."""
        number_of = {label: number for number, label in enumerate(self.classes.tolist())}
        distinct, codes = np.unique(labels, return_inverse=True)
        return np.array([number_of.get(each, len(number_of)) for each in distinct.tolist()])[codes]

    @cached_property
    def confusion(self) -> Confusion:
        """A classifier's counts of true and predicted labels."""
        return Confusion.of(self.true, self.predicted)

    @cached_property
    def separation(self) -> Separation:
        """How well a classifier's probabilities set each class apart."""
        return Separation.of(self.numbered(self.true), self.proba, self.classes)

    def class_scores(self) -> dict[str, float]:
        """Return every score of a classifier, by its key."""
        loss = log_loss(self.numbered(self.true), self.proba)
        return self.confusion.scores() | self.separation.scores() | {"log_loss": loss}

    def by_class(self) -> list[tuple[Any, int, list[float]]]:
        """List each class's label, rows, and precision, recall, F1, AUC and average precision."""
        counts, apart = self.confusion, (self.separation.auc, self.separation.average_precision)
        columns = counts.support.tolist(), counts.precision, counts.recall, counts.f1
        return [
            (label, n_rows, [*shares, *(each.get(label, np.nan) for each in apart)])
            for label, n_rows, *shares in zip(counts.classes.tolist(), *columns, strict=True)
        ]

    def baseline(self) -> "Predictions":
        """Return those of always answering the largest class, with the classes' shares as odds.

        For a regressor, return those of always answering the mean.
        """
        if not len(self.classes):
            means = np.broadcast_to(self.true.mean(axis=0), self.true.shape)
            return Predictions(self.true, means, self.proba, self.classes, self.rows)
        n_rows, labels, sizes = len(self.true), self.confusion.classes, self.confusion.support
        shares = np.bincount(self.numbered(self.true), minlength=len(self.classes)) / n_rows
        proba = np.broadcast_to(shares[: len(self.classes)], self.proba.shape)
        largest = labels[np.full(n_rows, sizes.argmax())]
        return Predictions(self.true, largest, proba, self.classes, self.rows)


def predictions_of(
    model: AnyCascade | Predictions, X: Any = None, y: ArrayLike | None = None
) -> Predictions:
    """Return the predictions for `X`, or else for the fit's validation rows, or else its held-out.

    Given `Predictions` in place of a model it returns them, so that several plots can share them.
    """
    if isinstance(model, Predictions):
        return model
    check_is_fitted(model)
    if (X is None) != (y is None):
        raise ValueError("Give both X and y for test rows, or neither for the training rows.")
    if y is None:
        return kept_predictions(model, VALIDATION if is_validated(model) else HELD_OUT)
    if isinstance(model, BaseCascadeRegressor):
        predicted = model.predict(X)
        return _of_numbers(read_numbers(y, len(predicted)), predicted, TEST)
    proba = model.predict_proba(X)
    true = _spelled_like(model.classes_, y, len(proba))
    return Predictions(true, model.decide(proba), proba, model.classes_)


def class_predictions_of(
    model: AnyCascade | Predictions, X: Any, y: ArrayLike | None
) -> Predictions:
    """Return `predictions_of` for a plot of classes, and refuse a regressor."""
    predictions = predictions_of(model, X, y)
    if not len(predictions.classes):
        raise ValueError("This plot is for classifiers; for a regressor, see plot_predictions.")
    return predictions


def is_validated(model: AnyCascade) -> bool:
    """Tell whether the model was fitted with validation rows, and has its results on them."""
    return hasattr(model, "validation_summary_")


def kept_predictions(model: AnyCascade, rows: str) -> Predictions:
    """Return what the model keeps of its `HELD_OUT` or its `VALIDATION` rows."""
    summary = model.held_out_summary_ if rows == HELD_OUT else model.validation_summary_
    if isinstance(model, BaseCascadeRegressor):
        return _of_numbers(summary.truth, summary.answers, rows)
    proba, labels = summary.answers.astype(np.float64), model.classes_
    chosen = labels.searchsorted(model.decide(proba))
    if summary.truth.max() == len(labels):
        labels = np.array([*map(str, labels), NEW_CLASS])
    return Predictions(labels[summary.truth], labels[chosen], proba, labels[: proba.shape[1]], rows)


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


def _of_numbers(true: Floats, predicted: Floats, rows: str) -> Predictions:
    n_rows = len(true)
    true, predicted = true.reshape(n_rows, -1), predicted.reshape(n_rows, -1)
    if true.shape != predicted.shape:
        raise ValueError(f"y has {true.shape[1]} columns; the model predicts {predicted.shape[1]}.")
    return Predictions(true, predicted, np.empty((n_rows, 0)), np.empty(0), rows)


def column_names(model: Predictor) -> list[str]:
    """Return the names of the columns that `model` was fitted on."""
    numbered = [f"x{position}" for position in range(model.n_features_in_)]
    return list(getattr(model, "feature_names_in_", numbered))


def target_names(model: Predictor) -> list[str]:
    """Return the names of a regressor's outputs, or numbered ones if `y` had none."""
    numbered = [f"output {number}" for number in range(len(model.scale_.centres))]
    return list(getattr(model, "target_names_", ())) or numbered


def score_name(model: AnyCascade) -> str:
    """Return the name of the score by which `model` judges its layers."""
    return model.scoring if isinstance(model.scoring, str) else "score"
