"""Fitting a small neural network on each fold, stopped early on the rows that the folds leave out.

A network draws smooth, slanted boundaries, so it errs on other rows than the trees do.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import list_folds
from cascade_core._data.targets import Targets
from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.network import Network, as_answers, pass_through, read_inputs, runs
from cascade_core._learners.network_kernels import Lessons, Singles, Trainee, Weights, train
from cascade_core._learners.standardising import Standardiser
from cascade_core._runtime.arrays import Floats, Indices, as_shares
from cascade_core._runtime.budget import Budget
from cascade_core._runtime.linear_algebra import one_blas_thread
from cascade_core._runtime.parallel import map_threads

_CHECKS = 12
_WARM_UP = 20
_MOST_INPUTS = 1024
_MOST_CELLS = 1 << 25
_ROWS_IN_A_CHECK = 2000
_PROBES = 200


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    """How long to train, and how large a network. More rows get more of both."""

    n_folds: int = 5
    steps_per_root: float = 7.5
    """The number of steps, for the square root of the number of rows."""
    most_width: int = 128

    def plan(self, n_rows: int, is_regression: bool) -> "_Plan":
        """Return the sizes for so many rows."""
        # Numbers can be learnt more exactly than classes, which takes longer.
        n_steps = max(100, round(self.steps_per_root * math.sqrt(n_rows))) * (1 + is_regression)
        width = min(self.most_width, 64 if n_rows < 5000 else 128)
        rate = 0.015 * min(1, 300 / n_steps) ** 0.4
        steps = np.arange(1, n_steps + 1)
        rates = rate * np.minimum(1, np.minimum(steps / _WARM_UP, 2.02 - 2 * steps / n_steps))
        return _Plan(width, 128 if n_rows < 50_000 else 256, rates)


class _Plan(NamedTuple):
    width: int
    batch_size: int
    rates: Floats


class _Check(NamedTuple):
    """A network at one point of its training."""

    matrices: tuple[Singles, ...]
    loss: float


def fit_network(settings: NetworkSettings, data: LayerData) -> tuple[Network, Floats]:
    """Return the networks, and the rows' held-out vectors.

    All folds go back to the one check at which their summed loss was least, as in boosting.
    """
    values, targets, rng = data.table.values, data.targets, data.rng
    standardiser = Standardiser.of(data.table, rng, _MOST_INPUTS)
    folds = list_folds(data.hold_out, targets.labels, rng, settings.n_folds)
    pool, weights = targets.sample(_MOST_CELLS // (standardiser.width + 1), rng)
    inputs = np.empty((len(pool), standardiser.width + 1), np.float32)

    def read_part(part: slice) -> None:
        inputs[part] = read_inputs(standardiser, values[pool[part]])

    list(map_threads(read_part, runs(len(pool), standardiser), data.n_jobs))
    lessons, start, spreads = _prepare(inputs, targets.take(pool)._replace(weights=weights))
    plan, seeds = (
        settings.plan(len(pool), targets.is_regression),
        rng.integers(2**63, size=len(folds)),
    )
    held_out = np.empty((len(targets.labels), targets.n_outputs))

    def train_fold(fold: int) -> list[_Check]:
        rng = np.random.default_rng(seeds[fold])
        return _train(lessons, weights, folds[fold][pool], plan, rng, data.budget)

    def predict_fold(fold: int) -> None:
        (rows,) = np.nonzero(folds[fold])
        matrices = first[fold], second[fold], last[fold]
        for part in runs(len(rows), standardiser):
            is_at_hand = len(pool) == len(held_out)
            own = (
                inputs[rows[part]] if is_at_hand else read_inputs(standardiser, values[rows[part]])
            )
            scores = pass_through(own, matrices, np.matmul) + start
            held_out[rows[part]] = as_answers(scores, targets.is_regression)

    data.monitor.stage("networks", len(folds))
    with one_blas_thread():
        by_fold = []
        for checks in map_threads(train_fold, range(len(folds)), data.n_jobs):
            by_fold.append(checks)
            data.monitor.advance()
        best = min(zip(*by_fold, strict=False), key=lambda checks: sum(c.loss for c in checks))
        first, second, last = map(np.array, zip(*(check.matrices for check in best), strict=True))
        last *= spreads
        list(map_threads(predict_fold, range(len(folds)), data.n_jobs))
        steepness = _steepness(inputs[rng.permutation(len(pool))[:_PROBES]], first, second, last)
    importances = as_shares(steepness[:-1]) @ standardiser.sources(values.shape[1])
    network = Network(standardiser, first, second, last, start, importances, targets.is_regression)
    return network, held_out


def _prepare(inputs: Singles, targets: Targets) -> tuple[Lessons, Floats, Floats]:
    """Return the lessons, and what to add to a network's outputs after multiplying them by what."""
    prior = targets.prior()
    if targets.is_regression:
        centred = targets.vectors() - prior
        spreads = np.sqrt(np.average(centred**2, axis=0, weights=targets.weights)) + 1e-12
        numbers, start, offsets = centred / spreads, prior, np.zeros_like(prior)
    else:
        numbers, spreads = np.empty((len(inputs), 0)), np.ones_like(prior)
        start = offsets = np.log(prior + 1e-9)
    singles = np.ascontiguousarray(numbers, np.float32), offsets.astype(np.float32)
    return Lessons(inputs, targets.labels, *singles), start, spreads


