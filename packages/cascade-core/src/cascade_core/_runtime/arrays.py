"""The kinds of array that all packages pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Matrix: TypeAlias = Any
"""A 2-D numpy array of any real dtype and layout, or a CSR array. NaN is missing; none is inf."""


def dense(values: Matrix) -> NDArray[Any]:
    """Return a matrix as a numpy array. Callers pass a part that is small enough to be dense."""
    return values if isinstance(values, np.ndarray) else np.asarray(values.toarray())


def fullest_columns(values: Matrix, n_columns: int) -> Indices:
    """Return, in rising order, the columns of a CSR array that have the most stored cells."""
    counts = np.bincount(values.indices, minlength=values.shape[1])
    return np.sort(np.argsort(-counts, kind="stable")[:n_columns])


def as_shares(amounts: Floats) -> Floats:
    """Scale the last axis to sum to 1, unless it is all zero."""
    totals = amounts.sum(axis=-1, keepdims=True)
    return amounts / np.where(totals > 0, totals, 1)


def softmax(scores: Floats) -> Floats:
    """Turn each row of scores into probabilities, in place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores
