"""Boosted trees: one sequence for each fold, stopped early on the rows that the folds leave out."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import NO_FOLD, HoldOut, list_folds
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, as_shares, softmax
from cascade_core._runtime.budget import Budget
from cascade_core._runtime.checks import require
from cascade_core._runtime.monitor import Monitor
from cascade_core._runtime.parallel import map_tasks
from cascade_core._trees.bagging import Bags
from cascade_core._trees.binning import Codes
from cascade_core._trees.boosting_kernels import Pace, Progress, Stretch, run_rounds
from cascade_core._trees.forest import Forest
from cascade_core._trees.nodes import Trees, join_trees
from cascade_core._trees.sample import Sample, by_row
from cascade_core._trees.sparse_codes import AnyCodes, SparseCodes, dense_columns
from cascade_core._trees.walking import Scratch
from cascade_core._trees.workspace import Rules, Workspace

_MIXTURES = 3
_CELLS_IN_A_STRETCH = 1 << 22
"""Rows times rounds between two looks at the clock."""
_L2 = 1.0
"""Added to each leaf's hessians, as a number of rows."""
_SHARE_DRAWN = 0.7
_ROWS_TO_TRUST = 1500
_DENSE_CELLS, _FEWEST_COLUMNS = 1 << 23, 128
"""How much of a sparse table is read."""


@dataclass(frozen=True, kw_only=True)
class BoostSettings:
    """How to boost."""

    kind: str
    learning_rate: float
    max_depth: int
    column_share: float
    """Of the columns, or of 8 times their square root if that is fewer, tried at each split."""
    n_folds: int = 8
    most_rounds: int = 3000
    patience: int = 10
    tol: float = 1e-4
    """Rounds go on while each lowers the held-out loss by this share, over `patience` of them."""
    rows_per_root: float = 100
    """A tree's splits are chosen on at most this many rows for the square root of all rows."""

    @classmethod
    def of(cls, kind: str) -> "BoostSettings":
        """Return the settings of "boosted", or of "boosted_extra" with its random thresholds."""
        if kind == "boosted":
            return cls(kind=kind, learning_rate=0.12, max_depth=4, column_share=0.5)
        return cls(kind=kind, learning_rate=0.15, max_depth=7, column_share=1.0)


BOOSTED_KINDS = ("boosted", "boosted_extra")


@dataclass(frozen=True, eq=False)
class Booster:
    """The trees of all folds. New rows get the mean of the folds' scores."""

    forest: Forest
    """Its `prior` is the score before any tree: log-probabilities, or numbers."""
    n_folds: int
    is_regression: bool

    @property
    def importances(self) -> Floats:
        """Each column's share of the gain."""
        return self.forest.importances

    def predict(self, codes: Codes) -> Floats:
        """Return each row's probabilities or numbers."""
        scores = self.forest.predict(codes)
        scores *= self.forest.n_trees / self.n_folds
        scores += self.forest.prior
        return scores if self.is_regression else softmax(scores)

    def check(self, n_columns: int, n_outputs: int) -> None:
        """Raise ValueError unless the trees are safe to walk."""
        self.forest.check(n_columns, n_outputs)
        require(1 <= self.n_folds <= self.forest.n_trees, "a booster's folds are not valid")


class _Rows(NamedTuple):
    codes: Codes
    codes_by_row: NDArray[np.uint8]
    targets: Targets
    truth: NDArray[np.float32]
    settings: BoostSettings
    budget: Budget


class _Rounds(NamedTuple):
    trees: Trees
    gains: Floats
    losses: Floats


