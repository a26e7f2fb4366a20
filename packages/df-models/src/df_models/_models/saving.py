"""What the models save beyond the cascade's own state: only their parameters."""

from cascade_core.toolkit import SavedState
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
)
