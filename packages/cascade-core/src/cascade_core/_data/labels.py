"""Reading `y`: class labels, numeric targets and class weights."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, column_or_1d

from cascade_core._data.targets import Targets, TargetScale
from cascade_core._data.values import is_null
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import check_choice

MAX_CLASSES = 2000
"""Every layer holds several numbers for each row and class, so more would exhaust memory."""
_FEW_VALUES = 20
_MANY_VALUES = 50
_FEW_ROWS = 5


def judge_target(values: ArrayLike, counts: ArrayLike) -> Literal["classes", "numbers", "unclear"]:
    """Say whether a target's distinct numbers, with the rows of each, name classes or a quantity.

    This is the one rule for it. "unclear" is for many whole numbers of which some are rare, which
    may be ages as well as product codes. Estimators take those as classes; the command asks.
    """
    values, counts = np.asarray(values, np.float64), np.asarray(counts)
    has_fractions = (values != np.round(values)).any()
    rows_each = counts.sum() / max(1, len(values))
    if len(values) <= _FEW_VALUES:  # Half-star ratings have fractions, but they repeat.
        return "numbers" if has_fractions and rows_each < _FEW_ROWS else "classes"
    if has_fractions or (len(values) > _MANY_VALUES and rows_each < 2):
        return "numbers"
    # Classes are mostly numbered from 0 or 1, with few gaps. Ages and prices trail off instead.
    spread = values.max() / len(values) if values.min() in (0, 1) else np.inf
    if (spread <= 1.1 and rows_each >= 2) or counts.min() >= _FEW_ROWS:
        return "classes"
    return "numbers" if spread > 2 and rows_each < 3 else "unclear"


def read_targets(y: Any, weights: Floats, target_type: str) -> tuple[Targets, NDArray[Any] | None]:
    """Read `y` as "classes", "numbers" or "auto". Return it with its classes; None for numbers."""
    check_choice("target_type", target_type, ("auto", "classes", "numbers"))
    if target_type == "numbers" or (target_type == "auto" and not _could_train_a_classifier(y)):
        numbers = read_numbers(y, len(weights))
        return Targets.of_numbers(TargetScale.of(numbers).shrink(numbers), weights), None
    classes, labels = encode_labels(y, len(weights))
    return Targets.of_classes(labels, len(classes), weights), classes


def _could_train_a_classifier(y: Any) -> bool:
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] > 1:
        return False
    if values.dtype == object:
        values = np.array(values.tolist())
    if values.dtype.kind not in "iuf":
        return True
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    return not (distinct % 1).any() and judge_target(distinct, counts) != "numbers"


def encode_labels(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Return the sorted classes, and each row's index into them."""
    labels = column_or_1d(_as_array(y, n_rows), warn=True)
    if labels.dtype == object:
        labels = _narrow_objects(labels)
    if labels.dtype.kind == "f":
        _refuse_missing(np.isnan(labels))
        if not np.isfinite(labels).all() or (labels != np.round(labels)).any():
            raise ValueError(
                "Unknown label type: y is continuous (it has fractions or infinity), which is a "
                "regression target. Use a regressor, or give the classes as text."
            )
    classes, codes = _unique(labels)
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, and the limit is {MAX_CLASSES}. "
            "If it is a regression target, use a regressor."
        )
    return classes, codes


def read_labels(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Encode a classifier's training labels, unless they are whole numbers that rarely repeat."""
    classes, codes = encode_labels(y, n_rows)
    if classes.dtype.kind in "iuf" and judge_target(classes, np.bincount(codes)) == "numbers":
        raise ValueError(
            f"y has {len(classes)} different numbers in {n_rows} rows, like a regression target. "
            "Use a regressor, or give the classes as text."
        )
    return classes, codes


def read_validation_labels(
    y: Any, classes: NDArray[Any], n_rows: int
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Encode labels that may lack some of `classes` or have new ones, but are of their kind."""
    own, codes = encode_labels(y, n_rows)
    if set(own.tolist()).isdisjoint(classes.tolist()):
        raise ValueError(
            f"None of these labels is among the training classes: {own.tolist()[:20]}."
        )
    return own, codes


def read_numbers(y: Any, n_rows: int) -> Floats:
    """Return a regression target as finite floats, with one dimension or two as it came."""
    try:
        numbers: Floats = check_array(
            _as_array(y, n_rows), ensure_2d=False, dtype=np.float64, input_name="y"
        )
    except TypeError as error:
        raise ValueError(f"y must hold a number in every row: {error}") from None
    return numbers


def weigh_classes(
    class_weight: Any, classes: NDArray[Any], codes: NDArray[np.int32], weights: Floats
) -> Floats:
    """Multiply each row's weight by its class's: None, "balanced", or a dict by label."""
    if class_weight is None:
        return weights
    if isinstance(class_weight, dict):
        factors = _read_class_weights(class_weight, classes.tolist())
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        factors = 1 / np.where(totals > 0, totals, 1)
    else:
        raise ValueError(f'class_weight must be None, "balanced" or a dict; got {class_weight!r}.')
    weighted: Floats = weights * factors[codes]
    if not (np.isfinite(factors).all() and factors.min() >= 0 and weighted.any()):
        raise ValueError("class_weight must be finite, not negative, and positive for some rows.")
    weighted /= weighted.mean()
    return weighted


def _read_class_weights(class_weight: dict[Any, Any], classes: list[Any]) -> Floats:
    """Look each class up by its label or by its spelling: the command line's labels are text."""
    by_text = {str(label): factor for label, factor in class_weight.items()}
    factors = [class_weight.get(label, by_text.get(str(label))) for label in classes]
    known = {*classes, *map(str, classes)}
    # A fold may lack a class, so a spare key is a mistake only if a class is left without one.
    if None in factors and (unknown := [k for k in class_weight if not known & {k, str(k)}]):
        raise ValueError(f"class_weight has {unknown}, but the classes are {classes[:20]}.")
    return np.array([1 if factor is None else factor for factor in factors], np.float64)


def _as_array(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    array = np.asarray(y)
    if array.dtype.kind == "U" and isinstance(y, list):
        # numpy would spell a NaN among strings as the label "nan".
        _refuse_missing(np.array([label != label for label in y]))
    if array.ndim == 0 or len(array) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has shape {array.shape}.")
    return array


def _narrow_objects(labels: NDArray[Any]) -> NDArray[Any]:
    """Keep text as it is, and give numbers or booleans in an object array their own dtype."""
    types = set(map(type, labels))
    if all(issubclass(found, str) for found in types):
        return labels
    _refuse_missing(np.array([is_null(label) for label in labels.tolist()]))
    narrowed = np.array(labels.tolist())
    if narrowed.dtype.kind not in "biuf" or narrowed.ndim != 1:
        names = ", ".join(sorted(found.__name__ for found in types))
        raise ValueError(f"Unknown label type: y must be all text or all numbers; it has {names}.")
    return narrowed


def _unique(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32]]:
    if labels.dtype != object:
        classes, codes = np.unique(labels, return_inverse=True)
        return classes, codes.astype(np.int32)
    # Hashing Python strings is many times faster than sorting them.
    code_of = {label: code for code, label in enumerate(sorted(set(labels)))}
    found = np.fromiter(map(code_of.__getitem__, labels), np.int32, len(labels))
    return np.array(list(code_of), dtype=object), found


def _refuse_missing(missing: NDArray[np.bool_]) -> None:
    if missing.any():
        raise ValueError(
            f"y has {missing.sum()} missing labels (None or NaN), first in row {missing.argmax()}."
        )
