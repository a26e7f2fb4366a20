"""How hard each row is to classify, judged from its predicted probabilities."""

from dataclasses import dataclass
from functools import cached_property, reduce
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imbalance_resample.labels import Indices, columns_of, encode_labels, read_labels

Floats = NDArray[np.floating[Any]]

_TYPE_NAMES = np.array(["NPII", "NPCI", "EPII", "EPCI"])  # At 2 * is_easy + is_right.
_ROUNDING_ALLOWANCE = 1e-5  # A mean of probabilities can fall just outside [0, 1].


def instance_hardness(proba: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Floats:
    """Return each row's hardness: 1 minus the probability of its true class.

    Parameters
    ----------
    proba : array-like of shape (n_rows, n_classes)
        Probabilities from a model that did not train on these rows.
    y : array-like of shape (n_rows,)
        The true labels.
    classes : array-like of shape (n_classes,), optional
        The label of each column of `proba`. By default, the sorted labels of `y`.

    Returns
    -------
    ndarray of shape (n_rows,)

    Examples
    --------
    >>> from imbalance_resample import instance_hardness
    >>> instance_hardness([[0.75, 0.25], [1.0, 0.0]], ["cat", "dog"]).tolist()
    [0.25, 1.0]
    """
    return Predictions.read(proba, y, classes).hardness


def instance_types(
    proba: ArrayLike, y: ArrayLike, threshold: float = 0.05, classes: ArrayLike | None = None
) -> NDArray[np.str_]:
    """Sort the rows into the four types of MDGP-Forest.

    - ``"EPCI"``, easy and right: the true class has a probability above ``1 - threshold``.
    - ``"EPII"``, easy and wrong: another class has. The label is probably noise.
    - ``"NPCI"``: any other row predicted right. A tie for first place counts as right, so that
      the order of the classes does not matter.
    - ``"NPII"``: any other row predicted wrong.

    Parameters
    ----------
    proba : array-like of shape (n_rows, n_classes)
        Probabilities from a model that did not train on these rows.
    y : array-like of shape (n_rows,)
        The true labels.
    threshold : float in [0, 0.5], default=0.05
        How close to 1 a probability must be for the row to be easy.
    classes : array-like of shape (n_classes,), optional
        The label of each column of `proba`. By default, the sorted labels of `y`.

    Returns
    -------
    ndarray of str, of shape (n_rows,)

    Examples
    --------
    >>> from imbalance_resample import instance_types
    >>> proba = [[0.99, 0.01], [0.99, 0.01], [0.6, 0.4], [0.6, 0.4]]
    >>> instance_types(proba, ["cat", "dog", "cat", "dog"]).tolist()
    ['EPCI', 'EPII', 'NPCI', 'NPII']
    """
    check_threshold(threshold)
    predictions = Predictions.read(proba, y, classes)
    easy = is_sure(predictions.largest, threshold)
    right = predictions.of_true_class == predictions.largest
    names: NDArray[np.str_] = _TYPE_NAMES.take(2 * easy + right)
    return names


def is_sure(proba: Floats, threshold: float) -> NDArray[np.bool_]:
    """Mark the probabilities that make their row an easy one."""
    return proba > 1 - float(threshold)


def check_threshold(threshold: object) -> None:
    """Refuse a threshold at which a row could be easy for two classes at once."""
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 0.5:
        raise ValueError(f"threshold must be a number from 0 to 0.5; got {threshold!r}.")


@dataclass(frozen=True)
class Predictions:
    """Checked probabilities, with the column of each row's true class."""

    proba: Floats
    true_column: Indices

    @classmethod
    def read(cls, proba: ArrayLike, y: ArrayLike, classes: ArrayLike | None) -> Self:
        """Check a user's arguments against each other."""
        present, codes = encode_labels(read_labels(y))
        if classes is None:
            return cls(read_proba(proba, len(codes), len(present)), codes)
        listed = np.asarray(classes)
        if listed.ndim != 1:
            raise ValueError(f"classes must be a list of labels; got {classes!r}.")
        true_column = columns_of(present, listed).take(codes)
        return cls(read_proba(proba, len(codes), len(listed)), true_column)

    @cached_property
    def of_true_class(self) -> Floats:
        """The probability of each row's true class."""
        return self.proba[np.arange(len(self.proba)), self.true_column]

    @cached_property
    def hardness(self) -> Floats:
        """The probability that each row's true class lacks."""
        return (1 - self.of_true_class).clip(0, 1)

    @cached_property
    def largest(self) -> Floats:
        """Each row's largest probability."""
        largest: Floats = reduce(np.maximum, self.proba.T)  # Beats max(axis=1) on few columns.
        return largest

    @cached_property
    def class_sizes(self) -> Indices:
        """The number of rows of each column's class."""
        return np.bincount(self.true_column, minlength=self.proba.shape[1])


def read_proba(proba: ArrayLike, n_rows: int, n_classes: int) -> Floats:
    """Return `proba` as a float matrix of the given shape, without a copy if it is one."""
    matrix = np.asarray(proba)
    if matrix.shape != (n_rows, n_classes):
        raise ValueError(
            f"proba must have a row for each of the {n_rows} labels and a column for each of the "
            f"{n_classes} classes; got shape {matrix.shape}."
        )
    if matrix.dtype.kind != "f":
        try:
            matrix = matrix.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"proba must hold numbers: {error}") from error
    if not -_ROUNDING_ALLOWANCE <= matrix.min() <= matrix.max() <= 1 + _ROUNDING_ALLOWANCE:
        raise ValueError("proba must hold probabilities from 0 to 1, and no NaN.")
    return matrix
