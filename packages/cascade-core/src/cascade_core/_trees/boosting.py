"""Boosted trees: one sequence for each fold, stopped early on the rows that the folds leave out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import NO_FOLD, HoldOut, list_folds
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, Indices, as_shares, softmax
from cascade_core._runtime.budget import Budget
from cascade_core._runtime.checks import require
from cascade_core._runtime.monitor import Monitor
from cascade_core._runtime.parallel import map_tasks
from cascade_core._trees.bagging import Bags
from cascade_core._trees.binning import Codes
from cascade_core._trees.boosting_kernels import Pace, Progress, draw_gradients, take_step
from cascade_core._trees.forest import Forest
from cascade_core._trees.growing import grow_trees
from cascade_core._trees.nodes import Trees, join_trees
from cascade_core._trees.sample import Sample, by_row
from cascade_core._trees.walking import Scratch
from cascade_core._trees.workspace import Rules, Workspace

_MIXTURES = 3
_L2 = 1.0
"""Added to each leaf's hessians, as a number of rows."""
_SHARE_DRAWN = 0.7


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
    trees: list[Trees]
    gains: list[Floats]
    losses: list[float]


def boost(
    codes: Codes,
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
    trees = [tree for rounds in folds for tree in rounds.trees[:n_rounds]]
    gains = sum(gains for rounds in folds for gains in rounds.gains[:n_rounds])
    bags = Bags(np.zeros(len(trees), np.uint64), np.full(len(trees), NO_FOLD, np.int64))
    start = _first_answer(targets) if targets.is_regression else np.log(_first_answer(targets))
    forest = Forest(join_trees(trees), bags, start, as_shares(np.asarray(gains)))
    return Booster(forest, len(folds), targets.is_regression)


def _boost_fold(shared: _Rows, task: tuple[int, NDArray[np.bool_]]) -> _Rounds:
    (codes, codes_by_row, targets, truth, settings, budget), (seed, fold) = shared, task
    (n_columns, n_rows), width, rng = codes.shape, targets.n_outputs, np.random.default_rng(seed)
    n_teaching = np.count_nonzero(targets.weights[~fold])
    if n_teaching == 0:  # With nothing to learn from, the rows of the fold get the prior.
        fold, settings = np.zeros_like(fold), replace(settings, learning_rate=0.0, most_rounds=1)
    n_leaves, n_mixtures = 2**settings.max_depth, _draw_mixtures(targets, rng).shape[0]
    sample = Sample(
        codes,
        codes_by_row,
        np.zeros(n_rows, np.int32),
        np.zeros((n_mixtures, n_rows)),
        np.zeros((1 + n_mixtures, n_rows), np.int64),
        HoldOut.out_of_bag(np.arange(n_rows)),
    )
    progress = Progress(
        truth,
        np.repeat(_first_answer(targets).astype(np.float32)[:, None], n_rows, axis=1),
        np.where(fold, 0, np.maximum(targets.weights, 1e-20 * (targets.weights > 0))).astype(
            np.float32
        ),
        targets.is_regression,
        np.empty((2, n_rows), np.float32),
        np.empty((n_leaves, 2)),
    )
    held_out_loss = _loss_on(np.flatnonzero(fold), targets, progress.answers)
    n_drawn = min(_SHARE_DRAWN * n_teaching, settings.rows_per_root * math.sqrt(n_teaching))
    # No sum can overflow: a drawn row's amounts are at most a few times the mean of all rows'.
    largest = n_rows * width * (1 + np.abs(targets.numbers).max(initial=0)) * targets.weights.max()
    pace = Pace(settings.learning_rate, _L2, n_drawn, 2.0**50 / largest)
    rules = Rules(
        max_features=math.ceil(settings.column_share * min(n_columns, 8 * math.sqrt(n_columns))),
        max_depth=settings.max_depth,
        random_thresholds=settings.kind == "boosted_extra",
        min_samples_split=8,
        l2=2 * _L2 * pace.unit,
    )
    work, scratch = Workspace.allocate(sample, n_mixtures), Scratch.allocate(n_rows)
    scratch.chosen[:] = np.arange(n_rows)
    buffer = Trees.allocate(1, 2 * n_rows, n_mixtures)
    tree = buffer._replace(leaves=np.empty((n_leaves, width), np.float32))
    rounds = _Rounds([], [], [])
    while len(rounds.losses) == 0 or not (
        budget.is_spent or _has_levelled(rounds.losses, settings)
    ):
        bags = Bags(rng.integers(2**63, size=1, dtype=np.uint64), np.full(1, NO_FOLD, np.int64))
        mixtures = _draw_mixtures(targets, rng)
        draw_gradients(progress, pace, mixtures, bags.seeds[0], sample, work.rows)
        gains = np.zeros((1, n_columns))
        grow_trees(sample, bags, rules, work, buffer, gains)
        take_step(progress, pace, tree, codes, scratch)
        rounds.losses.append(held_out_loss())
        rounds.trees.append(tree.first(1))
        rounds.gains.append(gains[0])
    return rounds


def _loss_on(rows: Indices, targets: Targets, answers: NDArray[np.float32]) -> Callable[[], float]:
    """Return what gives these rows' total loss, as `answers` changes in place."""
    weights, numbers = targets.weights[rows], targets.numbers[:, rows]
    if targets.is_regression:
        return lambda: float((weights * (answers.take(rows, axis=1) - numbers) ** 2).sum())
    cells = targets.labels[rows].astype(np.int64) * answers.shape[1] + rows
    return lambda: float(-(weights * np.log(answers.take(cells))).sum())


def _draw_mixtures(targets: Targets, rng: np.random.Generator) -> Floats:
    """Return rows that mix the gradients, and keep their sum of squares at least on average."""
    width = targets.n_outputs
    if width == 2 and not targets.is_regression:  # One class's gradient is minus the other's.
        return np.array([[0, math.sqrt(2)]])
    if width <= _MIXTURES:
        return np.eye(width)
    return rng.standard_normal((_MIXTURES, width)) / math.sqrt(_MIXTURES)


def _has_levelled(losses: list[float], settings: BoostSettings) -> bool:
    patience = settings.patience + len(losses) // 10
    if len(losses) <= patience:
        return len(losses) >= settings.most_rounds
    gain = min(losses[:-patience]) - min(losses[-patience:])
    # On classes that can be told apart, the loss falls by a steady share for ever.
    scale = losses[-1] + losses[0] / 20
    return len(losses) >= settings.most_rounds or gain <= settings.tol * patience * scale
