"""The cascade engine of a deep forest, and the compiled trees that it grows."""

from cascade_core.any_targets import read_targets
from cascade_core.binned_forest import BinnedForestClassifier, BinnedForestRegressor
from cascade_core.binning import Bins, bin_columns
from cascade_core.cascade.blocks import Block
from cascade_core.cascade.classifier import BaseCascadeClassifier, CascadeClassifier
from cascade_core.cascade.history import LayerRecord
from cascade_core.cascade.layer import Layer
from cascade_core.cascade.model import Cascade
from cascade_core.cascade.regressor import BaseCascadeRegressor, CascadeRegressor
from cascade_core.cascade.repeats import Copies, Memory
from cascade_core.cascade.seams import Constructor, LayerData, Screen, Step, Wiring
from cascade_core.checks import (
    check_choice,
    check_number,
    check_weights,
    draw_seed,
    require,
    require_array,
)
from cascade_core.decision import DecisionRule
from cascade_core.decision_classifier import DecisionRuleClassifier
from cascade_core.folds import list_folds
from cascade_core.jit import kernel, subkernel
from cascade_core.labels import MAX_CLASSES, encode_labels, read_numbers
from cascade_core.monitor import Monitor
from cascade_core.parallel import map_tasks
from cascade_core.scanning.grain import Grain
from cascade_core.scanning.layout import Layout
from cascade_core.scanning.patches import Patches
from cascade_core.scanning.scanner import MultiGrainedScanner
from cascade_core.scanning.window import Window
from cascade_core.table import Column, Matrix, Table, numbered_columns
from cascade_core.tables.encoder import TableEncoder, fit_table, read_table
from cascade_core.target_scale import TargetScale
from cascade_core.trees.bagging import Bags, HoldOut
from cascade_core.trees.fitting import tree_importances
from cascade_core.trees.forest import Forest
from cascade_core.trees.nodes import Trees
from cascade_core.trees.targets import Targets

__all__ = [
    "MAX_CLASSES",
    "Bags",
    "BaseCascadeClassifier",
    "BaseCascadeRegressor",
    "BinnedForestClassifier",
    "BinnedForestRegressor",
    "Bins",
    "Block",
    "Cascade",
    "CascadeClassifier",
    "CascadeRegressor",
    "Column",
    "Constructor",
    "Copies",
    "DecisionRule",
    "DecisionRuleClassifier",
    "Forest",
    "Grain",
    "HoldOut",
    "Layer",
    "LayerData",
    "LayerRecord",
    "Layout",
    "Matrix",
    "Memory",
    "Monitor",
    "MultiGrainedScanner",
    "Patches",
    "Screen",
    "Step",
    "Table",
    "TableEncoder",
    "TargetScale",
    "Targets",
    "Trees",
    "Window",
    "Wiring",
    "bin_columns",
    "check_choice",
    "check_number",
    "check_weights",
    "draw_seed",
    "encode_labels",
    "fit_table",
    "kernel",
    "list_folds",
    "map_tasks",
    "numbered_columns",
    "read_numbers",
    "read_table",
    "read_targets",
    "require",
    "require_array",
    "subkernel",
    "tree_importances",
]
