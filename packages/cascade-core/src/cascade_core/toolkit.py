"""What the sibling packages use of this one, beside its documented names. It is not for users.

It follows the package's version: a name here changes only when the middle number rises, and the
siblings pin that number. `docs/architecture.md` says what each group is for.
"""

from cascade_core._cascade.blending import AS_SCORES, LEAST_PROBABILITY, SCORES_TO_LOGITS, Blend
from cascade_core._cascade.layer import Layer
from cascade_core._cascade.model import Cascade
from cascade_core._cascade.repeats import Memory
from cascade_core._constructors.columns.calendar import Calendar
from cascade_core._constructors.columns.categories import CategoryStatistics
from cascade_core._constructors.scanning.grain import Grain
from cascade_core._constructors.transformers import Transformed
from cascade_core._data.categories import category_meaning
from cascade_core._data.cell_reader import CellReader, Fault, Unread
from cascade_core._data.cells import Cells, Levels, Numbers, cells_of
from cascade_core._data.containers import CellTable, take_rows
from cascade_core._data.counters import counts_rows
from cascade_core._data.encoder import ReadsTables, learn_table
from cascade_core._data.folds import deal_folds
from cascade_core._data.given_cells import given_cells
from cascade_core._data.labels import encode_labels, judge_target, read_numbers, read_targets
from cascade_core._data.number_spellings import number_in
from cascade_core._data.readings import NO_TEXT, NO_VALUE, SPREADSHEET_ERRORS
from cascade_core._data.targets import Targets, TargetScale
from cascade_core._data.values import as_number, name_key, spell, tidy
from cascade_core._data.words import UNSPACED
from cascade_core._decision.rule import DecisionRule
from cascade_core._decision.scoring import Scorer, Truth
from cascade_core._learners.network import Network
from cascade_core._learners.ridge_scores import RidgeScores
from cascade_core._learners.standardising import FARTHEST_SCORE, Standardiser
from cascade_core._runtime.arrays import Floats, Indices, Matrix, dense
from cascade_core._runtime.checks import (
    check_choice,
    check_number,
    check_weights,
    require,
    require_array,
)
from cascade_core._runtime.jit import kernel, subkernel
from cascade_core._runtime.parallel import map_tasks
from cascade_core._runtime.saving import Saved, SavedState
from cascade_core._runtime.seeding import draw_seed, seeded_clone
from cascade_core._saving.state import SAVED_STATE
from cascade_core._trees.binning import Bins, bin_columns
from cascade_core._trees.boosting import Booster
from cascade_core._trees.fitting import tree_importances
from cascade_core._trees.forest import Forest
from cascade_core._trees.nodes import PURE_LEAF, THRESHOLD_BITS, THRESHOLD_MASK, Trees

__all__ = [
    "AS_SCORES",
    "FARTHEST_SCORE",
    "LEAST_PROBABILITY",
    "NO_TEXT",
    "NO_VALUE",
    "PURE_LEAF",
    "SAVED_STATE",
    "SCORES_TO_LOGITS",
    "SPREADSHEET_ERRORS",
    "THRESHOLD_BITS",
    "THRESHOLD_MASK",
    "UNSPACED",
    "Bins",
    "Blend",
    "Booster",
    "Calendar",
    "Cascade",
    "CategoryStatistics",
    "CellReader",
    "CellTable",
    "Cells",
    "DecisionRule",
    "Fault",
    "Floats",
    "Forest",
    "Grain",
    "Indices",
    "Layer",
    "Levels",
    "Matrix",
    "Memory",
    "Network",
    "Numbers",
    "ReadsTables",
    "RidgeScores",
    "Saved",
    "SavedState",
    "Scorer",
    "Standardiser",
    "TargetScale",
    "Targets",
    "Transformed",
    "Trees",
    "Truth",
    "Unread",
    "as_number",
    "bin_columns",
    "category_meaning",
    "cells_of",
    "check_choice",
    "check_number",
    "check_weights",
    "counts_rows",
    "deal_folds",
    "dense",
    "draw_seed",
    "encode_labels",
    "given_cells",
    "judge_target",
    "kernel",
    "learn_table",
    "map_tasks",
    "name_key",
    "number_in",
    "read_numbers",
    "read_targets",
    "require",
    "require_array",
    "seeded_clone",
    "spell",
    "subkernel",
    "take_rows",
    "tidy",
    "tree_importances",
]
