"""Upgrading the state of release 0.1. Its models must keep giving the same answers."""

from cascade_core._estimators.cascade import BaseCascade
from cascade_core._runtime.saving import Saved
from cascade_core._saving.tables import upgrade_encoder


def from_version_1(saved: Saved) -> None:
    """Change a record or an estimator of version 1 into version 2."""
    upgrade_encoder(saved)
    if saved.is_a(BaseCascade):
        saved.fields.setdefault("ridge_scores", False)
        saved.fields["derive_columns"] = False
