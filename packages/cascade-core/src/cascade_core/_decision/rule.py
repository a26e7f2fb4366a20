"""Decision rules: from class probabilities to the class that best serves a metric."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import check_choice, require_array

_F1_ROUNDS = 12
_F1_DAMPING = 0.5
_F1_TILT = 0.15
"""Forests understate rare classes, so probabilities are divided by this power of a class's size."""
_F1_PRIOR_ROWS = 5.0
"""Tiny classes' F1 is mostly noise, so each is pulled to the mean as if by this many rows."""


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """Picks the class with the largest `slopes * p - offsets`, or the least expected cost.

    p is the probabilities times `tilts`, scaled to sum to 1.
    """

    tilts: Floats
    slopes: Floats
    offsets: Floats
    costs: Floats | None = None
    """`costs[true, predicted]`."""

    def choose(self, proba: Floats) -> NDArray[np.intp]:
        """Return each row's class number."""
        if self.costs is not None:
            # Not a matrix product, whose rounding depends on the size of the batch.
            merit = -sum(proba[:, [true]] * costs for true, costs in enumerate(self.costs))
        else:
            tilted = proba * self.tilts
            offsets = self.offsets * tilted.sum(axis=1, keepdims=True)
            merit = np.where(proba > 0, tilted * self.slopes - offsets, -np.inf)
        return np.asarray(np.argmax(merit, axis=1))

    def check(self, n_classes: int) -> None:
        """Raise ValueError unless this is a rule for `n_classes` classes."""
        for factors in (self.tilts, self.slopes, self.offsets):
            require_array("a decision rule", factors, np.float64, n_classes)
        if self.costs is not None:
            require_array("the cost matrix", self.costs, np.float64, n_classes, n_classes)


def check_decision(decision: Any, n_classes: int) -> None:
    """Refuse a `decision` parameter that is neither a rule's name nor a fitting cost matrix."""
    if isinstance(decision, str) or decision is None:
        check_choice("decision", decision, ("f1_macro", "balanced_accuracy", "argmax"))
        return
    wanted = f"decision must be a rule's name or a finite {n_classes} x {n_classes} cost matrix"
    try:
        costs = np.asarray(decision, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{wanted}; got {decision!r}.") from None
    if costs.shape != (n_classes, n_classes) or not np.isfinite(costs).all():
        raise ValueError(f"{wanted}; got {decision!r}.")


def fit_rule(
    decision: Any, proba: Floats, labels: NDArray[np.int32], weights: Floats
) -> DecisionRule:
    """Fit the rule that `decision` names to held-out probabilities."""
    n_classes = proba.shape[1]
    ones, zeros = np.ones(n_classes), np.zeros(n_classes)
    if not isinstance(decision, str):
        return DecisionRule(ones, ones, zeros, np.array(decision, np.float64))
    if decision == "argmax":
        return DecisionRule(ones, ones, zeros)
    sizes = np.bincount(labels, weights, n_classes).astype(np.float64)
    if decision == "balanced_accuracy":
        return DecisionRule(_reciprocal(sizes), ones, zeros)
    return _fit_f1_rule(proba, labels, weights, sizes)


def _fit_f1_rule(
    proba: Floats, labels: NDArray[np.int32], weights: Floats, sizes: Floats
) -> DecisionRule:
    """Find the rule that is its own best answer.

    Giving one more row to class c changes its F1 by about (2 p_c - F_c) / (n_c + m_c), where n_c
    rows have the class and m_c are given it. F and m depend on the rule, hence the damped rounds.
    """

    def measure(chosen: NDArray[np.intp]) -> Floats:
        hits = np.bincount(labels, weights * (chosen == labels), len(sizes))
        return np.array([hits, np.bincount(chosen, weights, len(sizes))])

    def best_answer(hits: Floats, given: Floats) -> DecisionRule:
        mean_f1 = (2 * hits * _reciprocal(sizes + given))[sizes > 0].mean()
        scale = 1 / (sizes + given + 2 * _F1_PRIOR_ROWS)
        f1 = 2 * (hits + _F1_PRIOR_ROWS * mean_f1) * scale
        return DecisionRule(_reciprocal(sizes) ** _F1_TILT, 2 * scale, f1 * scale)

    figures = measure(proba.argmax(axis=1))
    for _ in range(_F1_ROUNDS):
        figures += _F1_DAMPING * (measure(best_answer(*figures).choose(proba)) - figures)
    return best_answer(*figures)


def _reciprocal(amounts: Floats) -> Floats:
    return np.asarray(np.divide(1, amounts, out=np.zeros(len(amounts)), where=amounts > 0))
