"""The classes and attributes that are saved."""

import numpy as np
from sklearn.base import TransformerMixin

from cascade_core._cascade.blocks import Block
from cascade_core._cascade.history import LayerRecord
from cascade_core._cascade.layer import Layer
from cascade_core._cascade.model import Cascade
from cascade_core._cascade.repeats import Copies, Memory
from cascade_core._constructors.ridge.scores import RidgeConstructor, RidgeScores
from cascade_core._constructors.ridge.standardising import Standardiser
from cascade_core._constructors.scanning.grain import Grain
from cascade_core._constructors.scanning.layout import Layout
from cascade_core._constructors.scanning.patches import Patches
from cascade_core._constructors.scanning.scanner import MultiGrainedScanner
from cascade_core._constructors.scanning.window import Window
from cascade_core._constructors.transformers import Transformed
from cascade_core._data.encoder import TableEncoder
from cascade_core._data.targets import TargetScale
from cascade_core._decision.rule import DecisionRule
from cascade_core._estimators.binned_forest import (
    BinnedForest,
    BinnedForestClassifier,
    BinnedForestRegressor,
)
from cascade_core._estimators.cascade import BaseCascade
from cascade_core._estimators.classifier import BaseCascadeClassifier, CascadeClassifier
from cascade_core._estimators.regressor import BaseCascadeRegressor, CascadeRegressor
from cascade_core._runtime.saving import SavedState
from cascade_core._saving import tables
from cascade_core._saving.version_1 import from_version_1
from cascade_core._trees.bagging import Bags
from cascade_core._trees.binning import Bins
from cascade_core._trees.forest import Forest
from cascade_core._trees.nodes import Trees

SAVED_STATE = SavedState(
    package="cascade_core",
    models=(
        BinnedForestClassifier,
        BinnedForestRegressor,
        CascadeClassifier,
        CascadeRegressor,
        MultiGrainedScanner,
    ),
    parts=(RidgeConstructor, TableEncoder),
    records=(
        *tables.RECORDS,
        TargetScale,
        *(Bags, Bins, Forest, Trees),
        *(Block, Cascade, Copies, DecisionRule, Layer, LayerRecord, Memory),
        *(Grain, Layout, Patches, Window),
        *(RidgeScores, Standardiser, Transformed),
    ),
    attributes={
        TransformerMixin: {"_sklearn_output_config": dict[str, str]},
        **tables.ATTRIBUTES,
        BinnedForest: {"bins_": Bins, "forest_": Forest, "oob_score_": float},
        BinnedForestClassifier: {"classes_": np.ndarray, "oob_decision_function_": np.ndarray},
        BinnedForestRegressor: {"scale_": TargetScale, "oob_prediction_": np.ndarray},
        BaseCascade: {
            "cascade_": Cascade,
            "history_": list[LayerRecord],
            "held_out_score_": float,
            "held_out_exit_layer_": np.ndarray,
        },
        BaseCascadeClassifier: {
            "classes_": np.ndarray,
            "rules_": tuple[DecisionRule, ...],
            "held_out_proba_": np.ndarray,
            "training_labels_": np.ndarray,
        },
        BaseCascadeRegressor: {
            "scale_": TargetScale,
            "held_out_prediction_": np.ndarray,
            "training_targets_": np.ndarray,
        },
        MultiGrainedScanner: {
            "grains_": tuple[Grain, ...],
            "classes_": np.ndarray | None,
            "row_shape_": tuple[int, ...] | list[int] | None,
        },
    },
    upgrades=(from_version_1,),
)
