"""What df-models uses of this package beside its documented names. It is not for users."""

from gp_features._deap.logbook import to_logbook
from gp_features._deap.primitives import primitive_set
from gp_features._estimator.features import ConstructedFeatures
from gp_features._estimator.saving import SAVED_STATE
from gp_features._programs.operators import PUBLISHED_OPERATORS

__all__ = [
    "PUBLISHED_OPERATORS",
    "SAVED_STATE",
    "ConstructedFeatures",
    "primitive_set",
    "to_logbook",
]
