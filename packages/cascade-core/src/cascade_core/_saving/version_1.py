"""Upgrading the state of release 0.1. Its models must keep giving the same answers."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from cascade_core._cascade.history import LayerRecord
from cascade_core._cascade.layer import Layer
from cascade_core._cascade.repeats import Memory
from cascade_core._decision.held_out import HeldOutSummary
from cascade_core._decision.rule import DecisionRule, DecisionRules
from cascade_core._estimators.cascade import BaseCascade
from cascade_core._estimators.classifier import BaseCascadeClassifier
from cascade_core._estimators.regressor import BaseCascadeRegressor
from cascade_core._learners.ridge_scores import RidgeScores
from cascade_core._learners.standardising import Standardiser
from cascade_core._runtime.checks import require, require_array
from cascade_core._runtime.saving import Saved
from cascade_core._saving.tables import upgrade_encoder

PER_ROW_ATTRIBUTES = (
    "held_out_exit_layer_",
    "held_out_prediction_",
    "held_out_proba_",
    "training_labels_",
    "training_targets_",
)

# For each field or parameter that is new, the value that does what version 1 did.
_NEW_FIELDS: dict[type, dict[str, Any]] = {
    BaseCascade: {
        "calibrate": False,
        "derive_columns": False,
        "large_table": None,
        "ridge_scores": False,
    },
    DecisionRule: {"least_merit": -math.inf},
    Layer: {"boosters": (), "networks": (), "ridge": None, "blend": None},
    Memory: {"hashes_codes": True},
    Standardiser: {"reach": math.inf, "most_width": 256},
}


def from_version_1(saved: Saved) -> None:
    """Change a record or an estimator of version 1 into version 2."""
    upgrade_encoder(saved)
    fields = saved.fields
    for owner, new_fields in _NEW_FIELDS.items():
        if saved.is_a(owner):
            fields.update(new_fields | fields)
    if saved.is_a(RidgeScores):
        fields["stretch"] = np.ones(fields["standardiser"].width)
    if saved.is_a(LayerRecord) and fields["confidence"] is not None:
        order = np.lexsort((fields["correct"], -fields["confidence"]))
        fields.update({name: fields[name][order] for name in ("confidence", "correct")})
    if saved.is_a(BaseCascadeClassifier) and saved.attributes:
        _upgrade_classifier(saved.attributes)
    if saved.is_a(BaseCascadeRegressor) and saved.attributes:
        _upgrade_regressor(saved.attributes)


def _upgrade_classifier(state: dict[str, Any]) -> None:
    """Keep each layer's one rule, and fit the others, which it lacked, on the held-out rows."""
    labels, proba, n_classes = (
        state["training_labels_"],
        state["held_out_proba_"],
        len(state["classes_"]),
    )
    require_array("training_labels_", labels, np.int32, None)
    require_array("held_out_proba_", proba, np.float64, len(labels), n_classes)
    require(0 <= labels.min() <= labels.max() < n_classes, "a training label is unknown")
    fitted = DecisionRules.fit(proba, labels, np.ones(len(labels)))

    def completed(rule: DecisionRule) -> DecisionRules:
        if (rule.slopes != 1).any():
            return replace(fitted, for_f1=rule)
        return replace(fitted, for_recall=rule) if (rule.tilts != 1).any() else fitted

    state["rules_"] = tuple(map(completed, state["rules_"]))
    state["held_out_summary_"] = HeldOutSummary.of_classes(labels, proba)


def _upgrade_regressor(state: dict[str, Any]) -> None:
    rows = state["training_targets_"], state["held_out_prediction_"]
    with np.errstate(all="ignore"):  # What is not finite is refused when the model is checked.
        state["held_out_summary_"] = HeldOutSummary.of_numbers(*rows)
