"""What the sibling packages use of this one, beside its documented names. It is not for users.

It follows the package's version: a name here changes only when the middle number rises, and the
siblings pin that number. `docs/architecture.md` says what each group is for.
"""

from cascade_core._data.containers import take_rows
from cascade_core._data.encoder import ReadsTables, learn_table
from cascade_core._data.folds import deal_folds
from cascade_core._data.labels import encode_labels, judge_target, read_numbers, read_targets
from cascade_core._data.targets import Targets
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
    "SAVED_STATE",
    "Floats",
    "Indices",
    "Matrix",
    "ReadsTables",
    "Saved",
    "SavedState",
    "Targets",
    "bin_columns",
    "check_choice",
    "check_number",
    "check_weights",
    "deal_folds",
    "dense",
    "draw_seed",
    "encode_labels",
    "judge_target",
    "kernel",
    "learn_table",
    "map_tasks",
    "read_numbers",
    "read_targets",
    "require",
    "require_array",
    "seeded_clone",
    "subkernel",
    "take_rows",
    "tree_importances",
]
