"""The cascade of a deep forest, and the compiled trees that it grows."""

from cascade_core._cascade.history import LayerRecord
from cascade_core._cascade.seams import Constructor, Screen, Step, Wiring
from cascade_core._constructors.ridge import RidgeConstructor
from cascade_core._constructors.scanning.scanner import MultiGrainedScanner
from cascade_core._data.drift import DriftWarning
from cascade_core._data.encoder import TableEncoder
from cascade_core._data.table import Column, Table
from cascade_core._estimators.binned_forest import BinnedForestClassifier, BinnedForestRegressor
from cascade_core._estimators.classifier import BaseCascadeClassifier, CascadeClassifier
from cascade_core._estimators.decision_classifier import DecisionRuleClassifier
from cascade_core._estimators.regressor import BaseCascadeRegressor, CascadeRegressor
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.monitor import Monitor

__all__ = [
    "BaseCascadeClassifier",
    "BaseCascadeRegressor",
    "BinnedForestClassifier",
    "BinnedForestRegressor",
    "CascadeClassifier",
    "CascadeRegressor",
    "Column",
    "Constructor",
    "DecisionRuleClassifier",
    "DriftWarning",
    "LayerData",
    "LayerRecord",
    "Monitor",
    "MultiGrainedScanner",
    "RidgeConstructor",
    "Screen",
    "Step",
    "Table",
    "TableEncoder",
    "Wiring",
]
