"""Checks of the arrays that a screener is given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def read_numbers(name: str, values: ArrayLike, n_rows: int | None = None) -> NDArray[np.float64]:
    """Return `values` as one finite float for each row."""
    numbers = _read_vector(name, values, n_rows).astype(np.float64, copy=False)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return numbers


def read_mistakes(correct: ArrayLike, n_rows: int) -> NDArray[np.bool_]:
    """Return the mask of the rows that were predicted wrong."""
    flags = _read_vector("correct", correct, n_rows)
    wrong: NDArray[np.bool_] = flags == 0
    if not (wrong | (flags == 1)).all():
        raise ValueError("correct must hold only True and False, such as `predicted == y`.")
    return wrong


def read_weights(sample_weight: ArrayLike, n_rows: int) -> NDArray[np.float64]:
    """Return the weights, scaled so that their sum cannot overflow."""
    weights = read_numbers("sample_weight", sample_weight, n_rows)
    if weights.min() < 0:
        raise ValueError("sample_weight contains a negative weight.")
    heaviest = float(weights.max())
    if heaviest == 0:
        raise ValueError("sample_weight is zero for every row.")
    return weights / heaviest


def read_classes(y: ArrayLike, counted: NDArray[np.bool_]) -> dict[Any, NDArray[np.intp]]:
    """Return the `counted` rows of each true class, by its label."""
    rows = np.flatnonzero(counted)
    labels = _one_for_each_row("y", np.asarray(y, object), len(counted))[rows]
    members: dict[Any, list[int]] = {}
    for row, label in zip(rows.tolist(), labels.tolist(), strict=True):
        members.setdefault(label, []).append(row)
    if any(map(_is_missing, members)):
        raise ValueError("y has a missing label.")
    return {label: np.array(own, np.intp) for label, own in members.items()}


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas' NA is neither equal to itself nor unequal.
        return True


def _one_for_each_row(name: str, vector: NDArray[Any], n_rows: int | None) -> NDArray[Any]:
    if vector.ndim != 1:
        raise ValueError(f"{name} must have one value for each row; got shape {vector.shape}.")
    if n_rows is not None and len(vector) != n_rows:
        raise ValueError(f"{name} has {len(vector)} rows, but confidence has {n_rows}.")
    return vector


def _read_vector(name: str, values: ArrayLike, n_rows: int | None) -> NDArray[np.generic]:
    vector = _one_for_each_row(name, np.asarray(values), n_rows)
    if vector.dtype.kind in "biuf":
        return vector
    try:
        return vector.astype(object).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error
