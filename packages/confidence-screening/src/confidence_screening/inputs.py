"""Checks of the arrays that a screener is given."""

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


def _read_vector(name: str, values: ArrayLike, n_rows: int | None) -> NDArray[np.generic]:
    vector = np.asarray(values)
    if vector.ndim != 1:
        raise ValueError(f"{name} must have one value for each row; got shape {vector.shape}.")
    if n_rows is not None and len(vector) != n_rows:
        raise ValueError(f"{name} has {len(vector)} rows, but confidence has {n_rows}.")
    if vector.dtype.kind in "biuf":
        return vector
    try:
        return vector.astype(object).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error
