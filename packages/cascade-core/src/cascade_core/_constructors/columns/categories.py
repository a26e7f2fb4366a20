"""Target statistics: a category is described by the targets of the training rows that have it.

Codes are in alphabetical order, so a tree needs a split for nearly every level, and beyond 255
levels they share bins. A level's mean target puts levels that behave alike side by side:

    statistic = sum of weight * (target - prior) / (sum of weights + smoothing)

A training row's statistic comes from the other folds, so it never holds that row's own target.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._constructors.columns.selection import (
    check_columns,
    columns_of_kind,
    read_columns,
    single_sources,
)
from cascade_core._data.folds import list_folds
from cascade_core._data.targets import Targets
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.arrays import Floats, Indices, Matrix
from cascade_core._runtime.checks import require, require_array, require_offsets

_FEWEST_LEVELS = 10  # Trees find the subsets of fewer by themselves.
_MOST_STATISTICS = 6  # For one column, however many classes or outputs there are.
_SMOOTHINGS = 4.0 ** np.arange(-1, 6)
_STANDARD_ERRORS = 2  # By which held-out statistics must beat the prior, to be kept.


@dataclass(frozen=True, eq=False)
class CategoryStatistics:
    """Output i looks the code in `columns[i]` up in `statistics[offsets[i]:offsets[i + 1]]`.

    The last entry of each run is for a missing or unknown category.
    """

    columns: Indices
    offsets: Indices
    statistics: NDArray[np.float32]
    n_columns: int

    def transform(self, values: Matrix, /) -> NDArray[np.float32]:
        """Return the statistics of new rows."""
        levels = _levels(read_columns(values, self.columns), np.diff(self.offsets) - 1)
        return np.asarray(self.statistics[self.offsets[:-1] + levels])

    def sources(self) -> sparse.csr_array:
        """Each statistic comes from its category column."""
        return single_sources(self.columns, self.n_columns)

    def check(self, n_columns: int, /) -> None:
        """Raise ValueError unless the arrays agree with each other and with the table."""
        check_columns(self.columns, self.n_columns, n_columns)
        require_array("the categories' statistics", self.statistics, np.float32, None)
        require_offsets("the statistics' offsets", self.offsets, len(self.statistics), 1)
        require(len(self.offsets) == len(self.columns) + 1, "the statistics do not add up")


@dataclass(frozen=True)
class CategoryConstructor:
    """Adds target statistics for each category column of many levels that predicts the target."""

    keeps_input: bool = True

    def variant(self, layer: int, /) -> str:
        """One set of statistics serves every layer."""
        return "all layers"

    def construct(self, data: LayerData, /) -> tuple[CategoryStatistics, NDArray[np.float32]]:
        """Return the statistics of all rows, and the training rows' held-out ones."""
        table = data.table
        n_levels = {
            at: len(table.columns[at].categories) for at in columns_of_kind(table, "category")
        }
        wanted = [at for at, count in n_levels.items() if count >= _FEWEST_LEVELS]
        folds = list_folds(data.hold_out, data.targets.labels, data.rng) if wanted else []
        columns: list[int] = []
        runs: list[Floats] = []
        held_out = [np.empty((len(data.targets.labels), 0))]
        for at in wanted:
            levels = _levels(read_columns(table.values, [at])[:, 0], n_levels[at])
            deviations = _deviations(data.targets, data.rng)
            if learnt := _learn(levels, n_levels[at] + 1, deviations, data.targets.weights, folds):
                columns += [at] * learnt.of_levels.shape[1]
                runs += list(learnt.of_levels.T)
                held_out.append(learnt.held_out)
        step = CategoryStatistics(
            np.array(columns, np.int64),
            np.cumsum([0, *map(len, runs)], dtype=np.int64),
            np.concatenate([[], *runs], dtype=np.float32),
            len(table.columns),
        )
        return step, np.hstack(held_out, dtype=np.float32)


class _Learnt(NamedTuple):
    of_levels: Floats
    held_out: Floats


def _levels(codes: Floats, n_levels: Indices | int) -> Indices:
    """Make whole numbers of the codes, with `n_levels` for whatever is no level."""
    return np.where((codes >= 0) & (codes < n_levels), codes, n_levels).astype(np.int64)


def _learn(
    levels: Indices,
    n_levels: int,
    deviations: Floats,
    weights: Floats,
    folds: list[NDArray[np.bool_]],
) -> _Learnt | None:
    """Return one column's statistics; None if, held out, they say no more than the prior."""
    members = sparse.csc_array(
        (weights, levels, np.arange(len(levels) + 1)), (n_levels, len(levels))
    )
    sums, sizes = np.empty_like(deviations), np.empty((len(levels), 1))
    for fold in folds:
        sums[fold] = (members @ (deviations * ~fold[:, None]))[levels[fold]]
        sizes[fold, 0] = (members @ ~fold)[levels[fold]]

    def gains(smoothing: float) -> Floats:
        """By row: how much less squared error the statistics have than the prior."""
        guesses = sums / (sizes + smoothing)
        return np.asarray(weights * (guesses * (2 * deviations - guesses)).sum(axis=1))

    smoothing = max(_SMOOTHINGS, key=lambda each: gains(each).sum())
    best = gains(smoothing)
    if best.sum() <= _STANDARD_ERRORS * np.sqrt((best**2).sum()):
        return None
    of_levels = members @ deviations / (members.sum(axis=1)[:, None] + smoothing)
    return _Learnt(of_levels, sums / (sizes + smoothing))


def _deviations(targets: Targets, rng: np.random.Generator) -> Floats:
    """Return each row's target less the prior, in at most `_MOST_STATISTICS` dimensions."""
    deviations = targets.vectors() - targets.prior()
    if targets.n_outputs == 2 and not targets.is_regression:
        return deviations[:, 1:]
    if targets.n_outputs <= _MOST_STATISTICS:
        return deviations
    # Random axes keep all classes apart, where principal axes would each follow one large class.
    axes = np.linalg.qr(rng.normal(size=(targets.n_outputs, _MOST_STATISTICS)))[0]
    return np.asarray(deviations @ axes)
