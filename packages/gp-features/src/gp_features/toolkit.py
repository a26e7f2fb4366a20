"""What df-models uses of this package beside its documented names. It is not for users."""

from gp_features._deap.logbook import to_logbook
from gp_features._deap.primitives import primitive_set
from gp_features._estimator.features import ConstructedFeatures
from gp_features._estimator.saving import SAVED_STATE
from gp_features._programs.nodes import EPSILON, FIRST_TERMINAL, LIMIT, constant_value
from gp_features._programs.operators import BUILT_IN, PUBLISHED_OPERATORS
from gp_features._programs.terminals import IS_LEVEL, IS_MISSING
from gp_features._programs.trees import Tree

__all__ = [
    "BUILT_IN",
    "EPSILON",
    "FIRST_TERMINAL",
    "IS_LEVEL",
    "IS_MISSING",
    "LIMIT",
    "PUBLISHED_OPERATORS",
    "SAVED_STATE",
    "ConstructedFeatures",
    "Tree",
    "constant_value",
    "primitive_set",
    "to_logbook",
]
