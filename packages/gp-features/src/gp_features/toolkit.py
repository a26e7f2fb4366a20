"""What df-models uses of this package beside its documented names. It is not for users."""

from gp_features._estimator.features import ConstructedFeatures
from gp_features._estimator.saving import SAVED_STATE

__all__ = ["SAVED_STATE", "ConstructedFeatures"]
