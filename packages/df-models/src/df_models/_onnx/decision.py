"""From probabilities to a label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import DecisionRule
from df_models._onnx.arithmetic import sum_in_order
from df_models._onnx.graph import Value


def choose(rule: DecisionRule, proba: Value) -> Value:
    """Return each row's class number."""
    if rule.costs is not None:
        return _first("ArgMin", sum_in_order(proba.with_axis(2) * rule.costs))
    tilted = proba * rule.tilts
    merits = tilted * rule.slopes - sum_in_order(tilted).with_axis(1) * rule.offsets
    merits = merits.unless(~(proba > 0), -np.inf)
    has_merit = merits.reduce("Max", 1, keep=False) > rule.least_merit
    return _first("ArgMax", tilted).unless(has_merit, _first("ArgMax", merits))


def label(classes: NDArray[Any], chosen: Value) -> Value:
    """Return the labels: booleans, 64-bit integers, doubles, and anything else as text."""
    if classes.dtype == object and not any(isinstance(each, str) for each in classes):
        classes = np.array(classes.tolist())
    dtypes = {"b": bool, "i": np.int64, "f": np.float64}
    dtypes["u"] = np.uint64 if classes.dtype == np.uint64 else np.int64
    if classes.dtype.kind in dtypes:
        return chosen.graph.constant(classes, dtypes[classes.dtype.kind]).take(chosen)
    texts = [each.decode(errors="replace") if isinstance(each, bytes) else each for each in classes]
    return chosen.graph.constant(list(map(str, texts)), object).take(chosen)


def _first(operator: str, scores: Value) -> Value:
    return scores.apply(operator, gives=np.int64, axis=1, keepdims=0)
