"""Whether a formula holds on rows that the search did not see, beyond what the context says."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from cascade_core.toolkit import Floats, Indices, Targets
from gp_features._search.climbing.evidence import Goal, fit_columns

# One row in so many is kept from the search.
_UNSEEN_EVERY = 3
# The standard errors by which a formula must beat what was expected.
_LEAST_Z = 2.5
# The share of the variance that a nearly right formula leaves unexplained.
_NEARLY_RIGHT = 0.15


class Trial(NamedTuple):
    """A population's rows, split into those for the search and those for the proof."""

    goal: Goal
    expected: Floats
    """Of shape (outputs, rows): what is known without the formula."""
    searched: Indices
    unseen: Indices

    @classmethod
    def of(cls, targets: Targets, context: Floats, rng: np.random.Generator) -> "Trial":
        """Keep back a share of each class, or rows from all over the range of a number."""
        goal = Goal.of(targets)
        order = np.lexsort((rng.random(len(targets.labels)), *targets.numbers[:1], targets.labels))
        is_unseen = np.arange(len(order)) % _UNSEEN_EVERY == _UNSEEN_EVERY - 1
        return cls(goal, _expectations(context, goal), order[~is_unseen], order[is_unseen])

    def predict(self, column: Floats) -> Floats:
        """Predict every row from a column, with a tree that is grown on the searched rows."""
        fit = fit_columns(column[None, self.searched], self.goal.take(self.searched))
        order = fit.order[0]
        places = column[self.searched[order]].searchsorted(column).clip(max=len(order) - 1)
        return np.asarray(fit.predictions[0].take(order[places], axis=1))

    def confirms(self, predictions: Floats) -> bool:
        """Tell whether the unseen rows depart from what was expected as `predictions` do."""
        if len(self.unseen) == 0:
            return False
        goal, expected = self.goal.take(self.unseen), self.expected[:, self.unseen]
        errors, departures = goal.outputs - expected, predictions[:, self.unseen] - expected
        departures = (departures - goal.mean(departures)) * goal.weights
        usual = goal.mean(errors**2) if goal.is_numeric else expected * (1 - expected)
        # Counting the errors' own sizes keeps one lucky row from being a proof.
        variance = (departures**2 * (usual + errors**2) / 2).sum()
        return bool((departures * errors).sum() > _LEAST_Z * np.sqrt(variance) + 1e-9)

    def is_matched_by(self, predictions: Floats) -> bool:
        """Tell whether `predictions` alone are nearly right on the unseen rows, and as good.

        Where the context makes hardly any errors, nothing can be shown to add to it. But a short
        formula that equals a whole model has found what the model only approximates.
        """
        if len(self.unseen) == 0:
            return False
        goal = self.goal.take(self.unseen)
        own, known, blind = (
            float(((goal.outputs - each) ** 2 * goal.weights).sum())
            for each in (
                predictions[:, self.unseen],
                self.expected[:, self.unseen],
                goal.mean(goal.outputs),
            )
        )
        # A threshold that was set on other rows may just miss one of these.
        return own <= known + (not goal.is_numeric) and own < _NEARLY_RIGHT * blind

    def knowing(self, predictions: Floats) -> "Trial":
        """Give the trial of a next formula, which must add to these predictions too."""
        departures, errors = predictions - self.expected, self.goal.outputs - self.expected
        trust = self.goal.mean(departures * errors) / (self.goal.mean(departures**2) + 1e-12)
        return self._replace(expected=self.expected + trust.clip(0, 1) * departures)


def _expectations(context: Floats, goal: Goal) -> Floats:
    """Predict from a standardised context: by ridge regression, then bent to fit.

    Unbent, a model that is merely too timid or too bold would be improved by any formula.
    """
    mean = goal.mean(goal.outputs)
    centred = context - goal.mean(context)
    weighted = centred * goal.weights
    gram = np.einsum("ar,br->ab", weighted, centred) + np.eye(len(context))
    slopes = np.linalg.solve(gram, np.einsum("cr,or->co", weighted, goal.outputs - mean))
    expected: Floats = mean + np.einsum("co,cr->or", slopes, centred)
    for scores, output in zip(expected, goal.outputs, strict=True):
        _, tie = np.unique(scores, return_inverse=True)
        weights = np.bincount(tie, goal.weights) + 1e-12
        means = np.bincount(tie, goal.weights * output) / weights
        scores[:] = isotonic_regression(means, weights=weights).x[tie]
    return expected
