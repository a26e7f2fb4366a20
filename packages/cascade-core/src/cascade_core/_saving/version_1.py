"""Upgrading the state of release 0.1. Its models must keep giving the same answers."""

from cascade_core._data.encoder import ReadsTables
from cascade_core._estimators.cascade import BaseCascade
from cascade_core._runtime.saving import Saved


def from_version_1(saved: Saved) -> None:
    """Change a record or an estimator of version 1 into version 2."""
    if saved.is_a(ReadsTables) and saved.attributes is not None:
        for name in ("n_features_in_", "feature_names_in_"):  # Now asked of the encoder.
            saved.attributes.pop(name, None)
    if saved.is_a(BaseCascade):
        saved.fields.setdefault("ridge_scores", False)
