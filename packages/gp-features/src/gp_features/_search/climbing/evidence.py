"""The fitness that the search climbs: what a formula explains, less what it takes to write down.

Both are in nats. A formula explains the log-likelihood that a small tree gains on its column alone,
so only the order of its values matters, and w/h**2 is as good as its logarithm.
"""

import math
from typing import NamedTuple

import numpy as np

from cascade_core.toolkit import Floats, Indices, Targets, kernel, subkernel
from gp_features._programs import nodes
from gp_features._programs.nodes import Programs

_MAX_DEPTH = 5
_SPLIT_COST = 5.0
# Tails this many times as long as the usual range mark a pole. It may save a split, as in
# 1/(x - 1), but it misleads readers and linear models.
_BOTH_TAILS, _ONE_TAIL = 5.0, 1e4
_POLE_COST = 8.0
# Values this close, in proportion, differ by rounding errors only.
_ROUNDING = 1e-12
# The share of the variance below which a numeric target counts as fully explained.
_LEAST_NOISE = 1e-3

# By node; the last is that of any constant.
_NODE_COSTS = np.full(nodes.FIRST_CONSTANT + 1, 2.0)
_NODE_COSTS[-1] = 2.5
_NODE_COSTS[[nodes.ADD, nodes.SUB, nodes.MUL, nodes.NEG]] = 1.0
_NODE_COSTS[[nodes.QUOTIENT, nodes.RATIO]] = 1.1
_NODE_COSTS[nodes.SQRT] = 2.2
_NODE_COSTS[[nodes.MIN, nodes.MAX, nodes.CUBE, nodes.EXP, nodes.LN, nodes.LOG]] = 3.0
_NODE_COSTS[[nodes.SIN, nodes.COS]] = 5.0


def description_length(programs: Programs, n_leaves: int) -> Floats:
    """Give each program's cost. A column costs more the more there are to choose from."""
    costs = np.zeros(len(programs))
    _add_costs(programs, _NODE_COSTS, math.log(n_leaves + 4), costs)
    return costs


@kernel
def _add_costs(programs: Programs, node_costs: Floats, column_cost: float, costs: Floats) -> None:
    for index in range(len(programs)):
        for node in programs[index, : nodes.subtree_end(programs[index], 0)]:
            is_column = node >= nodes.FIRST_TERMINAL
            costs[index] += column_cost if is_column else node_costs[min(node, len(node_costs) - 1)]


class Goal(NamedTuple):
    """What is to be explained on some rows."""

    outputs: Floats
    """Of shape (outputs, rows): numbers, or 1 and 0 for each class."""
    weights: Floats
    is_numeric: bool

    @classmethod
    def of(cls, targets: Targets) -> "Goal":
        """Centre numbers. Of two classes, one says all."""
        outputs = targets.vectors().T
        if targets.is_regression:
            outputs = outputs - outputs.mean(axis=1, keepdims=True)
        else:
            outputs = outputs[1:] if len(outputs) == 2 else outputs[outputs.any(axis=1)]
        return cls(outputs, targets.weights, targets.is_regression).take(
            np.arange(outputs.shape[1])
        )

    def strata(self) -> Indices:
        """Give each row a number that it shares with its class; one for all, if there are none."""
        numbers = np.arange(1, 1 + len(self.outputs))[:, None] * (not self.is_numeric)
        return np.asarray((self.outputs * numbers).sum(axis=0), np.int64)

    def take(self, rows: Indices) -> "Goal":
        """Keep some rows, with weights whose mean is 1."""
        weights = self.weights[rows] / self.weights[rows].max()
        return Goal(self.outputs.take(rows, axis=1), weights / weights.mean(), self.is_numeric)

    def mean(self, values: Floats) -> Floats:
        """Average over the rows, which are the last axis and stay as one of length 1."""
        return np.asarray((values * self.weights).mean(axis=-1, keepdims=True))

    def nats(self, predictions: Floats) -> float:
        """Give the gain in log-likelihood of (outputs, rows) predictions over the mean."""
        mean = self.mean(self.outputs)
        if self.is_numeric:
            variance = self.mean((self.outputs - mean) ** 2) + np.finfo(float).tiny
            left = np.minimum(self.mean((self.outputs - predictions) ** 2), variance) / variance
            gains = -np.log(np.maximum(left, _LEAST_NOISE)) / 2
        else:
            gains = self._log_likelihood(predictions) - self._log_likelihood(mean)
        return float(len(self.weights) * gains.sum())

    def _log_likelihood(self, chances: Floats) -> Floats:
        of_truth = np.where(self.outputs > 0, chances, 1 - chances)
        return self.mean(np.log(np.clip(of_truth, _LEAST_NOISE, 1)))


class Fit(NamedTuple):
    """The trees on some programs' columns."""

    nats: Floats
    predictions: Floats
    """Of shape (programs, outputs, rows)."""
    order: Indices
    """Each program's rows, by rising value."""


