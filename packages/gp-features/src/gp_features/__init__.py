"""Feature construction by genetic programming, with a population for each class."""

from gp_features._estimator.constructor import GPFeatureConstructor
from gp_features._formulas.formula import Formula

__all__ = ["Formula", "GPFeatureConstructor"]
