"""The cheap fitness, which sifts thousands of programs on a few rows without sorting them.

A few rows serve as pivots. A program scores what the best interval between two pivots' values
explains of the target, so a class may lie at one end of a formula's range or in its middle.
"""

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, kernel, subkernel
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import Programs

_N_PIVOTS = 31
# A row's count and its target in eight bits share an integer, so that one sum adds up both.
_COUNT_SHIFT = 20
_LEVELS = 255
# The largest of integers is found with vector instructions, that of floats is not.
_FIXED_POINT = 256.0


class Sieve:
    """Scores programs on at most 2,000 rows, of which the first are the pivots."""

    def __init__(self, evaluate: Evaluator, outputs: Floats) -> None:
        self._evaluate = evaluate
        outputs = outputs[np.ptp(outputs, axis=1) > 0]
        low, span = outputs.min(axis=1, keepdims=True), np.ptp(outputs, axis=1, keepdims=True)
        levels = np.rint((outputs - low) / span * _LEVELS)
        self._tallies = np.ascontiguousarray(levels, np.int32) + np.int32(1 << _COUNT_SHIFT)
        self._moments = np.column_stack([levels.mean(axis=1), levels.var(axis=1)])

    def __call__(self, programs: Programs) -> Floats:
        """Give each program's chi-squared statistic, summed over the outputs."""
        scores = []
        column = np.empty(self._tallies.shape[1], np.float32)
        below = np.zeros((2, 1 + _N_PIVOTS), np.float32)
        for values in self._evaluate.in_batches(programs):
            scores.append(np.zeros(len(values)))
            _sift(values, self._tallies, self._moments, column, below, scores[-1])
        return np.concatenate(scores)


def take_turns(scores: Floats, families: Indices) -> Indices:
    """Rank programs by score, but so that each family's best come early whatever their scores.

    The children of the fittest parent would otherwise crowd all others out.
    """
    ranked = np.argsort(-scores, kind="stable")
    own = families[ranked]
    by_family = np.argsort(own, kind="stable")
    in_family = np.empty(len(own))
    in_family[by_family] = np.arange(len(own)) - np.searchsorted(own[by_family], own[by_family])
    turns = np.minimum(np.arange(len(own)), in_family * (own.max(initial=0) + 1))
    return ranked[np.argsort(turns, kind="stable")]


@kernel
def _sift(
    values: Floats,
    tallies: NDArray[np.int32],
    moments: Floats,
    column: NDArray[np.float32],
    below: NDArray[np.float32],
    scores: Floats,
) -> None:
    """Add to `scores`. `below` takes each pivot's count of rows and their standardised sum."""
    n_rows = len(column)
    for index in range(len(values)):
        for row in range(n_rows):
            column[row] = values[index, row]
        for output in range(len(tallies)):
            mean, unit = moments[output, 0], 1 / np.sqrt(moments[output, 1])
            own = tallies[output]
            for pivot in range(min(_N_PIVOTS, n_rows)):
                threshold, total = column[pivot], np.int32(0)
                for row in range(n_rows):
                    total = np.int32(total + own[row] * (column[row] <= threshold))
                count = total >> _COUNT_SHIFT
                below[0, pivot] = count
                below[1, pivot] = (total - (count << _COUNT_SHIFT) - count * mean) * unit
            scores[index] += _best_interval(below[0], below[1], np.float32(n_rows))


@subkernel
def _best_interval(
    counts: NDArray[np.float32], sums: NDArray[np.float32], n_rows: np.float32
) -> float:
    """Try all pairs of pivots. The last entry stays 0, and so stands for the lower end."""
    best, scale = np.int32(0), np.float32(_FIXED_POINT) * n_rows
    for first in range(_N_PIVOTS):
        for second in range(len(counts)):
            inside, excess = abs(counts[first] - counts[second]), sums[first] - sums[second]
            spread = inside * (n_rows - inside) + n_rows
            best = max(best, np.int32(scale * excess * excess / spread))
    return float(best) / _FIXED_POINT
