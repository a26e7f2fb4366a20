"""Feature construction by genetic programming, with a population for each class."""

from gp_features.constructor import GPFeatureConstructor
from gp_features.features import ConstructedFeatures
from gp_features.formula import Formula
from gp_features.terminals import Terminals

__all__ = ["ConstructedFeatures", "Formula", "GPFeatureConstructor", "Terminals"]
