"""The scores of a comparison's predictions, with those of the user's scorers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, Scorer, Truth
from df_models._evaluation.errors import ERROR_METRICS, mean_errors
from df_models._evaluation.metrics import Confusion
from df_models._evaluation.names import NAMES
from df_models._evaluation.probabilities import Separation, log_loss, positive_class

TIMES = {"fit_seconds": "fit, seconds", "predict_seconds": "predict, seconds"}


class Outcome(NamedTuple):
    """What a model said of one fold's test rows."""

    true: NDArray[Any]
    predicted: NDArray[Any]
    classes: NDArray[Any] | None
    merits: Floats | None
    """For each of `classes`, its probability or else its decision function, if there is one."""
    are_probabilities: bool
    own_scores: dict[str, float]
    """The times, and the scores of the scorers that need the fitted model."""


def read_scoring(scoring: Any, is_regression: bool) -> dict[str, Any]:
    """Return the scorers by name: each a callable, a scikit-learn name, or None for ours."""
    if isinstance(scoring, Mapping):
        named = {str(name): scorer for name, scorer in scoring.items()}
    else:
        is_many = isinstance(scoring, Iterable) and not isinstance(scoring, str)
        listed = [] if scoring is None else list(scoring) if is_many else [scoring]
        if len(listed) > 1 and not all(isinstance(scorer, str) for scorer in listed):
            raise ValueError("scoring has several scorers: name them in a dict, {name: scorer}.")
        named = {scorer if isinstance(scorer, str) else "score": scorer for scorer in listed}
    for name, scorer in named.items():
        if name not in NAMES and name not in TIMES:
            Scorer(scorer)  # It refuses an unknown name and a bare metric.
        elif scorer != name or name in TIMES:
            raise ValueError(f"scoring calls a scorer {name!r}, as a built-in score is. Rename it.")
        elif (name in ERROR_METRICS) != is_regression:
            task = "regressors" if is_regression else "classifiers"
            raise ValueError(f"scoring={name!r} is not a metric for {task}.")
    return {name: None if name in NAMES else scorer for name, scorer in named.items()}


def pooled_scores(
    folds: Sequence[Outcome], scorers: Mapping[str, Any], is_regression: bool
) -> tuple[dict[str, float], dict[str, float]]:
    """Score the folds' predictions together. Return the scores, and each class's recall."""
    true = np.concatenate([fold.true for fold in folds])
    predicted = np.concatenate([fold.predicted for fold in folds])
    by_name = {name: Scorer(each) for name, each in scorers.items() if isinstance(each, str)}
    means = {key: float(np.mean([f.own_scores[key] for f in folds])) for key in folds[0].own_scores}
    if is_regression:
        truth = Truth(None, true, np.ones(len(true)))
        own = {name: scorer.of_numbers(predicted, truth) for name, scorer in by_name.items()}
        return mean_errors(true, predicted) | own | means, {}
    confusion = Confusion.of(true, predicted)
    each = zip(confusion.classes, confusion.recall, confusion.support, strict=True)
    recalls = {str(label): float(recall) for label, recall, n_rows in each if n_rows}
    known = (fold.classes for fold in folds if fold.classes is not None)
    classes = np.unique(np.concatenate([confusion.classes, *known]))
    numbers = classes.searchsorted(true), classes.searchsorted(predicted)
    return confusion.scores() | _class_scores(folds, classes, *numbers, by_name) | means, recalls


class _AlreadyChosen(NamedTuple):
    chosen: Indices

    def choose(self, proba: Floats, /) -> Indices:
        return self.chosen


def _class_scores(
    folds: Sequence[Outcome],
    classes: NDArray[Any],
    truth: Indices,
    chosen: Indices,
    scorers: Mapping[str, Scorer],
) -> dict[str, float]:
    scores: dict[str, float] = {}
    has_proba = all(fold.are_probabilities for fold in folds)
    merits = np.full((len(truth), len(classes)), np.nan)
    if all(fold.merits is not None for fold in folds):
        merits = np.vstack([_widened(fold, classes) for fold in folds])
        scores |= Separation.of(truth, merits, classes).scores()
    if has_proba:
        scores["log_loss"] = log_loss(truth, merits)
    # A scorer's name stands for pos_label=1, so the class that is looked for gets that number.
    order = np.arange(len(classes))
    if len(classes) == 2 and positive_class(list(classes), np.bincount(truth, minlength=2)) == 0:
        order = order[::-1]
    proba = merits[:, order] if has_proba else np.full(merits.shape, np.nan)
    rows, rule = Truth(None, order[truth], np.ones(len(truth))), _AlreadyChosen(order[chosen])
    for name, scorer in scorers.items():
        try:
            scores[name] = scorer.of_classes(proba, rule, np.sort(order), rows)
        except ValueError as error:
            cause = error if has_proba else f"the model has no predict_proba, or else: {error}"
            raise ValueError(f"the scorer {name!r} cannot be used: {cause}") from error
    return scores


def _widened(fold: Outcome, classes: NDArray[Any]) -> Floats:
    """Give the least merit to the classes that the fold's training rows lacked."""
    assert fold.merits is not None
    assert fold.classes is not None
    least = 0 if fold.are_probabilities else fold.merits.min()
    merits = np.full((len(fold.merits), len(classes)), least, np.float64)
    merits[:, classes.searchsorted(fold.classes)] = fold.merits
    return merits
