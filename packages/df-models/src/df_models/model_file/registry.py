"""The only classes that a model file can name. Files hold these names: never change one."""

from typing import Any

import numpy as np
from sklearn import model_selection

import cascade_core as core
from confidence_screening import BinnedScreener, CumulativeScreener
from df_models.models import gcforest
from df_models.models.mdgp import MDGPForestClassifier
from df_models.models.mdgp_constructor import MDGPConstructor
from df_models.models.ridge import RidgeConstructor, RidgeScores
from df_models.models.standardising import Standardiser
from gp_features import ConstructedFeatures, GPFeatureConstructor, Terminals
from imbalance_resample import OVAHardnessResampler

MODELS: dict[str, type] = {
    "BinnedForestClassifier": core.BinnedForestClassifier,
    "BinnedForestRegressor": core.BinnedForestRegressor,
    "CascadeClassifier": core.CascadeClassifier,
    "CascadeRegressor": core.CascadeRegressor,
    "DBCForestClassifier": gcforest.DBCForestClassifier,
    "GCForestCSClassifier": gcforest.GCForestCSClassifier,
    "GCForestClassifier": gcforest.GCForestClassifier,
    "GCForestRegressor": gcforest.GCForestRegressor,
    "GPFeatureConstructor": GPFeatureConstructor,
    "MDGPForestClassifier": MDGPForestClassifier,
    "MultiGrainedScanner": core.MultiGrainedScanner,
}
"""What `save` takes and `load` returns. Each has a `check_state` method."""

ESTIMATORS: dict[str, type] = {
    **MODELS,
    "BinnedScreener": BinnedScreener,
    "CumulativeScreener": CumulativeScreener,
    "MDGPConstructor": MDGPConstructor,
    "OVAHardnessResampler": OVAHardnessResampler,
    "RidgeConstructor": RidgeConstructor,
    "TableEncoder": core.TableEncoder,
    "GroupKFold": model_selection.GroupKFold,
    "KFold": model_selection.KFold,
    "LeaveOneGroupOut": model_selection.LeaveOneGroupOut,
    "LeaveOneOut": model_selection.LeaveOneOut,
    "PredefinedSplit": model_selection.PredefinedSplit,
    "StratifiedGroupKFold": model_selection.StratifiedGroupKFold,
    "StratifiedKFold": model_selection.StratifiedKFold,
}
"""Classes that keep each argument of their constructor in an attribute of the same name."""

RECORDS: dict[str, type] = {
    "Bags": core.Bags,
    "Bins": core.Bins,
    "Block": core.Block,
    "Cascade": core.Cascade,
    "Column": core.Column,
    "ConstructedFeatures": ConstructedFeatures,
    "Copies": core.Copies,
    "DecisionRule": core.DecisionRule,
    "Forest": core.Forest,
    "Grain": core.Grain,
    "Layer": core.Layer,
    "LayerRecord": core.LayerRecord,
    "Layout": core.Layout,
    "Memory": core.Memory,
    "Patches": core.Patches,
    "RidgeScores": RidgeScores,
    "Standardiser": Standardiser,
    "TargetScale": core.TargetScale,
    "Terminals": Terminals,
    "Trees": core.Trees,
    "Window": core.Window,
}
"""Dataclasses and named tuples of fitted state. Their annotations say what a file must give."""

ATTRIBUTE_TYPES: dict[str, Any] = {
    "_sklearn_output_config": dict[str, str],
    "bins_": core.Bins,
    "cascade_": core.Cascade,
    "encoder_": core.TableEncoder,
    "feature_names_in_": np.ndarray,
    "features_": ConstructedFeatures,
    "forest_": core.Forest,
    "grains_": tuple[core.Grain, ...],
    "held_out_score_": float,
    "history_": list[core.LayerRecord],
    "n_features_in_": int,
    "oob_decision_function_": np.ndarray,
    "oob_prediction_": np.ndarray,
    "oob_score_": float,
    "row_shape_": tuple[int, ...] | list[int] | None,
    "rules_": tuple[core.DecisionRule, ...],
    "scale_": core.TargetScale,
}
"""The types of fitted attributes that their estimators do not annotate."""