def boost(
    codes: AnyCodes,
    targets: Targets,
    settings: BoostSettings,
    hold_out: HoldOut,
    rng: np.random.Generator,
    n_jobs: int | None,
    monitor: Monitor,
    budget: Budget,
) -> tuple[Booster, Floats]:
    """Return the booster, and the training rows' held-out vectors.

    All folds are cut back to the one round at which their summed loss is least. A round of its own
    for each would flatter the very rows that it is judged on.
    """
    if isinstance(codes, SparseCodes):  # Small trees have no use for columns that few rows have.
        columns, part = dense_columns(codes, max(_FEWEST_COLUMNS, _DENSE_CELLS // codes.shape[1]))
        booster, held_out = boost(part, targets, settings, hold_out, rng, n_jobs, monitor, budget)
        return replace(booster, forest=booster.forest.widened(columns, len(codes))), held_out
    folds = list_folds(hold_out, targets.labels, rng, settings.n_folds)
    tasks = [(int(rng.integers(2**63)), fold) for fold in folds]
    truth = np.array(targets.vectors().T, np.float32, order="C")
    shared = _Rows(codes, by_row(codes), targets, truth, settings, budget)
    monitor.stage("boosted folds", len(tasks))
    grown = []
    for rounds in map_tasks(_boost_fold, shared, tasks, n_jobs):
        grown.append(rounds)
        monitor.advance()
    longest = max(len(rounds.losses) for rounds in grown)
    curves = [np.pad(rounds.losses, (0, longest - len(rounds.losses)), "edge") for rounds in grown]
    n_rounds = 1 + int(np.sum(curves, axis=0).argmin())
    held_out = np.empty((codes.shape[1], targets.n_outputs))
    for rounds, fold in zip(grown, folds, strict=True):
        own = _assemble([rounds], n_rounds, targets)
        held_out[fold] = own.predict(codes.compress(fold, axis=1))
    return _assemble(grown, n_rounds, targets), held_out


def _first_answer(targets: Targets) -> Floats:
    return targets.prior() if targets.is_regression else as_shares(targets.prior() + 1e-9)


def _assemble(folds: list[_Rounds], n_rounds: int, targets: Targets) -> Booster:
    trees = join_trees([each.trees.first(min(n_rounds, len(each.losses))) for each in folds])
    gains = np.sum([each.gains[:n_rounds].sum(axis=0) for each in folds], axis=0)
    n_trees = len(trees.node_starts) - 1
    bags = Bags(np.zeros(n_trees, np.uint64), np.full(n_trees, NO_FOLD, np.int64))
    start = _first_answer(targets) if targets.is_regression else np.log(_first_answer(targets))
    return Booster(Forest(trees, bags, start, as_shares(gains)), len(folds), targets.is_regression)


def _boost_fold(shared: _Rows, task: tuple[int, NDArray[np.bool_]]) -> _Rounds:
    (codes, codes_by_row, targets, truth, settings, budget), (seed, fold) = shared, task
    (n_columns, n_rows), rng = codes.shape, np.random.default_rng(seed)
    if not targets.weights[~fold].any():  # With nothing to learn from, its rows get the prior.
        fold, settings = np.zeros_like(fold), replace(settings, learning_rate=0.0, most_rounds=1)
    progress = _begin(targets, truth, fold, settings)
    n_mixtures = _draw_mixtures(targets, 1, rng).shape[1]
    pace = _set_pace(targets, int(np.count_nonzero(progress.weights)), settings)
    sample = Sample(
        codes,
        codes_by_row,
        np.zeros(n_rows, np.int32),
        np.zeros((n_mixtures, n_rows)),
        np.zeros((1 + n_mixtures, n_rows), np.int64),
        HoldOut.out_of_bag(np.arange(n_rows)),
    )
    rules = Rules(
        max_features=math.ceil(settings.column_share * min(n_columns, 8 * math.sqrt(n_columns))),
        max_depth=settings.max_depth,
        random_thresholds=settings.kind == "boosted_extra",
        min_samples_split=8,
        l2=2 * _L2 * pace.unit,
    )
    work, scratch = Workspace.allocate(sample, n_mixtures), Scratch.allocate(n_rows)
    scratch.chosen[:] = np.arange(n_rows)
    grown = Trees.allocate(1, 2 * n_rows, n_mixtures)
    trees, gains, n_done = [], [], 0
    while n_done < settings.most_rounds:
        length = min(settings.most_rounds - n_done, 64, 1 + _CELLS_IN_A_STRETCH // n_rows)
        stretch = Stretch(
            Bags(
                rng.integers(2**63, size=length, dtype=np.uint64),
                np.full(length, NO_FOLD, np.int64),
            ),
            _draw_mixtures(targets, length, rng),
            Trees.allocate(length, length * 2 * len(progress.sums), targets.n_outputs),
            np.zeros((length, n_columns)),
        )
        n_added = run_rounds(progress, pace, n_done, stretch, sample, rules, work, grown, scratch)
        trees.append(stretch.trees.first(n_added))
        gains.append(stretch.gains[:n_added])
        n_done += n_added
        if n_added < length or budget.is_spent:
            break
    return _Rounds(join_trees(trees), np.concatenate(gains), progress.losses[:n_done])


def _begin(
    targets: Targets, truth: NDArray[np.float32], fold: NDArray[np.bool_], settings: BoostSettings
) -> Progress:
    teaches = ~fold & (targets.weights > 0)
    return Progress(
        truth=truth,
        answers=_first_answer(targets).astype(np.float32)[:, None].repeat(len(fold), axis=1),
        weights=(np.maximum(targets.weights, 1e-20) * teaches).astype(np.float32),
        held_out=np.flatnonzero(fold),
        held_out_weights=targets.weights[fold],
        losses=np.empty(settings.most_rounds),
        is_regression=targets.is_regression,
        work=np.empty((2, len(fold)), np.float32),
        sums=np.empty((2**settings.max_depth, 2)),
    )


def _set_pace(targets: Targets, n_teaching: int, settings: BoostSettings) -> Pace:
    n_drawn = min(_SHARE_DRAWN * n_teaching, settings.rows_per_root * math.sqrt(n_teaching))
    # So that no sum overflows: a drawn row's amounts are at most a few times the mean row's.
    largest = (1 + np.abs(targets.numbers).max(initial=0)) * targets.weights.max()
    unit = float(2.0**50 / (largest * len(targets.weights) * targets.n_outputs))
    # The loss of few held-out rows is a noisy guide, and their rounds are cheap.
    doubt = float(
        np.clip(math.sqrt(_ROWS_TO_TRUST * settings.n_folds / len(targets.weights)), 1, 3)
    )
    patience, tol = round(doubt * settings.patience), settings.tol / doubt
    least_loss = 0.0 if targets.is_regression else doubt**2 / 20
    return Pace(settings.learning_rate, _L2, n_drawn, unit, patience, tol, least_loss)


def _draw_mixtures(targets: Targets, n_rounds: int, rng: np.random.Generator) -> Floats:
    """Return, for each round, rows that mix the gradients and keep their mean sum of squares."""
    width = targets.n_outputs
    if width > _MIXTURES:
        return rng.standard_normal((n_rounds, _MIXTURES, width)) / math.sqrt(_MIXTURES)
    is_pair = width == 2 and not targets.is_regression  # One's gradient is minus the other's.
    return np.tile([[0, math.sqrt(2)]] if is_pair else np.eye(width), (n_rounds, 1, 1))
