"""Which rows need a person, so that the model's answers for the others can be trusted."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from cascade_core import BaseCascadeClassifier
from cascade_core.toolkit import Floats, Indices, check_number
from confidence_screening import CumulativeScreener
from df_models._evaluation.predictions import Predictions, predictions_of

Recall: TypeAlias = float | Mapping[Any, float] | None

CONFIDENCE_LEVEL = 0.9
USUAL_RECALL = 0.9
_ROWS_TO_JUDGE_A_CLASS = 20  # With fewer, its one hardest row would set a class's threshold.
_ROWS_TO_JUDGE_THE_REST = 5
_OTHER_ROWS = 5000


def needs_review(
    model: BaseCascadeClassifier,
    X: Any,
    accuracy: float = 0.98,
    *,
    recall: Recall = None,
    X_val: Any = None,
    y_val: ArrayLike | None = None,
) -> NDArray[np.bool_]:
    """Mark the rows that need a person, so that `predict` is right often enough on the others.

    The thresholds come from rows that the model did not learn from: `X_val` if it is given here,
    else the validation rows of the fit, else the held-out training rows. The targets hold for new
    rows that are like those.

    Parameters
    ----------
    model : classifier
        A fitted or loaded deep forest. Its present `decision` rule counts.
    X : table
        The new rows. Each is judged by itself.
    accuracy : float, default=0.98
        The share of the unmarked rows that must be right in the long run, with 90% confidence.
    recall : float or dict of label to float, optional
        The share of each true class that must be predicted right or marked, on average. By default
        it is 0.9, or `accuracy` if that is lower; 0 turns it off. A dict changes it for the
        classes that it names. Other classes of fewer than 20 rows are judged together.
    X_val, y_val : table and labels, optional
        Labelled rows on which to set the thresholds, such as last month's.

    Returns
    -------
    ndarray of bool, of shape (n_rows,)

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from df_models import GCForestClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = GCForestClassifier(max_layers=1, random_state=0).fit(X[::2], y[::2])
    >>> passes = ~needs_review(model, X[1::2], 0.98)
    >>> model.score(X[1::2][passes], y[1::2][passes]) >= 0.98
    True
    """
    known = results_for_review(model, X_val, y_val)
    rule = ReviewRule.fit(known, accuracy, recall)
    warn_if_none_passes(rule, known, accuracy)
    proba = model.predict_proba(X)
    return rule.marks(proba, model.classes_.searchsorted(model.decide(proba)))


def results_for_review(
    model: Any, X_val: Any = None, y_val: ArrayLike | None = None
) -> Predictions:
    """Return the predictions on which the thresholds are set."""
    if not isinstance(model, BaseCascadeClassifier):
        cause = ", which is never simply right or wrong" if is_regressor(model) else ""
        raise ValueError(
            f"Review needs a deep forest that is a classifier; got a {type(model).__name__}{cause}."
        )
    check_is_fitted(model)
    if (X_val is None) != (y_val is None):
        raise ValueError("X_val and y_val must be given together.")
    return predictions_of(model, X_val, y_val)


def warn_if_none_passes(rule: "ReviewRule", known: Predictions, accuracy: float) -> None:
    """Say why every row will be marked, if it will."""
    if rule.least_confidence == math.inf:
        warnings.warn(
            f"Every row needs review: the model's results on {len(known.true):,} {known.rows} do "
            f"not show that any of its answers are right {100 * accuracy:g}% of the time, with "
            "each class found. Ask for less, or give it more rows.",
            UserWarning,
            stacklevel=3,
        )


@dataclass(frozen=True, eq=False)
class ReviewRule:
    """A row passes if the model is sure of its answer, and of its not being any watched class."""

    least_confidence: float
    """In the predicted class, which need not be the most probable one."""
    watches: tuple[tuple[Indices, float], ...]
    """Some classes, and the most probability that they may have when another is predicted."""

    @classmethod
    def fit(cls, known: Predictions, accuracy: float, recall: Recall = None) -> Self:
        """Set the thresholds on predictions whose truth is known."""
        check_number("accuracy", accuracy, low=0, high=1)
        truth, chosen = known.numbered(known.true), known.numbered(known.predicted)
        targets = _targets(known, truth, recall, min(accuracy, USUAL_RECALL))
        watches, marked = [], np.zeros(len(truth), bool)
        # The largest first: a small class, whose threshold is the least sure, may then need none.
        for classes, target in sorted(targets, key=lambda each: -np.isin(truth, each[0]).sum()):
            suspicion, is_member = _suspicion(known.proba, chosen, classes), np.isin(truth, classes)
            is_missed = is_member & (chosen != truth) & ~marked
            most = _most_suspicion(suspicion, is_member, is_missed, target) if target else math.inf
            watches.append((classes, most))
            marked |= suspicion > most
        if marked.all():
            return cls(math.inf, ())
        # The accuracy is promised of the rows that pass, so its threshold is set on those.
        (rows,) = np.nonzero(~marked)
        gate = CumulativeScreener(target_accuracy=accuracy, confidence_level=CONFIDENCE_LEVEL)
        gate.fit(known.proba[rows, chosen[rows]], (chosen == truth)[rows])
        return cls(gate.threshold_, tuple(watches))

    def marks(self, proba: Floats, chosen: Indices) -> NDArray[np.bool_]:
        """Say which rows need review, from their probabilities and predicted class numbers."""
        # A saved model has its results in single precision, and a tie must stay a tie.
        proba = proba.astype(np.float32)
        marked = proba[np.arange(len(chosen)), chosen] < np.float32(self.least_confidence)
        for classes, most in self.watches:
            marked |= _suspicion(proba, chosen, classes) > most
        return np.asarray(marked)


def _targets(
    known: Predictions, truth: Indices, recall: Recall, usual: float
) -> Iterator[tuple[Indices, float]]:
    """Yield the classes that are judged together, and their target."""
    sizes = np.bincount(truth, minlength=len(known.classes))[: len(known.classes)]
    is_left = sizes > 0
    if isinstance(recall, Mapping):
        numbers = {str(label): number for number, label in enumerate(known.classes)}
        for label, target in recall.items():
            check_number(f"recall[{label!r}]", target, low=0, high=1)
            if (number := numbers.get(str(label))) is None or not sizes[number]:
                raise ValueError(
                    f"recall names {label!r}, but none of the {known.rows} is of that class. "
                    f"Their classes include {known.classes[sizes > 0].tolist()[:10]}."
                )
            is_left[number] = False
            yield np.array([number]), target
    elif recall is not None:
        check_number("recall", recall, low=0, high=1)
        usual = recall
    for alone in np.argwhere(is_left & (sizes >= _ROWS_TO_JUDGE_A_CLASS)):
        yield alone, usual
    (small,) = np.nonzero(is_left & (sizes < _ROWS_TO_JUDGE_A_CLASS))
    if sizes[small].sum() >= _ROWS_TO_JUDGE_THE_REST:  # Or one mistyped label would stop all rows.
        yield small, usual


def _suspicion(proba: NDArray[np.floating], chosen: Indices, classes: Indices) -> Floats:
    """Return the probability that a row is of these classes, and was predicted wrong."""
    own = proba[:, classes].astype(np.float32) * (classes != chosen[:, None])
    return np.asarray(own.sum(axis=1, dtype=np.float64))


def _most_suspicion(
    suspicion: Floats, is_member: NDArray[np.bool_], is_missed: NDArray[np.bool_], target: float
) -> float:
    # Counting one more row, as missed, makes the target hold for a new row and not just for these.
    target = min(1.0, target * (1 + 1 / is_member.sum()))
    # The other rows only offer places for the threshold, so a sample of them does.
    rows = is_member | (np.arange(len(is_member)) % (1 + len(is_member) // _OTHER_ROWS) == 0)
    gate = CumulativeScreener(target_accuracy=0, target_recall={True: target})
    gate.fit(-suspicion[rows], ~is_missed[rows], y=is_member[rows])
    return -gate.threshold_
