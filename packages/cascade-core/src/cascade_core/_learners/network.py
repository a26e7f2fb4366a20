"""Fitted neural networks: two hidden layers of rectifiers on the standardised columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core._learners.standardising import Standardiser
from cascade_core._runtime.arrays import Floats, Matrix, softmax
from cascade_core._runtime.checks import require, require_array
from cascade_core._runtime.linear_algebra import multiply

_CELLS_AT_ONCE = 1 << 16
_WIDEST = 1024


@dataclass(frozen=True, eq=False)
class Network:
    """One network for each fold. New rows get the mean of their scores."""

    standardiser: Standardiser
    first: NDArray[np.float32]
    """Of shape (folds, terms + 1, width). The last input is 1, and gives the only biases."""
    second: NDArray[np.float32]
    last: NDArray[np.float32]
    start: Floats
    """Added to the scores, which are log-probabilities or numbers."""
    importances: Floats
    is_regression: bool

    def predict(self, values: Matrix) -> Floats:
        """Return each row's probabilities or numbers."""
        scores = np.zeros((values.shape[0], len(self.start)))
        folds = [each.astype(np.float64) for each in (self.first, self.second, self.last)]
        for part in runs(len(scores), self.standardiser):
            inputs = read_inputs(self.standardiser, values[part])
            for matrices in zip(*folds, strict=True):
                scores[part] += pass_through(inputs, matrices, multiply)
        return as_answers(scores / len(self.first) + self.start, self.is_regression)

    def check(self, n_read: int, n_columns: int, n_outputs: int) -> None:
        """Raise ValueError unless it reads `n_read` of a layer's `n_columns`."""
        self.standardiser.check(n_read)
        n_inputs = self.standardiser.width + 1
        require_array("a network's first layer", self.first, np.float32, None, n_inputs, None)
        n_folds, _, width = self.first.shape
        require(n_folds > 0 and 0 < width <= _WIDEST, "a network's size is not valid")
        require_array("a network's second layer", self.second, np.float32, n_folds, width, width)
        require_array("a network's last layer", self.last, np.float32, n_folds, width, n_outputs)
        require_array("a network's start", self.start, np.float64, n_outputs)
        require_array("a network's importances", self.importances, np.float64, n_columns)


def runs(n_rows: int, standardiser: Standardiser) -> list[slice]:
    """Cut rows into runs that stay in the processor's cache."""
    step = max(16, _CELLS_AT_ONCE // max(128, len(standardiser.columns)))
    return [slice(first, first + step) for first in range(0, n_rows, step)]


def read_inputs(standardiser: Standardiser, values: Matrix) -> Floats:
    """Return some rows' standardised terms, and 1."""
    return np.hstack([standardiser.transform(values), np.ones((values.shape[0], 1))])


def pass_through(
    inputs: NDArray[Any], matrices: Sequence[NDArray[Any]], product: Callable[..., Any]
) -> NDArray[Any]:
    """Return one network's scores. Training may use BLAS's `product`."""
    for matrix in matrices[:-1]:
        inputs = product(inputs, matrix)
        np.maximum(inputs, 0, out=inputs)
    return np.asarray(product(inputs, matrices[-1]))


def as_answers(scores: Floats, is_regression: bool) -> Floats:
    """Return the numbers or probabilities that scores stand for."""
    return scores if is_regression else softmax(scores)