def _train(
    lessons: Lessons,
    row_weights: Floats,
    is_held_out: NDArray[np.bool_],
    plan: _Plan,
    rng: np.random.Generator,
    budget: Budget,
) -> list[_Check]:
    weights = Weights.zeros(lessons.inputs.shape[1], plan.width, len(lessons.start))
    weights.scales[:] = 1
    for matrix in (weights.first, weights.second):
        matrix[:] = rng.standard_normal(matrix.shape) / math.sqrt(len(matrix))
    weights.first[-1] = 0.5 * rng.standard_normal(plan.width)
    judges = rng.permutation(np.flatnonzero(is_held_out))[:_ROWS_IN_A_CHECK]
    trainee, checks = Trainee.of(weights, plan.batch_size), []
    ends = np.cumsum(row_weights * ~is_held_out)
    for rates in np.array_split(plan.rates, _CHECKS):
        if ends[-1] > 0:  # With nothing to learn from, the fold's rows get the prior.
            train(trainee, lessons, _draw(ends, (len(rates), plan.batch_size), rng), rates)
        matrices = (
            weights.first * weights.scales[:, None],
            weights.second.copy(),
            weights.last.copy(),
        )
        errors = _squared_errors(lessons, judges, matrices)
        checks.append(_Check(matrices, float((errors * row_weights[judges]).sum())))
        if budget.is_spent:
            break
    return checks


def _draw(ends: Floats, shape: tuple[int, int], rng: np.random.Generator) -> Indices:
    """Draw rows in proportion to their weights, given as running totals, at even steps."""
    n_drawn = math.prod(shape)
    places = (np.arange(n_drawn) + rng.random(n_drawn)) * (ends[-1] * (1 - 1e-12) / n_drawn)
    return rng.permutation(ends.searchsorted(places, "right")).reshape(shape).astype(np.int64)


def _squared_errors(lessons: Lessons, rows: Indices, matrices: tuple[Singles, ...]) -> Floats:
    """Also for classes: log loss would punish the overconfidence that the blend corrects."""
    is_regression = lessons.numbers.shape[1] > 0
    scores = pass_through(lessons.inputs[rows], matrices, np.matmul) + lessons.start
    errors = as_answers(scores.astype(np.float64), is_regression)
    if is_regression:
        errors -= lessons.numbers[rows]
    else:
        errors[np.arange(len(rows)), lessons.labels[rows]] -= 1
    return np.asarray((errors**2).sum(axis=1))


def _steepness(probes: Singles, first: Singles, second: Singles, last: Singles) -> Floats:
    """Return the squared slopes of the folds' mean score along each input, times its variance."""
    lower = np.maximum(probes @ first, 0)
    outputs = np.arange(len(probes)) % last.shape[2]
    slopes = last.swapaxes(1, 2)[:, outputs] * (lower @ second > 0)
    slopes = (slopes @ second.swapaxes(1, 2) * (lower > 0)) @ first.swapaxes(1, 2)
    return np.asarray((slopes.mean(axis=0) ** 2).sum(axis=0) * probes.var(axis=0), np.float64)
