"""Checks of parameters, weights and fitted state. Each raises a ValueError that names the cause."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils import check_array

from cascade_core._runtime.arrays import Floats


def check_number(
    name: str,
    value: Any,
    *,
    low: float | None = None,
    high: float | None = None,
    integer: bool = False,
    optional: bool = False,
) -> None:
    """Refuse a parameter that is not a number from `low` to `high` (or None, if `optional`)."""
    if value is None and optional:
        return
    is_number = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    lowest, highest = -np.inf if low is None else low, np.inf if high is None else high
    if not (is_number and lowest <= value <= highest):
        limits = [
            f"at {end} {at}" for end, at in [("least", low), ("most", high)] if at is not None
        ]
        wanted = ", ".join(["an integer" if integer else "a number", *limits])
        raise ValueError(f"{name} must be {wanted}{', or None' * optional}; got {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a parameter that is not one of `choices`."""
    if not (value is None or np.isscalar(value)) or value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """Return a weight for each row, scaled to a mean of 1."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.ndim(np.asarray(sample_weight)) == 0:
        sample_weight = np.full(n_rows, sample_weight)
    given = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if given.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {given.shape}, but X has {n_rows} rows.")
    if given.min() < 0:
        raise ValueError("sample_weight must not be negative.")
    if given.max() == 0:
        raise ValueError("sample_weight is zero for all rows: at least one must be positive.")
    weights: Floats = given / given.max()  # So that the mean cannot overflow.
    weights /= weights.mean()
    return weights


def require(condition: Any, fault: str) -> None:
    """Refuse fitted state, such as a loaded file's, for which `condition` does not hold."""
    if not condition:
        raise ValueError(f"The model's state is not valid: {fault}.")


def require_array(name: str, array: Any, dtype: DTypeLike, *shape: int | None) -> None:
    """Refuse fitted state that is not a finite array of this dtype and shape (None: any length)."""
    require(isinstance(array, np.ndarray) and array.dtype == dtype, f"{name} has the wrong type")
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(fits, f"{name} has the wrong shape")
    require(array.dtype.kind != "f" or np.isfinite(array).all(), f"{name} is not finite")


def require_offsets(name: str, offsets: Any, total: int, least_step: int = 0) -> None:
    """Refuse offsets that do not cut `total` items into consecutive runs."""
    require_array(name, offsets, np.int64, None)
    require(len(offsets) > 1 and offsets[0] == 0 and offsets[-1] == total, f"{name} do not add up")
    require(offsets.min() >= 0 and np.diff(offsets).min() >= least_step, f"{name} are out of order")
