"""The engine's side of screening: which rows train the next layer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from cascade_core._cascade.seams import Screen
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats

_FEWEST_ROWS = 10
"""With fewer rows than this still waiting, the cascade ends."""
_FEWEST_OF_A_CLASS = 10
"""A class keeps this many rows in training, if it has them, even once they have left."""


class Survivors(NamedTuple):
    """The rows that train a layer."""

    rows: NDArray[np.intp]
    """In rising order."""
    waiting: NDArray[np.bool_]
    """False for a row that has its answer already, and stays only to keep its class known."""

    @classmethod
    def everyone(cls, n_rows: int) -> "Survivors":
        """All the training rows."""
        return cls(np.arange(n_rows), np.ones(n_rows, bool))

    def after(
        self, prediction: Floats, gate: float | None, targets: Targets, rng: np.random.Generator
    ) -> "Survivors | None":
        """Return those that go on past the gate, or None if they are too few to train on."""
        if gate is None:
            return self
        waiting = self.waiting & (prediction.max(axis=1) < gate)
        labels, teaches = targets.labels[self.rows], targets.weights[self.rows] > 0
        if (waiting & teaches).sum() < _FEWEST_ROWS:
            return None
        trains = waiting.copy()
        shortfall = _FEWEST_OF_A_CLASS - np.bincount(labels, waiting & teaches).astype(np.intp)
        for label in np.flatnonzero(shortfall > 0):
            gone = np.flatnonzero((labels == label) & teaches & ~waiting)
            trains[rng.permutation(gone)[: shortfall[label]]] = True
        return Survivors(self.rows[trains], waiting[trains])


def fit_gate(
    screen: Screen, confidence: Floats, correct: NDArray[np.bool_], weights: Floats
) -> float:
    """Return the confidence at which rows leave."""
    fitted = clone(screen, safe=False)
    fitted.fit(confidence, correct, **({"sample_weight": weights} if np.ptp(weights) else {}))
    return float(fitted.threshold_)
