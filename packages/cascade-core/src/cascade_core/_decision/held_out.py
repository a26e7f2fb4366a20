"""The training rows' held-out results, in a form that says nothing of any one row."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import require, require_array

_ROWS_AVERAGED = 5


@dataclass(frozen=True, eq=False)
class HeldOutSummary:
    """Pairs of truth and prediction, sorted, so that none can be traced to its place in the table.

    It is what a saved model can report on. Every metric comes out as it does on the rows.
    """

    truth: NDArray[Any]
    """Class numbers of shape (rows,), or blurred targets of shape (rows, outputs)."""
    answers: NDArray[Any]
    """Probabilities or predictions, of shape (rows, outputs)."""

    @classmethod
    def of_classes(cls, labels: NDArray[np.int32], proba: Floats) -> Self:
        """Sort the rows by class and by the probability that it was given."""
        own = proba[np.arange(len(labels)), np.minimum(labels, proba.shape[1] - 1)]
        order = np.lexsort((*proba.T[:2], own, labels))
        return cls(labels[order], proba.astype(np.float32)[order])

    @classmethod
    def of_other_rows(
        cls, names: NDArray[Any], labels: NDArray[np.int32], classes: NDArray[Any], proba: Floats
    ) -> Self:
        """Take labels that index their own `names`. New classes share the number after the last."""
        number_of = {name: number for number, name in enumerate(classes.tolist())}
        numbers = [number_of.get(name, len(classes)) for name in names.tolist()]
        return cls.of_classes(np.array(numbers, np.int32)[labels], proba)

    @classmethod
    def of_numbers(cls, targets: Floats, predictions: Floats) -> Self:
        """Replace each target by the mean of a few similar ones, and keep its error as it is."""
        targets = targets.reshape(len(targets), -1)
        order = targets.argsort(axis=0, kind="stable")
        errors = np.take_along_axis(predictions.reshape(targets.shape) - targets, order, axis=0)
        centred = np.take_along_axis(targets, order, axis=0) - targets.mean(axis=0)
        runs = np.arange(len(targets)) * max(1, len(targets) // _ROWS_AVERAGED) // len(targets)
        blurred = np.array([np.bincount(runs, each) / np.bincount(runs) for each in centred.T]).T[
            runs
        ]
        spreads = blurred.std(axis=0)  # Restored, so that R² does not change either.
        blurred *= centred.std(axis=0) / np.where(spreads > 0, spreads, 1)
        blurred += targets.mean(axis=0)
        return cls(blurred, blurred + errors)

    def check(self, n_outputs: int, is_regression: bool, *, has_new_class: bool = False) -> None:
        """Raise ValueError unless the arrays agree."""
        dtype = np.float64 if is_regression else np.float32
        require_array("the held-out answers", self.answers, dtype, None, n_outputs)
        n_rows = len(self.answers)
        require(n_rows > 0, "there are no held-out answers")
        if is_regression:
            require_array("the held-out targets", self.truth, np.float64, n_rows, n_outputs)
        else:
            require_array("the held-out labels", self.truth, np.int32, n_rows)
            n_labels = n_outputs + has_new_class
            require(0 <= self.truth.min() <= self.truth.max() < n_labels, "a label is unknown")
