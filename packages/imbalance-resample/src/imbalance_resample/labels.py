"""Labels of any type, turned into column numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

Indices = NDArray[np.intp]


def read_labels(y: ArrayLike | None) -> NDArray[Any]:
    """Return `y` as a vector."""
    if y is None:
        raise ValueError("The resampler requires y to be passed, but the target y is None.")
    labels: NDArray[Any] = np.asarray(y)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        labels = np.asarray(y, dtype=object)  # Or a NaN among strings would become the class "nan".
    labels = column_or_1d(labels, warn=True)
    if len(labels) == 0:
        raise ValueError("y has 0 samples, and at least one is needed.")
    return labels


def encode_labels(labels: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Return the sorted classes, and each row's index among them."""
    if labels.dtype != object:
        classes = np.unique(labels)
        _check_classes(classes)
        return classes, classes.searchsorted(labels)
    # Python objects are far quicker to hash than to sort.
    try:
        classes = np.array(sorted(set(labels)), dtype=object)
    except TypeError as error:
        raise ValueError("y has missing labels, or mixes labels of several types.") from error
    _check_classes(classes)
    return classes, columns_of(labels, classes)


def columns_of(labels: NDArray[Any], classes: NDArray[Any]) -> Indices:
    """Return the position of each label in `classes`, which may be in any order."""
    column = {label: position for position, label in enumerate(classes.tolist())}
    if len(column) != len(classes):
        raise ValueError("classes lists a label twice.")
    try:
        return np.fromiter(map(column.__getitem__, labels.tolist()), np.intp, len(labels))
    except KeyError as error:
        raise ValueError(f"y has the label {error}, which is not in classes.") from None


def _check_classes(classes: NDArray[Any]) -> None:
    for label in classes.tolist():
        is_float = isinstance(label, float | np.floating)
        if label is None or (is_float and not np.isfinite(label)):
            raise ValueError("y has missing labels: it contains NaN, None or infinity.")
        if is_float and not label.is_integer():
            raise ValueError(f"Unknown label type: y holds continuous values such as {label}.")
