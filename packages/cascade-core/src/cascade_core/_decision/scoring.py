"""Scoring a cascade's answers with any scikit-learn scorer."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import get_scorer

from cascade_core._decision.rule import DecisionRule
from cascade_core._runtime.arrays import Floats


class _Classified(ClassifierMixin, BaseEstimator):
    """Stands in for the model before a scorer. Its X is the probabilities that it predicts."""

    def __init__(self, classes: NDArray[Any], rule: DecisionRule) -> None:
        self.classes_ = self.classes = classes
        self.rule = rule

    def predict_proba(self, proba: Floats) -> Floats:
        return proba

    def predict(self, proba: Floats) -> NDArray[Any]:
        return np.asarray(self.classes[self.rule.choose(proba)])


class _Regressed(RegressorMixin, BaseEstimator):
    def predict(self, prediction: Floats) -> Floats:
        return prediction


def _brier_skill(model: Any, proba: Floats, y: NDArray[Any], sample_weight: Any = None) -> float:
    """Score 1 for certain, right probabilities and 0 for those that know only the class shares."""
    if not is_classifier(model):
        raise ValueError('scoring="brier_skill" is for classifiers.')
    truth = y[:, None] == model.classes_
    errors = [
        np.average(((truth - guess) ** 2).sum(axis=1), weights=sample_weight)
        for guess in (proba, np.average(truth, axis=0, weights=sample_weight))
    ]
    return float(1 - errors[0] / errors[1]) if errors[1] > 0 else 1.0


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

    def of_classes(
        self,
        proba: Floats,
        rule: DecisionRule,
        classes: NDArray[Any],
        labels: NDArray[np.int32],
        weights: Floats,
    ) -> float:
        """Score probabilities, and the rule's choices from them, against class numbers."""
        if self._is_named:  # Numbers are far quicker than text, and no named scorer minds.
            classes = np.arange(len(classes))
        return self._score(_Classified(classes, rule), proba, classes[labels], weights)

    def of_numbers(self, prediction: Floats, y: Floats, weights: Floats) -> float:
        """Score predicted numbers."""
        return self._score(_Regressed(), prediction, y, weights)

    def _score(self, stand_in: Any, answers: Floats, y: NDArray[Any], weights: Floats) -> float:
        (rows,) = np.nonzero(weights)  # A class of no weight is then not scored at all.
        answers, y, weights = answers[rows], y[rows], weights[rows]
        options = {} if np.ptp(weights) == 0 else {"sample_weight": weights}
        return float(self._scorer(stand_in, answers, y, **options))
