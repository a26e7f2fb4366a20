"""Decision rules: from class probabilities to the class that best serves a metric."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._runtime.checks import check_choice, require_array
from cascade_core._runtime.jit import kernel
from cascade_core._runtime.linear_algebra import multiply

_F1_ROUNDS = 12
_F1_DAMPING = 0.5
_F1_CAUTION = 0.7
"""A class asks only this share of F1 / 2: held-out F1 runs high, and a first hit is worth more."""
_F1_PRIOR_ROWS = 2.0
"""Tiny classes' F1 is mostly noise, so each is pulled to the mean as if by this many rows."""
_F1_NOISE = 0.02
"""A rule that is more than this behind the largest probability on held-out rows gives way to it."""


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
    least_merit: float = 0.0
    """If no class has more, the row goes to the largest p.

    Every class would lose by such a row. The one that loses least is the same for all of them, and
    would fill up with rows that have nothing to do with it.
    """

    @classmethod
    def tilted(cls, tilts: Floats) -> Self:
        """Return the rule that picks the largest product of probability and tilt."""
        return cls(tilts, np.ones(len(tilts)), np.zeros(len(tilts)))

    def choose(self, proba: Floats) -> Indices:
        """Return each row's class number."""
        if self.costs is not None:
            return np.asarray(multiply(proba, self.costs).argmin(axis=1))
        chosen = np.empty(len(proba), np.int64)
        # One layout, and writable, or the kernel would be compiled again.
        proba = np.require(proba, np.float64, ["C", "W"])
        tilts, slopes, offsets = np.array([self.tilts, self.slopes, self.offsets])
        _choose(proba, tilts, slopes, offsets, float(self.least_merit), chosen)
        return chosen

    def check(self, n_classes: int) -> None:
        """Raise ValueError unless this is a rule for `n_classes` classes."""
        for factors in (self.tilts, self.slopes, self.offsets):
            require_array("a decision rule", factors, np.float64, n_classes)
        if self.costs is not None:
            require_array("the cost matrix", self.costs, np.float64, n_classes, n_classes)


@kernel
def _choose(
    proba: Floats, tilts: Floats, slopes: Floats, offsets: Floats, least: float, chosen: Indices
) -> None:
    for row in range(len(proba)):
        total, likeliest = 0.0, 0
        for label in range(len(tilts)):
            tilted = proba[row, label] * tilts[label]
            total += tilted
            likeliest = label if tilted > proba[row, likeliest] * tilts[likeliest] else likeliest
        best, chosen[row] = least, likeliest
        for label in range(len(tilts)):
            merit = proba[row, label] * tilts[label] * slopes[label] - offsets[label] * total
            if merit > best and proba[row, label] > 0:
                best, chosen[row] = merit, label


@dataclass(frozen=True, eq=False)
class DecisionRules:
    """All that any value of `decision` needs, so that it can be changed without a new fit."""

    for_f1: DecisionRule
    for_recall: DecisionRule

    @classmethod
    def fit(cls, proba: Floats, labels: NDArray[np.int32], weights: Floats) -> Self:
        """Fit the rules to held-out probabilities."""
        sizes = np.bincount(labels, weights, proba.shape[1]).astype(np.float64)
        # Nothing shows that a class of one row can be found, or is more than a typing error.
        is_favoured = np.bincount(labels, weights > 0, len(sizes)) > 1
        rows = _HeldOut(proba, labels, weights, sizes, is_favoured)
        plain = DecisionRule.tilted(np.ones(len(sizes)))
        of_plain = rows.tally(plain)
        for_f1, for_recall = rows.fit_f1_rule(of_plain), DecisionRule.tilted(rows.rarities)
        # Where the probabilities mislead a rule, the largest of them does better on its metric.
        helps_f1 = (rows.f1(rows.tally(for_f1)) - rows.f1(of_plain)).mean() >= -_F1_NOISE
        helps_recall = ((rows.tally(for_recall) - of_plain)[0] * _reciprocal(sizes)).sum() >= 0
        return cls(for_f1 if helps_f1 else plain, for_recall if helps_recall else plain)

    def rule(self, decision: Any) -> DecisionRule:
        """Return the rule that `decision` names, or that its cost matrix gives."""
        plain = DecisionRule.tilted(np.ones(len(self.for_f1.tilts)))
        check_decision(decision, len(plain.tilts))
        if not isinstance(decision, str):
            return replace(plain, costs=np.array(decision, np.float64))
        return {"f1_macro": self.for_f1, "balanced_accuracy": self.for_recall}.get(decision, plain)

    def check(self, n_classes: int) -> None:
        """Raise ValueError unless these are rules for `n_classes` classes."""
        self.for_f1.check(n_classes)
        self.for_recall.check(n_classes)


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


class _HeldOut(NamedTuple):
    proba: Floats
    labels: NDArray[np.int32]
    weights: Floats
    sizes: Floats
    is_favoured: NDArray[np.bool_]

    @property
    def rarities(self) -> Floats:
        """One over each class's size. A class that is not favoured counts as the largest."""
        is_own = self.is_favoured | (self.sizes == 0)
        return _reciprocal(np.where(is_own, self.sizes, self.sizes.max()))

    def tally(self, rule: DecisionRule, *, smooth: bool = False) -> Floats:
        """Return, for each class, the weight that the rule gives it rightly, and in all.

        With `smooth`, a row is half judged by its probability, which steadies small classes.
        """
        chosen, n_classes = rule.choose(self.proba), len(self.sizes)
        right = 1.0 * (chosen == self.labels)
        if smooth:
            right = (right + self.proba[np.arange(len(chosen)), chosen]) / 2
        hits = np.bincount(chosen, self.weights * right, n_classes)
        return np.array([hits, np.bincount(chosen, self.weights, n_classes)])

    def f1(self, tally: Floats) -> Floats:
        return np.asarray(2 * tally[0] * _reciprocal(self.sizes + tally[1]))

    def fit_f1_rule(self, tally: Floats) -> DecisionRule:
        """Find the rule that is its own best answer.

        Giving one more row to class c changes its F1 by about (2 p_c - F_c) / (n_c + m_c), where
        n_c rows have the class and m_c are given it. F and m depend on the rule, hence the rounds.
        """
        for _ in range(_F1_ROUNDS):
            tally = tally + _F1_DAMPING * (
                self.tally(self._best_answer(tally), smooth=True) - tally
            )
        return self._best_answer(tally)

    def _best_answer(self, tally: Floats) -> DecisionRule:
        mean_f1 = self.f1(tally)[self.is_favoured].mean() if self.is_favoured.any() else 0
        scale = 1 / (self.sizes + tally[1] + 2 * _F1_PRIOR_ROWS)
        f1 = 2 * (tally[0] + _F1_PRIOR_ROWS * mean_f1) * scale
        return DecisionRule(
            np.ones(len(f1)), 2 * scale * self.is_favoured, _F1_CAUTION * f1 * scale
        )


def _reciprocal(amounts: Floats) -> Floats:
    return np.asarray(np.divide(1, amounts, out=np.zeros(len(amounts)), where=amounts > 0))
