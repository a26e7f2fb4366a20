"""Fitted ridge scores: smooth views of the target, which trees cannot draw a column at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cascade_core._learners.standardising import Standardiser
from cascade_core._runtime.arrays import Floats, Matrix, as_shares
from cascade_core._runtime.checks import require, require_array
from cascade_core._runtime.linear_algebra import multiply

MAX_LANDMARKS = 5000
_CELLS_AT_ONCE = 1 << 16
_PROBES = 300


@dataclass(frozen=True, eq=False)
class RidgeScores:
    """For each class, a linear score, and one from Gaussian bumps around landmarks."""

    standardiser: Standardiser
    landmarks: Floats
    sharpness: float
    coefficients: Floats
    """From the basis (standardised terms, 1, bumps) to the linear and then the kernel scores."""
    n_columns: int
    stretch: Floats
    """What each standardised term is multiplied by, so that the telling ones count for more."""

    def transform(self, values: Matrix) -> NDArray[np.float32]:
        """Return the scores of new rows."""
        width, (linear, kernel) = self.standardiser.width, np.hsplit(self.coefficients, 2)
        scores = np.empty((values.shape[0], 2, linear.shape[1]), np.float32)
        for part in self.parts(len(scores)):
            points = self.points(values[part])
            scores[part, 0] = multiply(points, linear[:width]) + linear[width]
            scores[part, 1] = multiply(self.bumps(points), kernel[width + 1 :]) + kernel[width]
        return scores.reshape(len(scores), -1)

    def parts(self, n_rows: int, n_cells: int = _CELLS_AT_ONCE) -> list[slice]:
        """Cut rows into runs whose basis has about so many cells."""
        step = max(8, n_cells // (len(self.standardiser.columns) + len(self.coefficients)))
        return [slice(first, first + step) for first in range(0, n_rows, step)]

    def points(self, values: Matrix) -> Floats:
        """Return rows in the space of the landmarks."""
        return self.standardiser.transform(values) * self.stretch

    def bumps(self, points: Floats, product: Callable[..., Floats] = multiply) -> Floats:
        """Return the kernel between points and the landmarks. Training may use BLAS's `product`."""
        lengths = (points**2).sum(axis=1, keepdims=True)
        exponents = product(np.hstack([points, lengths, np.ones_like(lengths)]), self._exponents)
        return np.asarray(np.exp(np.clip(exponents, -100, 0, out=exponents), out=exponents))

    @cached_property
    def _exponents(self) -> Floats:
        """From (point, its squared length, 1) to minus the sharpness times squared distances."""
        lengths = (self.landmarks**2).sum(axis=1)
        rows = np.vstack([2 * self.landmarks.T, -np.ones_like(lengths), -lengths])
        return np.ascontiguousarray(self.sharpness * rows)

    def squared_slopes(self, outputs: Iterable[int], n_probes: int = _PROBES) -> Floats:
        """Return, for those outputs' linear and then kernel scores, the steepness by term."""
        width, probes = self.standardiser.width, self.landmarks[:n_probes]
        linear, kernel = (part[:, list(outputs)] for part in np.hsplit(self.coefficients, 2))
        bumps, squares = self.bumps(probes, np.matmul), list(linear[:width].T ** 2)
        for heights in kernel[width + 1 :].T:
            pulls = bumps * heights
            slopes = pulls @ self.landmarks - pulls.sum(axis=1, keepdims=True) * probes
            squares.append((slopes**2).sum(axis=0))
        return np.reshape(squares, (-1, width)) * self.stretch**2 + np.finfo(float).tiny

    def sources(self) -> Floats:
        """Return each column's share in each score, by the score's squared slope along it."""
        shares = as_shares(self.squared_slopes(range(self.coefficients.shape[1] // 2)))
        return np.asarray(shares @ self.standardiser.sources(self.n_columns))

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless the arrays agree with each other and with the table."""
        require(self.n_columns == n_columns, "the ridge scores were fitted on other columns")
        self.standardiser.check(n_columns)
        width = self.standardiser.width
        require_array("the terms' stretch", self.stretch, np.float64, width)
        require_array("the landmarks", self.landmarks, np.float64, None, width)
        n_basis = width + 1 + len(self.landmarks)
        require_array("the ridge coefficients", self.coefficients, np.float64, n_basis, None)
        is_valid = width > 0 and 0 < self.sharpness < np.inf and self.coefficients.shape[1] % 2 == 0
        require(is_valid and len(self.landmarks) <= MAX_LANDMARKS, "the ridge scores are not valid")
