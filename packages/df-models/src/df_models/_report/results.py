"""What the report leads with: how good the answers are, and what review would make of them."""

from typing import Any, NamedTuple

import numpy as np

from df_models._evaluation.errors import errors_by_output, mean_errors
from df_models._evaluation.names import NAMES, spelt
from df_models._evaluation.predictions import Predictions
from df_models._use.review import ReviewRule

_LEADING = ("accuracy", "f1_macro", "balanced_accuracy", "roc_auc", "average_precision", "log_loss")
_REVIEW_TARGETS = (0.9, 0.95, 0.98, 0.99)


class Headline(NamedTuple):
    """A score as it is shown, beside that of always giving the same answer."""

    name: str
    score: str
    baseline: str


class Reviewed(NamedTuple):
    """What ``--review target`` does with the rows of the report."""

    target: float
    share: float
    accuracy: float
    """Of the rows that pass; NaN if none does."""
    most_missed: Any
    """The class of which the largest share passes with a wrong answer."""
    share_missed: float


def overall_scores(predictions: Predictions) -> dict[str, float]:
    """Return every score of a classifier or a regressor, by its key."""
    if len(predictions.classes):
        return predictions.class_scores()
    return mean_errors(predictions.true, predictions.predicted)


def headlines(predictions: Predictions) -> dict[str, Headline]:
    """Return the scores by key, with those that most people ask for first."""
    scores, plain = overall_scores(predictions), overall_scores(predictions.baseline())
    keys = dict.fromkeys([*(key for key in _LEADING if key in scores), *scores])
    return {
        key: Headline(NAMES[key], *(spelt(key, each[key], sign="%") for each in (scores, plain)))
        for key in keys
    }


def by_output(predictions: Predictions) -> list[list[str]]:
    """Return a regressor's scores for each output."""
    errors = errors_by_output(predictions.true, predictions.predicted)
    outputs = range(predictions.true.shape[1])
    return [[spelt(key, each[output]) for key, each in errors.items()] for output in outputs]


def reviews(known: Predictions, predictions: Predictions, recall: float | None) -> list[Reviewed]:
    """Set the thresholds on `known` rows, as `needs_review` does, and try them on `predictions`."""
    chosen = predictions.numbered(predictions.predicted)
    is_wrong = chosen != predictions.numbered(predictions.true)
    labels, codes, sizes = np.unique(predictions.true, return_inverse=True, return_counts=True)
    found = []
    for target in _REVIEW_TARGETS:
        passes = ~ReviewRule.fit(known, target, recall).marks(predictions.proba, chosen)
        accuracy = 1 - is_wrong[passes].mean() if passes.any() else np.nan
        missed = np.bincount(codes, passes & is_wrong) / sizes
        found.append(
            Reviewed(target, 1 - passes.mean(), accuracy, labels[missed.argmax()], missed.max())
        )
    return found
