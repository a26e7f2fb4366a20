"""Telling signal from the leaks of stacking.

Only layer 1's held-out answers are wholly honest. A later layer trains on the vectors of a row's
neighbours, which its label helped to make, and on features that were fitted to it. On pure noise
that is worth several points of accuracy. So where layer 1 finds nothing, a later layer is believed
only if it explains more than a leak can.
"""

import numpy as np

from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats

_CELLS_JUDGED = 1 << 22
_BEYOND_CHANCE = 3.5
"""In standard errors. Neighbours predict each other, so chance itself has a spread of √2."""
_BEYOND_A_LEAK = 0.25
"""A share of the targets' variance."""


def is_beyond_chance(answers: Floats, targets: Targets) -> bool:
    """Tell whether held-out answers agree with the targets more than shuffled ones would."""
    guesses, truth = (each - each.mean(axis=0) for each in _weighty(answers, targets))
    covariance = np.einsum("ij,ij", guesses, truth)
    variance = ((guesses.T @ guesses) * (truth.T @ truth)).sum() / len(truth)
    return bool(covariance > _BEYOND_CHANCE * np.sqrt(abs(variance)))


def is_beyond_a_leak(answers: Floats, targets: Targets) -> bool:
    """Tell whether held-out answers explain a good part of the targets' variance."""
    return unexplained_share(answers, targets) < 1 - _BEYOND_A_LEAK


def unexplained_share(answers: Floats, targets: Targets) -> float:
    """Return the answers' squared error as a share of the targets' variance: 1 - R²."""
    guesses, truth = _weighty(answers, targets)
    variance = truth.var(axis=0).mean()
    return float(((guesses - truth) ** 2).mean() / variance) if variance > 0 else 0.0


def _weighty(answers: Floats, targets: Targets) -> tuple[Floats, Floats]:
    (rows,) = np.nonzero(targets.weights)
    rows = rows[:: 1 + answers.size // _CELLS_JUDGED]
    return answers[rows], targets.take(rows).vectors()
