"""Reading `y` and `rows`: what the populations are to predict, and from which rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cascade_core import Targets, encode_labels, read_numbers
from gp_features.programs import Floats, Indices

# Whole numbers are counts or prices, not classes, if they take more values than this...
_MANY_VALUES = 20
# ...and repeat less often than this on average.
_FEW_REPEATS = 3


class Goals(NamedTuple):
    """The targets, and a label for each class; for each numeric output it is None."""

    targets: Targets
    labels: tuple[Any, ...]


def read_goals(y: Any, weights: Floats, target_type: str, classes: ArrayLike | None) -> Goals:
    """Read `y` as classes or as numbers. `classes` may list some that `y` lacks."""
    n_rows = len(weights)
    if target_type == "numbers" or (target_type == "auto" and classes is None and _are_numbers(y)):
        numbers = _standardize(read_numbers(y, n_rows).reshape(n_rows, -1))
        return Goals(Targets.of_numbers(numbers, weights), (None,) * numbers.shape[1])
    present, codes = encode_labels(y, n_rows)
    labels = tuple((present if classes is None else np.asarray(classes)).tolist())
    if len(labels) == 1:
        raise ValueError(f"y has only one class, {labels[0]!r}: there is nothing to tell apart.")
    position_of = {label: position for position, label in enumerate(labels)}
    if len(position_of) < len(labels) or not position_of.keys() >= set(present.tolist()):
        raise ValueError("classes must list every label of y, once.")
    positions = np.array([position_of[label] for label in present.tolist()])
    return Goals(Targets.of_classes(positions[codes], len(labels), weights), labels)


def read_rows(rows: Sequence[ArrayLike] | None, n_populations: int, n_rows: int) -> list[Indices]:
    """Give each population's row numbers."""
    if rows is None:
        return [np.arange(n_rows)] * n_populations
    if len(rows) != n_populations:
        raise ValueError(f"rows needs an entry for each of {n_populations} populations.")
    entries = [np.asarray(entry) for entry in rows]
    for entry in entries:
        if entry.ndim != 1 or (entry.size and entry.dtype.kind not in "iu"):
            raise ValueError("Each entry of rows must be a 1-D array of row numbers.")
        if ((entry < 0) | (entry >= n_rows)).any():
            raise ValueError(f"rows must hold row numbers from 0 to {n_rows - 1}.")
    return [entry.astype(np.int64, copy=False) for entry in entries]


def _are_numbers(y: Any) -> bool:
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] > 1:
        return True
    if values.dtype == object:
        values = np.array(values.tolist())
    if values.dtype.kind not in "iuf":
        return False
    distinct = np.unique(values[np.isfinite(values)])
    has_fractions = bool((distinct != np.round(distinct)).any())
    return has_fractions or len(distinct) > max(_MANY_VALUES, values.size / _FEW_REPEATS)


def _standardize(numbers: Floats) -> Floats:
    """Give every output the same say, at a size whose squares cannot overflow."""
    numbers = numbers / np.maximum(np.abs(numbers).max(axis=0), np.finfo(float).tiny)
    spread = numbers.std(axis=0)
    standardized: Floats = (numbers - numbers.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return standardized
