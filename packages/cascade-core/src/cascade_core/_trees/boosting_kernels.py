"""The rounds of gradient boosting, around the one grower.

A round gives the grower a regression problem: each row weighs as much as its hessian, and its sums
are its gradients. One tree serves all classes. With many, the splits are chosen on a few random
mixtures of the gradients, and only the leaves hold a value for every class.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._runtime.jit import kernel, subkernel
from cascade_core._trees.bagging import Bags
from cascade_core._trees.binning import Codes
from cascade_core._trees.growing import grow_trees
from cascade_core._trees.nodes import CHILD, DETAIL, Trees
from cascade_core._trees.randomness import random_fraction
from cascade_core._trees.sample import Sample
from cascade_core._trees.walking import Scratch, find_leaves
from cascade_core._trees.workspace import Rules, Workspace

_LONGEST_STEP = 1.5


class Progress(NamedTuple):
    """One fold's rows, and what its trees so far say of them.

    Arrays are (outputs, rows), so that the loops over the rows are vectorised.
    """

    truth: NDArray[np.float32]
    """Numbers, or 1 for each row's class."""
    answers: NDArray[np.float32]
    weights: NDArray[np.float32]
    """0 for the rows of the fold."""
    held_out: Indices
    held_out_weights: Floats
    losses: Floats
    """The held-out rows' total loss after each round."""
    is_regression: bool
    work: NDArray[np.float32]
    """Scratch, of shape (2, rows)."""
    sums: Floats
    """Scratch, of shape (most leaves, 2)."""


class Pace(NamedTuple):
    """How far a round steps, and how much it looks at."""

    learning_rate: float
    l2: float
    n_drawn: float
    """The number of rows that a tree's splits are chosen on, on average."""
    unit: float
    """The fixed-point value of 1."""
    patience: int
    tol: float
    least_loss: float
    """A gain is measured against at least this share of the first loss."""


class Stretch(NamedTuple):
    """Some rounds: their random draws, and room for what they make."""

    bags: Bags
    mixtures: Floats
    """Of shape (rounds, mixtures, outputs)."""
    trees: Trees
    gains: Floats


@kernel
def run_rounds(
    progress: Progress,
    pace: Pace,
    n_done: int,
    stretch: Stretch,
    sample: Sample,
    rules: Rules,
    work: Workspace,
    grown: Trees,
    scratch: Scratch,
) -> int:
    """Go on after `n_done` rounds, until the loss levels off. Return how many were added."""
    trees, seeds, folds = stretch.trees, stretch.bags.seeds, stretch.bags.folds
    for turn in range(len(seeds)):
        if _has_levelled(progress.losses[: n_done + turn], pace):
            return turn
        _draw_gradients(progress, pace, stretch.mixtures[turn], seeds[turn], sample, work.rows)
        bag = Bags(seeds[turn : turn + 1], folds[turn : turn + 1])
        grow_trees(sample, bag, rules, work, grown, stretch.gains[turn:], None)
        trees.node_starts[turn + 1] = trees.node_starts[turn] + grown.node_starts[1]
        trees.leaf_starts[turn + 1] = trees.leaf_starts[turn] + grown.leaf_starts[1]
        nodes = trees.nodes[trees.node_starts[turn] : trees.node_starts[turn + 1]]
        for node in range(len(nodes)):
            nodes[node, CHILD], nodes[node, DETAIL] = (
                grown.nodes[node, CHILD],
                grown.nodes[node, DETAIL],
            )
        leaves = trees.leaves[trees.leaf_starts[turn] : trees.leaf_starts[turn + 1]]
        _take_step(progress, pace, nodes, leaves, sample.codes, scratch)
        progress.losses[n_done + turn] = _held_out_loss(progress)
    return len(seeds)


@subkernel
def _has_levelled(losses: Floats, pace: Pace) -> bool:
    patience = pace.patience + len(losses) // 10
    if len(losses) <= patience:
        return False
    before = best = losses[0]
    for turn in range(len(losses)):
        best = min(best, losses[turn])
        before = best if turn < len(losses) - patience else before
    # On classes that can be told apart, the loss falls by a steady share for ever.
    yardstick = max(best + losses[0] / 20, pace.least_loss * losses[0])
    return bool(before - best <= pace.tol * patience * yardstick)


@subkernel
def _held_out_loss(progress: Progress) -> float:
    loss = 0.0
    for i in range(len(progress.held_out)):
        row, squares, of_truth = progress.held_out[i], 0.0, 0.0
        for output in range(len(progress.truth)):
            truth, answer = progress.truth[output, row], progress.answers[output, row]
            squares, of_truth = squares + (truth - answer) ** 2, of_truth + truth * answer
        own = squares if progress.is_regression else -math.log(of_truth)
        loss += progress.held_out_weights[i] * own
    return loss


