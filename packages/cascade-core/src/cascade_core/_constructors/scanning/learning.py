"""Fitting a grain on a sample of the patches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._constructors.scanning.grain import Grain
from cascade_core._constructors.scanning.layout import Layout
from cascade_core._constructors.scanning.patches import Patches
from cascade_core._constructors.scanning.window import Window
from cascade_core._data.folds import HoldOut
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Matrix
from cascade_core._runtime.memory import require_memory
from cascade_core._runtime.monitor import Monitor
from cascade_core._runtime.parallel import map_threads, split_range
from cascade_core._trees.binning import Codes, bin_columns
from cascade_core._trees.fitting import grow_forests
from cascade_core._trees.settings import ForestSettings

_VALUES_AT_ONCE = 1 << 18
_AUTO_PATCHES = 400_000
_AUTO_BYTES = 1 << 27


class GrainPlan(NamedTuple):
    """What to fit."""

    layout: Layout
    window: Window
    with_position: bool
    forests: Sequence[ForestSettings]
    max_patches: int | str | None


def fit_grain(
    plan: GrainPlan,
    values: Matrix,
    targets: Targets,
    hold_out: HoldOut,
    rng: np.random.Generator,
    n_jobs: int | None,
    monitor: Monitor,
) -> Grain:
    """Fit a grain. A patch has its row's target, weight, unit and fold."""
    teaching = np.flatnonzero(targets.weights > 0)
    for_bins = np.sort(rng.permutation(teaching)[: 1 + _VALUES_AT_ONCE // plan.layout.n_columns])
    bins, _ = bin_columns(plan.layout.planes(values[for_bins]))
    patches = Patches(plan.layout, plan.window, bins, plan.with_position)
    n_drawn = _count_patches(plan.max_patches, patches, len(teaching))
    n_made = values.shape[0] * plan.window.n_cells * len(plan.forests) * targets.n_outputs
    advice = "Give the scanner more pooling, a larger stride or a lower max_patches."
    require_memory(4 * n_made + n_drawn * patches.n_columns, "Scanning", advice)
    drawn = _spread_sample(len(teaching) * patches.per_row, n_drawn, rng)
    owners = teaching[drawn // patches.per_row]
    codes = _cut_sample(patches, values, owners * patches.per_row + drawn % patches.per_row, n_jobs)
    forests = grow_forests(
        codes, targets.take(owners), plan.forests, hold_out.take(owners), rng, n_jobs, monitor
    )
    return Grain(patches, tuple(forests))


def _count_patches(max_patches: int | str | None, patches: Patches, n_rows: int) -> int:
    n_all = n_rows * patches.per_row
    if isinstance(max_patches, str):
        return min(n_all, _AUTO_PATCHES, 1 + _AUTO_BYTES // patches.n_columns)
    return min(n_all, int(max_patches or n_all))


def _spread_sample(n_all: int, n_drawn: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Draw one number from each of `n_drawn` even runs, so that every row gets its share."""
    # Before numpy 2, Windows would count in int32, which the product soon overflows.
    ends = np.arange(n_drawn + 1, dtype=np.int64) * n_all // n_drawn
    return rng.integers(ends[:-1], ends[1:])


def _cut_sample(
    patches: Patches, values: Matrix, numbers: NDArray[np.intp], n_jobs: int | None
) -> Codes:
    """Return the patches of these `numbers`, which are in order, reading a few rows at a time."""
    codes = np.empty((patches.n_columns, len(numbers)), np.uint8)

    def cut_part(rows: slice) -> None:
        first, end = rows.start * patches.per_row, rows.stop * patches.per_row
        own = slice(*numbers.searchsorted([first, end]))
        codes[:, own] = patches.cut(values[rows], numbers[own] - first)

    parts = split_range(values.shape[0], 128, _VALUES_AT_ONCE // values.shape[1], n_jobs)
    list(map_threads(cut_part, parts, n_jobs))
    return codes
