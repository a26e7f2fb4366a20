"""The steps of training one small neural network by Adam. Matrix products go to BLAS."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._runtime.jit import blas_kernel, subkernel

Singles = NDArray[np.float32]

_SCALES_RATE = 4.0
"""The inputs' scales learn this much faster, so that useless columns soon fall silent."""
_DECAY, _SCALES_DECAY = 0.4, 0.04
_NEGLIGIBLE = np.float32(1e-12)


class Weights(NamedTuple):
    """A network's parameters, or anything of their shape, as views of one flat array."""

    flat: Singles
    scales: Singles
    first: Singles
    second: Singles
    last: Singles

    @classmethod
    def zeros(cls, n_inputs: int, width: int, n_outputs: int) -> "Weights":
        """Make room."""
        ends = np.cumsum([n_inputs, n_inputs * width, width * width, width * n_outputs])
        flat = np.zeros(ends[-1], np.float32)
        scales, first, second, last = np.split(flat, ends[:-1])
        matrices = first.reshape(-1, width), second.reshape(-1, width), last.reshape(width, -1)
        return cls(flat, scales, *matrices)


class Lessons(NamedTuple):
    """The training rows."""

    inputs: Singles
    labels: NDArray[np.int32]
    numbers: Singles
    """Standardised, of shape (rows, outputs); without columns in classification."""
    start: Singles
    """Added to the outputs: the logarithms of the classes' shares, or zeros."""


class Trainee(NamedTuple):
    """One network in training, and its scratch arrays."""

    weights: Weights
    slopes: Weights
    momentum: Singles
    variance: Singles
    scaled_first: Singles
    batch: Singles
    hidden: Singles
    """Of shape (4, batch, width): both layers' values, then their errors."""
    outputs: Singles

    @classmethod
    def of(cls, weights: Weights, n_rows: int) -> "Trainee":
        """Get ready for batches of so many rows."""
        (n_inputs, width), n_outputs = weights.first.shape, weights.last.shape[1]
        return cls(
            weights=weights,
            slopes=Weights.zeros(n_inputs, width, n_outputs),
            momentum=np.zeros_like(weights.flat),
            variance=np.zeros_like(weights.flat),
            scaled_first=np.empty_like(weights.first),
            batch=np.empty((n_rows, n_inputs), np.float32),
            hidden=np.empty((4, n_rows, width), np.float32),
            outputs=np.empty((n_rows, n_outputs), np.float32),
        )


@blas_kernel
def train(trainee: Trainee, lessons: Lessons, batches: Indices, rates: Floats) -> None:
    """Take a step for each of `batches` (steps, rows), at its learning rate."""
    weights, slopes, batch, outputs = (
        trainee.weights,
        trainee.slopes,
        trainee.batch,
        trainee.outputs,
    )
    lower, upper = trainee.hidden[0], trainee.hidden[1]
    lower_errors, upper_errors = trainee.hidden[2], trainee.hidden[3]
    for step in range(len(batches)):
        _load(batches[step], lessons, trainee)
        np.dot(batch, trainee.scaled_first, lower)
        _rectify(lower)
        np.dot(lower, weights.second, upper)
        _rectify(upper)
        np.dot(upper, weights.last, outputs)
        for i in range(len(outputs)):
            _turn_into_errors(outputs[i], batches[step, i], lessons)
        np.dot(upper.T, outputs, slopes.last)
        np.dot(outputs, weights.last.T, upper_errors)
        _keep_where_positive(upper_errors, upper)
        np.dot(lower.T, upper_errors, slopes.second)
        np.dot(upper_errors, weights.second.T, lower_errors)
        _keep_where_positive(lower_errors, lower)
        np.dot(batch.T, lower_errors, slopes.first)
        _pass_through_scales(weights, slopes)
        _adapt(trainee, slice(0, len(weights.scales)), _SCALES_RATE * rates[step], _SCALES_DECAY)
        _adapt(trainee, slice(len(weights.scales), len(weights.flat)), rates[step], _DECAY)


@subkernel
def _load(rows: Indices, lessons: Lessons, trainee: Trainee) -> None:
    for i in range(len(rows)):
        inputs, own = lessons.inputs[rows[i]], trainee.batch[i]
        for term in range(len(own)):
            own[term] = inputs[term]
    for term, scale in enumerate(trainee.weights.scales):
        first, scaled = trainee.weights.first[term], trainee.scaled_first[term]
        for unit in range(len(first)):
            scaled[unit] = first[unit] * scale


@subkernel
def _turn_into_errors(outputs: Singles, row: int, lessons: Lessons) -> None:
    """Replace one row's outputs by the slope of its squared error or log loss."""
    if lessons.numbers.shape[1] > 0:
        for output in range(len(outputs)):
            outputs[output] -= lessons.numbers[row, output]
        return
    top, total = np.float32(-np.inf), np.float32(0)
    for output in range(len(outputs)):
        outputs[output] += lessons.start[output]
        top = max(top, outputs[output])
    for output in range(len(outputs)):
        # Far smaller floats would make the products that follow slow.
        outputs[output] = math.exp(max(outputs[output] - top, np.float32(-20)))
        total += outputs[output]
    for output in range(len(outputs)):
        outputs[output] /= total
    outputs[lessons.labels[row]] -= 1


@subkernel
def _pass_through_scales(weights: Weights, slopes: Weights) -> None:
    """Turn the slopes of the scaled first layer into those of its two factors."""
    for term, scale in enumerate(weights.scales):
        first, own, total = weights.first[term], slopes.first[term], np.float32(0)
        for unit in range(len(own)):
            total += own[unit] * first[unit]
        for unit in range(len(own)):
            own[unit] *= scale
        slopes.scales[term] = total


@subkernel
def _keep_where_positive(values: Singles, gates: Singles) -> None:
    for row in range(len(values)):
        own, gate = values[row], gates[row]
        for unit in range(len(own)):
            own[unit] *= np.float32(gate[unit] > 0)


@subkernel
def _rectify(values: Singles) -> None:
    for row in range(len(values)):
        own = values[row]
        for unit in range(len(own)):
            own[unit] = max(own[unit], np.float32(0))


@subkernel
def _adapt(trainee: Trainee, part: slice, rate: float, decay: float) -> None:
    """Move some parameters by Adam, and shrink them. `_NEGLIGIBLE` keeps subnormal floats away."""
    values, slopes = trainee.weights.flat[part], trainee.slopes.flat[part]
    momentum, variance = trainee.momentum[part], trainee.variance[part]
    size, kept = np.float32(rate), np.float32(1 - rate * decay)
    for i in range(len(values)):
        slope = slopes[i] + _NEGLIGIBLE
        mean = momentum[i] + np.float32(0.1) * (slope - momentum[i])
        square = variance[i] + np.float32(0.05) * (slope * slope - variance[i])
        momentum[i], variance[i] = mean, square
        values[i] = kept * values[i] - size * mean / (np.sqrt(square) + np.float32(1e-4))
