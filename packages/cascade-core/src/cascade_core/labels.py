"""Reading `y`: class labels, numeric targets and class weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight

from cascade_core.tables.values import is_null

MAX_CLASSES = 2000
"""Every layer holds several numbers for each row and class, so more would exhaust memory."""
_FEW_CLASSES = 50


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
    if classes.dtype.kind in "iuf" and len(classes) > max(_FEW_CLASSES, n_rows / 2):
        raise ValueError(
            f"y has {len(classes)} different numbers in {n_rows} rows, like a regression target. "
            "Use a regressor, or give the classes as text."
        )
    return classes, codes


def match_labels(y: Any, classes: NDArray[Any], n_rows: int) -> NDArray[np.int32]:
    """Return each label's index into `classes`, which must have them all."""
    own_classes, codes = encode_labels(y, n_rows)
    index_of = {label: index for index, label in enumerate(classes.tolist())}
    if unknown := [label for label in own_classes.tolist() if label not in index_of]:
        raise ValueError(f"These labels are not among the training classes: {unknown}.")
    return np.array([index_of[label] for label in own_classes.tolist()], np.int32)[codes]


def read_numbers(y: Any, n_rows: int) -> NDArray[np.float64]:
    """Return a regression target as finite floats, with one dimension or two as it came."""
    try:
        numbers: NDArray[np.float64] = check_array(
            _as_array(y, n_rows), ensure_2d=False, dtype=np.float64, input_name="y"
        )
    except TypeError as error:
        raise ValueError(f"y must hold a number in every row: {error}") from None
    return numbers


def weigh_classes(
    class_weight: Any, classes: NDArray[Any], codes: NDArray[np.int32], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Multiply each row's weight by its class's: None, "balanced", or a dict by label."""
    if class_weight is None:
        return weights
    if isinstance(class_weight, dict):
        factors = compute_class_weight(class_weight, classes=classes, y=classes[codes])
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        factors = 1 / np.where(totals > 0, totals, 1)
    else:
        raise ValueError(f'class_weight must be None, "balanced" or a dict; got {class_weight!r}.')
    weighted: NDArray[np.float64] = weights * factors[codes]
    if not (np.isfinite(factors).all() and factors.min() >= 0 and weighted.any()):
        raise ValueError("class_weight must be finite, not negative, and positive for some rows.")
    weighted /= weighted.mean()
    return weighted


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
