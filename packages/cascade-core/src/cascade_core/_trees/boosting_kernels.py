"""One round of gradient boosting, around the one grower.

A round gives the grower a regression problem: each row weighs as much as its hessian, and its sums
are its gradients. One tree serves all classes. With many, the splits are chosen on a few random
mixtures of the gradients, and only the leaves hold a value for every class.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.jit import kernel, subkernel
from cascade_core._trees.binning import Codes
from cascade_core._trees.nodes import DETAIL, Trees
from cascade_core._trees.randomness import random_fraction
from cascade_core._trees.sample import Sample
from cascade_core._trees.walking import Scratch, find_leaves


class Progress(NamedTuple):
    """One fold's rows, and what its trees so far say of them."""

    targets: Targets
    is_held_out: NDArray[np.bool_]
    answers: Floats
    """Of shape (rows, outputs): probabilities, or predicted numbers."""
    sums: Floats
    """Of shape (2, most leaves, outputs): scratch for each leaf's gradients and hessians."""


class Pace(NamedTuple):
    """How far a round steps, and how much it looks at."""

    learning_rate: float
    l2: float
    n_drawn: float
    """The number of rows that a tree's splits are chosen on, on average."""
    unit: float
    """The fixed-point value of 1."""


@kernel
def draw_gradients(
    progress: Progress, pace: Pace, mixtures: Floats, seed: np.uint64, sample: Sample
) -> None:
    """Fill the sample's `amounts` and `numbers`.

    Rows that are already well predicted are seldom drawn, and then weigh more to make up for it.
    Rows not drawn get no weight; at least one is drawn. `mixtures` is (mixtures, outputs).
    """
    if progress.answers.shape[1] == 2:
        _draw_gradients(progress, pace, mixtures, seed, sample, 2)
    else:
        _draw_gradients(progress, pace, mixtures, seed, sample, progress.answers.shape[1])


@subkernel
def _draw_gradients(
    progress: Progress, pace: Pace, mixtures: Floats, seed: np.uint64, sample: Sample, width: int
) -> None:
    urgency, weights = sample.numbers[0], progress.targets.weights
    total, most_urgent = 0.0, 0
    for row in range(len(weights)):
        square, hessian = _size(progress, row, width)
        weight = weights[row] * (1 - progress.is_held_out[row])
        urgency[row] = weight * math.sqrt(square + 0.25 * hessian**2)
        total += urgency[row]
        most_urgent = row if urgency[row] > urgency[most_urgent] else most_urgent
    per_urgency = pace.n_drawn / total
    for row in range(len(weights)):
        chance = 1.0 if row == most_urgent else min(1.0, urgency[row] * per_urgency)
        sample.amounts[0, row] = 0
        if random_fraction(seed, row) < chance:
            scale = pace.unit * weights[row] / chance
            sample.amounts[0, row] = 1 + int(scale * _size(progress, row, width)[1])
            for mixture in range(len(mixtures)):
                mixed = 0.0
                for output in range(width):
                    mixed += mixtures[mixture, output] * _slopes(progress, row, output)[0]
                sample.amounts[1 + mixture, row] = int(scale * mixed)
                sample.numbers[mixture, row] = mixed


@subkernel
def _slopes(progress: Progress, row: int, output: int) -> tuple[float, float]:
    """Return the negative gradient and the hessian of the squared error or of the log loss."""
    answer = progress.answers[row, output]
    if len(progress.targets.numbers) > 0:
        return progress.targets.numbers[output, row] - answer, 1.0
    return (progress.targets.labels[row] == output) - answer, answer * (1 - answer) + 1e-9


@subkernel
def _size(progress: Progress, row: int, width: int) -> tuple[float, float]:
    square, hessian = 0.0, 0.0
    for output in range(width):
        gradient, curvature = _slopes(progress, row, output)
        square, hessian = square + gradient**2, hessian + curvature
    return square, hessian


@kernel
def take_step(progress: Progress, pace: Pace, tree: Trees, codes: Codes, scratch: Scratch) -> float:
    """Set the tree's leaves by a Newton step on all training rows, and add it to the answers.

    Return the held-out rows' total loss. `scratch.chosen` must list all the rows.
    """
    nodes = tree.nodes[: tree.node_starts[1]]
    find_leaves(nodes, codes, scratch.chosen, scratch)
    for row in range(len(scratch.reached)):
        scratch.reached[row] = nodes[scratch.reached[row], DETAIL]
    leaves = tree.leaves[: tree.leaf_starts[1]]
    if progress.answers.shape[1] == 2:
        _fit_leaves(progress, pace, leaves, scratch.reached, 2)
        return _add_step(progress, scratch.reached, 2)
    _fit_leaves(progress, pace, leaves, scratch.reached, progress.answers.shape[1])
    return _add_step(progress, scratch.reached, progress.answers.shape[1])


@subkernel
def _fit_leaves(
    progress: Progress,
    pace: Pace,
    leaves: NDArray[np.float32],
    leaf_of_row: NDArray[np.uint32],
    width: int,
) -> None:
    """Fill `leaves`, and leave in `sums[0]` what each adds to a number or multiplies odds by."""
    gradients, hessians = progress.sums[0], progress.sums[1]
    for leaf in range(len(leaves)):
        for output in range(width):
            gradients[leaf, output] = hessians[leaf, output] = 0.0
    for row in range(len(leaf_of_row)):
        weight = progress.targets.weights[row] * (1 - progress.is_held_out[row])
        for output in range(width):
            gradient, hessian = _slopes(progress, row, output)
            gradients[leaf_of_row[row], output] += weight * gradient
            hessians[leaf_of_row[row], output] += weight * hessian
    is_regression = len(progress.targets.numbers) > 0
    # All classes step at once, which would overshoot without Friedman's factor.
    rate = pace.learning_rate * (1.0 if is_regression else (width - 1) / width)
    for leaf in range(len(leaves)):
        for output in range(width):
            step = rate * gradients[leaf, output] / (hessians[leaf, output] + pace.l2)
            leaves[leaf, output] = step if is_regression else min(1.0, max(-1.0, step))
            step = np.float64(leaves[leaf, output])
            gradients[leaf, output] = step if is_regression else math.exp(step)


@subkernel
def _add_step(progress: Progress, leaf_of_row: NDArray[np.uint32], width: int) -> float:
    answers, steps, targets, loss = progress.answers, progress.sums[0], progress.targets, 0.0
    for row in range(len(leaf_of_row)):
        if len(targets.numbers) > 0:
            for output in range(width):
                answers[row, output] += steps[leaf_of_row[row], output]
            loss += (
                progress.is_held_out[row] * targets.weights[row] * _size(progress, row, width)[0]
            )
            continue
        total = 0.0
        for output in range(width):
            answers[row, output] *= steps[leaf_of_row[row], output]
            total += answers[row, output]
        for output in range(width):
            answers[row, output] *= 1 / total
        if progress.is_held_out[row]:
            loss -= targets.weights[row] * math.log(answers[row, targets.labels[row]] + 1e-12)
    return loss
