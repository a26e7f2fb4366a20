"""What trees learn: classes or numbers, with a weight for each row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Targets(NamedTuple):
    """The rows' targets, in one layout for classification and regression.

    Gini impurity is the variance of one-hot labels, so one grower serves both.
    """

    labels: NDArray[np.int32]
    """Each row's class; all 0 in regression."""
    numbers: NDArray[np.float64]
    """Of shape (outputs, rows); (0, rows) in classification."""
    weights: NDArray[np.float64]
    n_outputs: int
    """The length of a leaf's vector: the number of classes, or of outputs."""

    @classmethod
    def of_classes(
        cls, labels: NDArray[np.integer], n_classes: int, weights: NDArray[np.float64] | None = None
    ) -> "Targets":
        """Make targets from class numbers below `n_classes`."""
        weights = np.ones(len(labels)) if weights is None else np.array(weights, np.float64)
        return cls(labels.astype(np.int32), np.empty((0, len(labels))), weights, int(n_classes))

    @classmethod
    def of_numbers(
        cls, numbers: NDArray[np.float64], weights: NDArray[np.float64] | None = None
    ) -> "Targets":
        """Make targets from numbers of shape (rows, outputs), which should be of moderate size."""
        shared = cls.of_classes(np.zeros(len(numbers), np.int32), numbers.shape[1], weights)
        return shared._replace(numbers=np.array(numbers.T, np.float64, order="C"))

    @property
    def is_regression(self) -> bool:
        """Whether the targets are numbers."""
        return len(self.numbers) > 0

    def take(self, rows: NDArray[np.intp]) -> "Targets":
        """Return the targets of some rows."""
        numbers = np.ascontiguousarray(self.numbers[:, rows])
        return Targets(self.labels[rows], numbers, self.weights[rows], self.n_outputs)

    def vectors(self) -> NDArray[np.float64]:
        """Return the right answer for each row: its outputs, or its class as a one-hot vector."""
        if self.is_regression:
            return self.numbers.T
        return np.asarray(self.labels[:, None] == np.arange(self.n_outputs), np.float64)

    def prior(self) -> NDArray[np.float64]:
        """Return the class shares, or the mean of each output."""
        if self.is_regression:
            totals = (self.numbers * self.weights).sum(axis=1)
        else:
            totals = np.bincount(self.labels, self.weights, self.n_outputs)
        return np.asarray(totals / self.weights.sum(), np.float64)
