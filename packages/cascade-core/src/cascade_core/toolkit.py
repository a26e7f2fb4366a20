"""What the sibling packages use of this one, beside its documented names. It is not for users.

It follows the package's version: a name here changes only when the middle number rises, and the
siblings pin that number. `docs/architecture.md` says what each group is for.
"""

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
from cascade_core._data.targets import Targets
from cascade_core._data.values import name_key, spell, tidy
from cascade_core._decision.scoring import Scorer, Truth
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
from cascade_core._trees.binning import bin_columns
from cascade_core._trees.fitting import tree_importances

__all__ = [
    "NO_TEXT",
    "NO_VALUE",
    "SAVED_STATE",
    "SPREADSHEET_ERRORS",
    "CellReader",
    "CellTable",
    "Cells",
    "Fault",
    "Floats",
    "Indices",
    "Levels",
    "Matrix",
    "Numbers",
    "ReadsTables",
    "Saved",
    "SavedState",
    "Scorer",
    "Targets",
    "Truth",
    "Unread",
    "bin_columns",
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
