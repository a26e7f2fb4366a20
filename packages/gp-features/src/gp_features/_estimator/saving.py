"""What this package saves in a model file."""

from cascade_core.toolkit import SavedState
from gp_features._estimator.constructor import GPFeatureConstructor
from gp_features._estimator.features import ConstructedFeatures
from gp_features._programs.terminals import Terminals

SAVED_STATE = SavedState(
    package="gp_features",
    models=(GPFeatureConstructor,),
    records=(ConstructedFeatures, Terminals),
    attributes={GPFeatureConstructor: {"features_": ConstructedFeatures}},
)
