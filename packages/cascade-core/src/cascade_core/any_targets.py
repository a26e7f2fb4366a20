"""Reading the `y` of a transformer, which may be classes or numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core.checks import check_choice
from cascade_core.labels import encode_labels, read_numbers
from cascade_core.target_scale import TargetScale
from cascade_core.trees.targets import Targets

# Whole numbers are counts or prices, not classes, if they take more values than this...
_MANY_VALUES = 20
# ...and repeat less often than this on average.
_FEW_REPEATS = 3


def read_targets(
    y: Any, weights: NDArray[np.float64], target_type: str
) -> tuple[Targets, NDArray[Any] | None]:
    """Read `y` as "classes", "numbers" or "auto". Return it with its classes; None for numbers."""
    check_choice("target_type", target_type, ("auto", "classes", "numbers"))
    if target_type == "numbers" or (target_type == "auto" and _are_numbers(y)):
        numbers = read_numbers(y, len(weights))
        return Targets.of_numbers(TargetScale.of(numbers).shrink(numbers), weights), None
    classes, labels = encode_labels(y, len(weights))
    return Targets.of_classes(labels, len(classes), weights), classes


def _are_numbers(y: Any) -> bool:
    """Tell whether `y` looks like a regression target rather than class labels."""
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