def fit_columns(values: Floats, goal: Goal) -> Fit:
    """Grow a tree on each of (programs, rows) `values`, for each output."""
    n_programs, n_rows = values.shape
    order = np.argsort(values).astype(np.int64, copy=False)
    fit = Fit(np.zeros(n_programs), np.empty((n_programs, *goal.outputs.shape)), order)
    _fit(values, goal, np.zeros((4, n_rows + 1)), np.empty((_MAX_DEPTH + 1, 2), np.int64), fit)
    return fit


@kernel
def _fit(values: Floats, goal: Goal, sums: Floats, stack: Indices, fit: Fit) -> None:
    for index in range(len(values)):
        order = fit.order[index]
        fit.nats[index] -= _POLE_COST * _has_pole(values[index], order)
        for output in range(len(goal.outputs)):
            _accumulate(values[index], order, goal.outputs[output], goal.weights, sums)
            predictions = fit.predictions[index, output]
            fit.nats[index] += _grow(sums, goal.is_numeric, order, stack, predictions)


@subkernel
def _grow(
    sums: Floats, is_numeric: bool, order: Indices, stack: Indices, predictions: Floats
) -> float:
    """Split the sorted rows while it pays; write the leaves' means, and give what is explained.

    `stack` holds the end and the depth of each run of rows that is yet to be split.
    """
    n_rows, start, top, n_splits, loss = len(order), 0, 0, 0, 0.0
    stack[0, 0], stack[0, 1] = n_rows, 0
    while top >= 0:
        stop, depth = stack[top, 0], stack[top, 1]
        whole = _loss(sums, start, stop, is_numeric)
        cut = _best_cut(sums, start, stop) if depth < _MAX_DEPTH and whole > 0 else start
        parts = _loss(sums, start, cut, is_numeric) + _loss(sums, cut, stop, is_numeric)
        if cut > start and _gain(whole, parts, stop - start, is_numeric) > _SPLIT_COST * (
            depth > 0
        ):
            stack[top, 1] = stack[top + 1, 1] = depth + 1
            stack[top + 1, 0] = cut
            top, n_splits = top + 1, n_splits + 1
            continue
        mean = (sums[1, stop] - sums[1, start]) / max(sums[0, stop] - sums[0, start], _ROUNDING)
        for place in range(start, stop):
            predictions[order[place]] = mean
        start, top, loss = stop, top - 1, loss + whole
    explained = _gain(_loss(sums, 0, n_rows, is_numeric), loss, n_rows, is_numeric)
    return explained - _SPLIT_COST * max(n_splits - 1, 0)


@subkernel
def _has_pole(column: Floats, order: Indices) -> bool:
    tail, last = len(order) // 10, len(order) - 1
    low, high = column[order[tail]], column[order[last - tail]]
    below, above = low - column[order[0]], column[order[last]] - high
    return bool(0 < high - low < max(min(below, above) / _BOTH_TAILS, (below + above) / _ONE_TAIL))


@subkernel
def _accumulate(
    column: Floats, order: Indices, targets: Floats, weights: Floats, sums: Floats
) -> None:
    """Write the running sums of weight, target and its square, and 1 where a cut may fall."""
    weight, total, squares, last = 0.0, 0.0, 0.0, column[order[0]]
    for place in range(len(order)):
        row = order[place]
        weight += weights[row]
        total += weights[row] * targets[row]
        squares += weights[row] * targets[row] ** 2
        sums[0, place + 1], sums[1, place + 1], sums[2, place + 1] = weight, total, squares
        sums[3, place] = column[row] - last > _ROUNDING * abs(last)
        last = column[row]


@subkernel
def _best_cut(sums: Floats, start: int, stop: int) -> int:
    """Give the cut that lowers the squared error most; `start` if none does."""
    weight = max(sums[0, stop] - sums[0, start], _ROUNDING)
    mean = (sums[1, stop] - sums[1, start]) / weight
    best, best_gain = start, 0.0
    for cut in range(start + 1, stop):
        left = sums[0, cut] - sums[0, start]
        excess = (sums[1, cut] - sums[1, start] - left * mean) * sums[3, cut]
        spread = left * (weight - left) + _ROUNDING
        if excess * excess > best_gain * spread:
            best, best_gain = cut, excess * excess / spread
    return best


@subkernel
def _loss(sums: Floats, start: int, stop: int, is_numeric: bool) -> float:
    """Give the squared error of a run of rows around its mean, or its entropy."""
    weight, total = sums[0, stop] - sums[0, start], sums[1, stop] - sums[1, start]
    if is_numeric and weight > 0:
        squares = sums[2, stop] - sums[2, start]
        return float(max(squares - total * total / weight - _ROUNDING * sums[2, stop], 0.0))
    if not 0 < total < weight:
        return 0.0
    share = total / weight
    return float(-total * math.log(share) - (weight - total) * math.log(1 - share))


@subkernel
def _gain(before: float, after: float, n_rows: int, is_numeric: bool) -> float:
    """Turn a fall in the loss into nats."""
    if is_numeric and before > 0:
        return -n_rows / 2 * math.log(max(after / before, _LEAST_NOISE))
    return before - after
