"""The scores of a classifier's probabilities, which its decision rule does not change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from cascade_core.toolkit import Floats, Indices

#: Each metric's key, and its name in tables.
PROBABILITY_METRICS = {
    "roc_auc": "AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
}
_PAIRS_WITH_A_YES = ({"0", "1"}, {"-1", "1"}, {"0.0", "1.0"}, {"false", "true"}, {"no", "yes"})


def positive_class(classes: Sequence[object], sizes: NDArray[np.intp]) -> int:
    """Of two classes, number the one that is looked for: 1, true or yes, or else the rarer."""
    names = [str(label).lower() for label in classes]
    if set(names) in _PAIRS_WITH_A_YES:
        return names.index(max(names))
    return int(sizes[1] <= sizes[0])


@dataclass(frozen=True, eq=False)
class Separation:
    """How well each class's probability sets its rows apart from all the others.

    Attributes
    ----------
    auc, average_precision : dict
        By label, for the classes that some rows have and some have not.
    positive : label or None
        Of two classes, the one whose scores stand for both. More classes are averaged.
    """

    auc: dict[Any, float]
    average_precision: dict[Any, float]
    positive: Any

    @classmethod
    def of(cls, truth: Indices, merits: Floats, classes: NDArray[Any]) -> Self:
        """Take class numbers, and anything that rises with each class's probability.

        Rows of a class beyond `classes` count among the others.
        """
        labels = classes.tolist()
        sizes = np.bincount(truth, minlength=len(labels))[: len(labels)]
        judged = np.flatnonzero((sizes > 0) & (sizes < len(truth)))
        auc, precision = (
            {labels[at]: float(metric(truth == at, merits[:, at])) for at in judged}
            for metric in (roc_auc_score, average_precision_score)
        )
        positive = labels[positive_class(labels, sizes)] if len(labels) == 2 else None
        return cls(auc, precision, positive)

    def scores(self) -> dict[str, float]:
        """Return the AUC and the average precision, or nothing if the rows are of one class."""
        labels = [self.positive] if self.positive in self.auc else list(self.auc)
        by_key = {"roc_auc": self.auc, "average_precision": self.average_precision}
        return {
            key: float(np.mean([by_label[label] for label in labels]))
            for key, by_label in by_key.items()
            if labels
        }


def log_loss(truth: Indices, proba: Floats) -> float:
    """Return the mean of −ln p(true class). As in scikit-learn, p is at least 2**-52."""
    is_known = truth < proba.shape[1]
    own = proba[np.arange(len(truth)), truth * is_known] * is_known
    return float(np.log(1 / np.maximum(own, np.finfo(np.float64).eps)).mean())
