"""The rules that say which rows stay. None depends on the names or the order of the classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from imbalance_resample.hardness import Floats, Predictions, is_sure
from imbalance_resample.labels import Indices

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class KeepAll:
    """No undersampling. The other rules override the masks that they make."""

    predictions: Predictions

    def copies(self) -> list[Indices]:
        """Return the rows of each class's one-vs-all copy. A copy with one side only is whole."""
        n_rows = len(self.predictions.true_column)
        return [
            np.flatnonzero(self._in_copy(column)) if 0 < size < n_rows else np.arange(n_rows)
            for column, size in enumerate(self.predictions.class_sizes.tolist())
        ]

    def in_multiclass(self) -> Mask:
        """Mark the rows that stay when there are no copies."""
        return np.ones(len(self.predictions.true_column), dtype=bool)

    def in_training_set(self) -> Mask:
        """Mark the rows that stay for a classifier to train on."""
        return self.in_multiclass()

    def _in_copy(self, column: int) -> Mask:
        return self.in_multiclass()

    def _smallest_class_size(self) -> int:
        sizes = self.predictions.class_sizes
        return int(sizes[sizes > 0].min())


@dataclass(frozen=True)
class DropEasy(KeepAll):
    """MDGP-Forest's rule: drop easy rows, but never all of a side or of a class."""

    threshold: float

    def in_multiclass(self) -> Mask:
        """Drop every EPCI and EPII."""
        predictions = self.predictions
        keep = ~is_sure(predictions.largest, self.threshold)
        left = np.bincount(predictions.true_column[keep], minlength=len(predictions.class_sizes))
        quota = max(int(left.max()), self._smallest_class_size())
        for column in np.flatnonzero(left == 0):
            _keep_highest(keep, predictions.true_column == column, predictions.hardness, quota)
        return keep

    def in_training_set(self) -> Mask:
        """Spare the classes that are smaller than the average: a classifier needs their rows."""
        sizes = self.predictions.class_sizes
        is_rare: Mask = sizes < sizes.mean()
        return self.in_multiclass() | is_rare[self.predictions.true_column]

    @cached_property
    def _easy_and_right(self) -> Mask:
        return is_sure(self.predictions.of_true_class, self.threshold)

    def _in_copy(self, column: int) -> Mask:
        positive: Mask = self.predictions.true_column == column
        if 2 * np.count_nonzero(positive) < len(positive):
            taken_for_positive = is_sure(self.predictions.proba[:, column], self.threshold)
            spared, easy = positive, self._easy_and_right | taken_for_positive
        else:
            spared, easy = ~positive, self._easy_and_right
        keep = spared | ~easy
        n_spared = int(np.count_nonzero(spared))
        if np.count_nonzero(keep) == n_spared:
            _keep_highest(keep, ~spared, self.predictions.hardness, n_spared)
        return keep


@dataclass(frozen=True)
class DropAtRandom(KeepAll):
    """Random undersampling to equal sides. Rows stay in order of one random draw for each."""

    draws: Floats

    def in_multiclass(self) -> Mask:
        """Cut every class down to the size of the smallest."""
        keep = np.zeros(len(self.draws), dtype=bool)
        for column in range(len(self.predictions.class_sizes)):
            members = self.predictions.true_column == column
            _keep_highest(keep, members, self.draws, self._smallest_class_size())
        return keep

    def _in_copy(self, column: int) -> Mask:
        positive: Mask = self.predictions.true_column == column
        keep = positive if 2 * np.count_nonzero(positive) < len(positive) else ~positive
        _keep_highest(keep, ~keep, self.draws, int(np.count_nonzero(keep)))
        return keep


def _keep_highest(keep: Mask, candidates: Mask, priority: Floats, quota: int) -> None:
    """Set `keep`, in place, for up to `quota` of the candidates, highest priority first."""
    rows = np.flatnonzero(candidates)
    if len(rows) <= quota:
        keep[rows] = True
        return
    values = priority[rows]
    cut = np.partition(values, -quota)[-quota]
    above, tied = rows[values > cut], rows[values == cut]
    keep[above] = True
    # Spread over the ties: in a table sorted by class, the first ones are all of one class.
    n_wanted = quota - len(above)
    keep[tied[np.arange(n_wanted) * len(tied) // n_wanted]] = True
