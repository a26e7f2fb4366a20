"""What the models save beyond the cascade's own state: only their parameters."""

from cascade_core.toolkit import Saved, SavedState
from confidence_screening import BinnedScreener, CumulativeScreener
from df_models._models.gcforest import (
    DBCForestClassifier,
    GCForestClassifier,
    GCForestCSClassifier,
    GCForestRegressor,
)
from df_models._models.mdgp import MDGPForestClassifier
from df_models._models.mdgp_constructor import MDGPConstructor
from imbalance_resample import OVAHardnessResampler


def _from_version_1(saved: Saved) -> None:
    """Release 0.1 had only the published search."""
    if saved.is_a(MDGPForestClassifier):
        saved.fields.setdefault("search", "published")


SAVED_STATE = SavedState(
    package="df_models",
    models=(
        DBCForestClassifier,
        GCForestClassifier,
        GCForestCSClassifier,
        GCForestRegressor,
        MDGPForestClassifier,
    ),
    # The two stand-alone packages know nothing of files. A model holds them unfitted.
    parts=(MDGPConstructor, BinnedScreener, CumulativeScreener, OVAHardnessResampler),
    upgrades=(_from_version_1,),
)
