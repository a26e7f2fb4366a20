"""The classes and attributes that are saved."""

import numpy as np
from sklearn.base import TransformerMixin

from cascade_core._cascade.blending import Blend
from cascade_core._cascade.blocks import Block
from cascade_core._cascade.history import LayerRecord
from cascade_core._cascade.layer import Layer
from cascade_core._cascade.model import Cascade
from cascade_core._cascade.repeats import Copies, Memory
from cascade_core._constructors.ridge import RidgeConstructor
from cascade_core._constructors.scanning.grain import Grain
from cascade_core._constructors.scanning.layout import Layout
from cascade_core._constructors.scanning.patches import Patches
from cascade_core._constructors.scanning.scanner import MultiGrainedScanner
from cascade_core._constructors.scanning.window import Window
from cascade_core._constructors.transformers import Transformed
from cascade_core._data.background import Background
from cascade_core._data.encoder import TableEncoder
from cascade_core._data.targets import TargetScale
from cascade_core._decision.held_out import HeldOutSummary
from cascade_core._decision.rule import DecisionRule, DecisionRules
from cascade_core._estimators.binned_forest import (
    BinnedForest,
    BinnedForestClassifier,
    BinnedForestRegressor,
)
from cascade_core._estimators.cascade import BaseCascade
from cascade_core._estimators.classifier import BaseCascadeClassifier, CascadeClassifier
from cascade_core._estimators.regressor import BaseCascadeRegressor, CascadeRegressor
from cascade_core._learners.network import Network
from cascade_core._learners.ridge import RidgeLearner
from cascade_core._learners.ridge_scores import RidgeScores
from cascade_core._learners.standardising import Standardiser
from cascade_core._runtime.saving import SavedState
from cascade_core._saving import tables
from cascade_core._saving.version_1 import PER_ROW_ATTRIBUTES, from_version_1
from cascade_core._trees.bagging import Bags
from cascade_core._trees.binning import Bins
from cascade_core._trees.boosting import Booster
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
        *(Background, TargetScale),
        *(Bags, Bins, Booster, Forest, Trees),
        *(DecisionRule, DecisionRules, HeldOutSummary),
        *(Blend, Block, Cascade, Copies, Layer, LayerRecord, Memory),
        *(Grain, Layout, Patches, Window),
        *(Network, RidgeLearner, RidgeScores, Standardiser, Transformed),
    ),
    attributes={
        TransformerMixin: {"_sklearn_output_config": dict[str, str]},
        **tables.ATTRIBUTES,
        BinnedForest: {
            "bins_": Bins,
            "forest_": Forest,
            "oob_score_": float,
            "background_": Background,
        },
        BinnedForestClassifier: {"classes_": np.ndarray, "oob_decision_function_": np.ndarray},
        BinnedForestRegressor: {"scale_": TargetScale, "oob_prediction_": np.ndarray},
        BaseCascade: {
            "cascade_": Cascade,
            "history_": list[LayerRecord],
            "held_out_score_": float,
            "held_out_summary_": HeldOutSummary,
            "validation_summary_": HeldOutSummary,
            "background_": Background,
            "target_names_": tuple[str, ...],
        },
        BaseCascadeClassifier: {"classes_": np.ndarray, "rules_": tuple[DecisionRules, ...]},
        BaseCascadeRegressor: {
            "scale_": TargetScale,
        },
        MultiGrainedScanner: {
            "grains_": tuple[Grain, ...],
            "classes_": np.ndarray | None,
            "row_shape_": tuple[int, ...] | list[int] | None,
        },
    },
    former_attributes=PER_ROW_ATTRIBUTES,
    upgrades=(from_version_1,),
)
