"""Every score of a classifier, read off its confusion matrix."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cascade_core.toolkit import Floats

#: Each metric's key, and its name in tables.
METRICS = {
    "f1_macro": "macro-F1",
    "gmean": "G-mean",
    "gmean_recalls": "G-mean of recalls",
    "mcc": "MCC",
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
}


@dataclass(frozen=True, eq=False)
class Confusion:
    """A confusion matrix and the scores that follow from it.

    A share of nothing, such as the precision of a class that is never predicted, is 0.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels that are true or predicted for some row, sorted.
    counts : ndarray of shape (n_classes, n_classes)
        ``counts[i, j]`` rows of class ``i`` were predicted as class ``j``.
    """

    classes: NDArray[Any]
    counts: NDArray[np.intp]

    @classmethod
    def of(cls, y_true: ArrayLike, y_predicted: ArrayLike) -> Self:
        """Count the pairs of true and predicted labels."""
        classes, codes = np.unique(np.stack([y_true, y_predicted]), return_inverse=True)
        true, predicted = codes.reshape(2, -1)
        n_classes = len(classes)
        counts = np.bincount(true * n_classes + predicted, minlength=n_classes**2)
        return cls(classes, counts.reshape(n_classes, n_classes))

    @property
    def support(self) -> NDArray[np.intp]:
        """The number of rows that belong to each class."""
        return np.asarray(self.counts.sum(axis=1))

    @property
    def predicted(self) -> NDArray[np.intp]:
        """The number of rows that were predicted as each class."""
        return np.asarray(self.counts.sum(axis=0))

    @property
    def recall(self) -> Floats:
        """For each class, the share of its rows that were found."""
        return _share(self.counts.diagonal(), self.support)

    @property
    def precision(self) -> Floats:
        """For each class, the share of the rows predicted as it that belong to it."""
        return _share(self.counts.diagonal(), self.predicted)

    @property
    def specificity(self) -> Floats:
        """For each class, the share of the other classes' rows that were not taken for it."""
        others = self.counts.sum() - self.support
        return _share(others - self.predicted + self.counts.diagonal(), others)

    @property
    def f1(self) -> Floats:
        """For each class, the harmonic mean of its precision and recall."""
        return _share(2 * self.counts.diagonal(), self.support + self.predicted)

    def scores(self) -> dict[str, float]:
        """Return each of `METRICS`.

        ``gmean`` is √(macro recall · macro specificity), as in the MDGP-Forest paper.
        ``gmean_recalls`` is the geometric mean of the classes' recalls: 0 if a class is missed.
        """
        present = self.support > 0
        recalls = self.recall[present]
        return {
            "f1_macro": float(self.f1.mean()),
            "gmean": float(np.sqrt(recalls.mean() * self.specificity[present].mean())),
            "gmean_recalls": float(np.prod(recalls ** (1 / len(recalls)))),
            "mcc": self._matthews(),
            "balanced_accuracy": float(recalls.mean()),
            "accuracy": float(self.counts.trace() / self.counts.sum()),
        }

    def _matthews(self) -> float:
        n_rows = self.counts.sum()
        true, predicted = self.support / n_rows, self.predicted / n_rows
        covariance = self.counts.trace() / n_rows - true @ predicted
        variances = (1 - true @ true) * (1 - predicted @ predicted)
        return float(covariance / np.sqrt(variances)) if variances > 0 else 0.0


def _share(part: NDArray[np.intp], whole: NDArray[np.intp]) -> Floats:
    return np.asarray(part / np.maximum(whole, 1))