@subkernel
def _draw_gradients(
    progress: Progress,
    pace: Pace,
    mixtures: Floats,
    seed: np.uint64,
    sample: Sample,
    drawn: NDArray[np.uint32],
) -> None:
    """Fill the sample's `amounts` and `numbers`. `mixtures` is (mixtures, outputs).

    Rows that are already well predicted are seldom drawn, and then weigh more to make up for it.
    Rows not drawn get no weight; at least one is drawn. `drawn` is scratch, for one row more.
    """
    urgency, hessians = progress.work[0], progress.work[1]
    _measure_urgency(progress)
    total, last = 0.0, 0
    for row in range(len(urgency)):
        total += urgency[row]
        last = row if urgency[row] > 0 else last
        sample.amounts[0, row] = 0
    per_urgency, n_drawn = pace.n_drawn / total, 0
    for row in range(len(urgency)):
        drawn[np.uint64(n_drawn)] = row
        n_drawn += random_fraction(seed, row) < urgency[row] * per_urgency
    if n_drawn == 0:
        drawn[0], n_drawn, per_urgency = last, 1, np.inf
    for i in range(n_drawn):
        row = drawn[i]
        scale = pace.unit * progress.weights[row] / min(1.0, urgency[row] * per_urgency)
        sample.amounts[0, row] = 1 + int(scale * hessians[row])
        for mixture in range(len(mixtures)):
            mixed = 0.0
            for output in range(mixtures.shape[1]):
                gradient = progress.truth[output, row] - progress.answers[output, row]
                mixed += mixtures[mixture, output] * gradient
            sample.amounts[1 + mixture, row] = int(scale * mixed)
            sample.numbers[mixture, row] = mixed


@subkernel
def _measure_urgency(progress: Progress) -> None:
    """Put how much each row has to teach into `work[0]`, and its total hessian into `work[1]`."""
    squares, hessians = progress.work[0], progress.work[1]
    for row in range(len(squares)):
        squares[row] = hessians[row] = 0
    for output in range(len(progress.truth)):
        truth, answers = progress.truth[output], progress.answers[output]
        for row in range(len(squares)):
            squares[row] += (truth[row] - answers[row]) ** 2
            hessians[row] += _hessian(answers[row], progress.is_regression)
    for row in range(len(squares)):
        half = hessians[row] * np.float32(0.5)
        squares[row] = progress.weights[row] * np.sqrt(squares[row] + half * half)


@subkernel
def _hessian(answer: np.float32, is_regression: bool) -> np.float32:
    """Of the squared error or of the log loss. The negative gradient is truth minus answer."""
    one = np.float32(1)
    return one if is_regression else answer * (one - answer) + np.float32(1e-7)


@subkernel
def _take_step(
    progress: Progress,
    pace: Pace,
    nodes: NDArray[np.int32],
    leaves: NDArray[np.float32],
    codes: Codes,
    scratch: Scratch,
) -> None:
    """Set the tree's leaves by a Newton step on all training rows, and add it to the answers.

    `scratch.chosen` must list all the rows.
    """
    find_leaves(nodes, codes, scratch.chosen, scratch)
    leaf_of_row = scratch.reached
    for row in range(len(leaf_of_row)):
        leaf_of_row[row] = nodes[leaf_of_row[row], DETAIL]
    n_outputs = len(progress.truth)
    if progress.is_regression:
        for output in range(n_outputs):
            _fit_leaves(progress, output, pace.learning_rate, pace.l2, leaves, leaf_of_row)
            answers = progress.answers[output]
            for row in range(len(answers)):
                answers[row] += leaves[leaf_of_row[row], output]
        return
    # Of two classes, one's odds are enough. More would overshoot without Friedman's factor.
    first = 1 if n_outputs == 2 else 0
    rate = pace.learning_rate * (1.0 if first else (n_outputs - 1) / n_outputs)
    for leaf in range(len(leaves)):
        leaves[leaf, 0] = 0
    for output in range(first, n_outputs):
        _fit_leaves(progress, output, rate, pace.l2, leaves, leaf_of_row)
        factors, answers = progress.work[0], progress.answers[output]
        for leaf in range(len(leaves)):
            leaves[leaf, output] = min(_LONGEST_STEP, max(-_LONGEST_STEP, leaves[leaf, output]))
            factors[leaf] = math.exp(leaves[leaf, output])
        for row in range(len(answers)):
            answers[row] *= factors[leaf_of_row[row]]
    _normalise(progress.answers, progress.work[0])


@subkernel
def _fit_leaves(
    progress: Progress,
    output: int,
    rate: float,
    l2: float,
    leaves: NDArray[np.float32],
    leaf_of_row: NDArray[np.uint32],
) -> None:
    sums, truth, answers = progress.sums, progress.truth[output], progress.answers[output]
    for leaf in range(len(leaves)):
        sums[leaf, 0] = sums[leaf, 1] = 0.0
    for row in range(len(leaf_of_row)):
        weight, own = progress.weights[row], leaf_of_row[row]
        sums[own, 0] += weight * (truth[row] - answers[row])
        sums[own, 1] += weight * _hessian(answers[row], progress.is_regression)
    for leaf in range(len(leaves)):
        leaves[leaf, output] = rate * sums[leaf, 0] / (sums[leaf, 1] + l2)


@subkernel
def _normalise(odds: NDArray[np.float32], totals: NDArray[np.float32]) -> None:
    for row in range(len(totals)):
        totals[row] = 0
    for own in odds:
        for row in range(len(totals)):
            totals[row] += own[row]
    for own in odds:
        for row in range(len(totals)):
            own[row] = own[row] / totals[row] + np.float32(1e-15)  # Far smaller floats are slow.
