"""Scoring a cascade's answers with any scikit-learn scorer."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import get_scorer
from sklearn.utils import indexable

from cascade_core._data.containers import take_rows
from cascade_core._runtime.arrays import Floats, Indices, as_shares


class Truth(NamedTuple):
    """The rows that a score is taken on, as the user gave them."""

    X: Any
    y: NDArray[Any]
    """Numbers, or indices into `classes`."""
    weights: Floats
    classes: NDArray[Any] | None = None
    """The labels of these rows, which need not be the model's."""


class Chooser(Protocol):
    """Picks classes, as a decision rule does."""

    def choose(self, proba: Floats, /) -> Indices:
        """Return each row's class number."""


class _StandIn(BaseEstimator):
    """Stands for the model before a scorer. It has the held-out answers for one table."""

    def __init__(self, X: Any, answers: Floats) -> None:
        self.X, self.answers = X, answers

    def _answers_for(self, X: Any) -> Floats:
        if X is not self.X:
            raise ValueError(
                "scoring asked for predictions on another table than the one that it was given. "
                "While a cascade grows, it has held-out predictions for that one only: predict all "
                "of X, and pick the rows from the result."
            )
        return self.answers


class _Classifier(ClassifierMixin, _StandIn):
    classes_: NDArray[Any]
    predicted: NDArray[Any]

    def predict_proba(self, X: Any) -> Floats:
        return self._answers_for(X)

    def predict(self, X: Any) -> NDArray[Any]:
        self._answers_for(X)
        return self.predicted


class _Regressor(RegressorMixin, _StandIn):
    def predict(self, X: Any) -> Floats:
        return self._answers_for(X)


def _brier_skill(model: Any, X: Any, y: NDArray[Any], sample_weight: Any = None) -> float:
    """Score 1 for certain, right probabilities and 0 for those that know only the class shares."""
    if not is_classifier(model):
        raise ValueError('scoring="brier_skill" is for classifiers.')
    proba, labels = model.predict_proba(X), model.classes_.searchsorted(y)
    errors = np.einsum("rc,rc->r", proba, proba) - 2 * proba[np.arange(len(y)), labels] + 1
    variance = 1 - (as_shares(np.bincount(labels, sample_weight).astype(float)) ** 2).sum()
    return float(1 - np.average(errors, weights=sample_weight) / variance) if variance else 1.0


class Scorer:
    """A `scoring` parameter, applied to predictions that are already made."""

    def __init__(self, scoring: str | Callable[..., float]) -> None:
        if not isinstance(scoring, str) and not callable(scoring):
            raise ValueError(f"scoring must be a scorer or a scorer's name; got {scoring!r}.")
        if callable(scoring) and next(iter(inspect.signature(scoring).parameters))[0] == "y":
            raise ValueError(f"scoring is a bare metric: wrap {scoring!r} in make_scorer.")
        try:
            self._scorer = _brier_skill if scoring == "brier_skill" else get_scorer(scoring)
        except ValueError as error:
            raise ValueError(f"scoring is not valid: {error}") from None
        self._is_named = isinstance(scoring, str)
        self._reads_table = not (self._is_named or type(scoring).__module__.startswith("sklearn."))

    def of_numbers(self, prediction: Floats, truth: Truth) -> float:
        """Score predicted numbers."""
        truth, prediction = self._weighty(truth, prediction)
        return self._call(_Regressor(truth.X, prediction), truth.y, truth.weights)

    def of_classes(
        self, proba: Floats, rule: Chooser, classes: NDArray[Any], truth: Truth
    ) -> float:
        """Score the probabilities of `classes`, and the rule's choices from them."""
        truth, proba = self._weighty(truth, proba)
        theirs = classes if truth.classes is None else truth.classes
        every = np.union1d(classes, theirs)
        names = self._names(every)
        order = np.argsort(names, kind="stable")
        columns = np.argsort(order)[every.searchsorted(classes)]
        predicted, y = names[order][columns][rule.choose(proba)], names[every.searchsorted(theirs)]
        if not np.array_equal(columns, np.arange(len(every))):
            widened = np.zeros((len(proba), len(every)))
            widened[:, columns], proba = proba, widened
        y, weights = y[truth.y], truth.weights
        model = _Classifier(truth.X, proba)
        model.classes_, model.predicted = names[order], predicted
        try:
            return self._call(model, y, weights)
        except ValueError:
            lacking = ~np.isin(model.classes_, y)
            if self._reads_table or not lacking.any():
                raise
        # Metrics on probabilities insist on every class. These rows weigh too little to count.
        added = model.classes_[lacking]
        model.answers = np.vstack([proba, added[:, None] == model.classes_])
        model.predicted = np.append(predicted, added)
        return self._call(model, np.append(y, added), np.append(weights, [1e-12] * len(added)))

    def _names(self, classes: NDArray[Any]) -> NDArray[Any]:
        """Return the labels as the scorer sees them.

        A scorer's name comes with no `pos_label`, and would refuse text. So it gets the numbers
        that the labels spell, as the command line's may, or else their places in sorted order.
        """
        if not self._is_named or classes.dtype.kind in "biuf":
            return classes
        spelt = {text: int(text) for text in map(str, classes) if re.fullmatch(r"-?\d{1,9}", text)}
        is_spelt = len(set(spelt.values())) == len(classes) and 1 in spelt.values()
        return np.array(list(spelt.values())) if is_spelt else np.arange(len(classes))

    def _weighty(self, truth: Truth, answers: Floats) -> tuple[Truth, Floats]:
        """Leave out the rows of no weight. A class of no weight is then not scored at all."""
        if truth.weights.all():
            return truth, answers
        (rows,) = np.nonzero(truth.weights)
        X = take_rows(indexable(truth.X)[0], rows) if self._reads_table else None
        return Truth(X, truth.y[rows], truth.weights[rows], truth.classes), answers[rows]

    def _call(self, model: _StandIn, y: NDArray[Any], weights: Floats) -> float:
        if np.ptp(weights) > 0:
            try:
                return float(self._scorer(model, model.X, y, sample_weight=weights))
            except TypeError as error:
                if "sample_weight" not in str(error):  # Else it takes none, and rows count alike.
                    raise
        return float(self._scorer(model, model.X, y))
