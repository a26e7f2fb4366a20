"""The targets as learners read them: classes or scaled numbers, with a weight for each row."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._runtime.checks import require, require_array


class Targets(NamedTuple):
    """The rows' targets, in one layout for classification and regression.

    Gini impurity is the variance of one-hot labels, so one grower serves both.
    """

    labels: NDArray[np.int32]
    """Each row's class; all 0 in regression."""
    numbers: Floats
    """Of shape (outputs, rows); (0, rows) in classification."""
    weights: Floats
    n_outputs: int
    """The length of a leaf's vector: the number of classes, or of outputs."""

    @classmethod
    def of_classes(
        cls, labels: NDArray[np.integer], n_classes: int, weights: Floats | None = None
    ) -> "Targets":
        """Make targets from class numbers below `n_classes`."""
        weights = np.ones(len(labels)) if weights is None else np.array(weights, np.float64)
        return cls(labels.astype(np.int32), np.empty((0, len(labels))), weights, int(n_classes))

    @classmethod
    def of_numbers(cls, numbers: Floats, weights: Floats | None = None) -> "Targets":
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

    def vectors(self) -> Floats:
        """Return the right answer for each row: its outputs, or its class as a one-hot vector."""
        if self.is_regression:
            return self.numbers.T
        return np.asarray(self.labels[:, None] == np.arange(self.n_outputs), np.float64)

    def sample(self, n_rows: int, rng: np.random.Generator) -> tuple[Indices, Floats]:
        """Draw about `n_rows` rows of some weight, in order, and weights that stand for all rows.

        A rare class is drawn more densely, since its few rows say the most about a model.
        """
        (rows,) = np.nonzero(self.weights)
        if len(rows) <= n_rows:
            return rows, self.weights[rows]
        labels = self.labels[rows]
        roots = np.sqrt(np.bincount(labels))
        chances = np.minimum(1, n_rows / roots.sum() / roots[labels])
        drawn = rng.random(len(rows)) < chances
        return rows[drawn], self.weights[rows[drawn]] / chances[drawn]

    def as_y(self) -> NDArray[Any]:
        """Return the class numbers or the outputs in the shape that scikit-learn expects."""
        if not self.is_regression:
            return self.labels
        return self.numbers.T if self.n_outputs > 1 else np.asarray(self.numbers[0])

    def prior(self) -> Floats:
        """Return the class shares, or the mean of each output."""
        if self.is_regression:
            totals = (self.numbers * self.weights).sum(axis=1)
        else:
            totals = np.bincount(self.labels, self.weights, self.n_outputs)
        return np.asarray(totals / self.weights.sum(), np.float64)


@dataclass(frozen=True, eq=False)
class TargetScale:
    """Centres each output and evens their spreads.

    Leaves are float32, which would lose a target with a large offset, such as a timestamp.
    """

    centres: Floats
    spreads: Floats
    is_flat: bool
    """Whether the user's `y` had one dimension, as predictions then have too."""

    @classmethod
    def of(cls, y: Floats) -> "TargetScale":
        """Measure a target of one or two dimensions."""
        outputs = y.reshape(len(y), -1)
        centres = np.quantile(outputs, 0.5, axis=0, method="lower")
        spreads = (np.abs(outputs - centres) / len(y)).sum(axis=0)
        return cls(centres, np.where(spreads > 0, spreads, 1), y.ndim == 1)

    def shrink(self, y: Floats) -> Floats:
        """Return targets of shape (rows, outputs) on the trees' scale."""
        return (y.reshape(len(y), -1) - self.centres) / self.spreads

    def restore(self, outputs: Floats) -> Floats:
        """Return the trees' outputs in the user's units and shape."""
        y = outputs * self.spreads + self.centres
        return y[:, 0] if self.is_flat else y

    def check(self) -> int:
        """Raise ValueError unless the arrays agree. Return the number of outputs."""
        require_array("the targets' centres", self.centres, np.float64, None)
        require_array("the targets' spreads", self.spreads, np.float64, len(self.centres))
        require(len(self.centres) > 0, "the model has no outputs")
        return len(self.centres)
