"""Ridge regression out of fold, in closed form."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.ridge_scores import RidgeScores
from cascade_core._runtime.arrays import Floats, Indices, Matrix
from cascade_core._runtime.parallel import map_threads

_CELLS_AT_ONCE = 1 << 21


class Equations(NamedTuple):
    """The normal equations, summed by fold, so that each fold's model is a subtraction away."""

    grams: Floats
    moments: Floats
    squares: float
    """The targets' own weighted sum of squares."""

    @classmethod
    def of(
        cls, scores: RidgeScores, data: LayerData, folds: Sequence[Indices], n_jobs: int | None
    ) -> "Equations":
        """Sum over the rows of the folds, on the basis that `scores` has."""
        n_basis = len(scores.coefficients)
        grams = np.zeros((len(folds), n_basis, n_basis))
        moments = np.zeros((len(folds), n_basis, data.targets.n_outputs))

        def add_fold(fold: int) -> float:
            squares = 0.0
            for rows, basis in read_basis(scores, data.table.values, folds[fold]):
                roots = np.sqrt(data.targets.weights[rows])[:, None]
                basis *= roots
                truth = roots * data.targets.take(rows).vectors()
                grams[fold] += basis.T @ basis
                moments[fold] += basis.T @ truth
                squares += (truth**2).sum()
            return squares

        return cls(grams, moments, sum(map_threads(add_fold, range(len(folds)), n_jobs)))

    def solve(self, part: slice, penalty: Floats, n_jobs: int | None = 1) -> tuple[Floats, float]:
        """Fit on part of the basis. Return each fold's coefficients, and the held-out error."""
        grams, moments = self.grams[:, part, part], self.moments[:, part]
        whole, total = grams.sum(axis=0) + penalty, moments.sum(axis=0)
        # Landmarks may coincide, and rounding must not make the matrix indefinite.
        whole[np.diag_indices(len(whole))] += 1e-6 + 1e-13 * whole.trace()

        def leave_out(fold: int) -> Floats:
            factor = cho_factor((whole - grams[fold]).T, overwrite_a=True, check_finite=False)
            return np.asarray(cho_solve(factor, total - moments[fold], check_finite=False))

        by_fold = np.array(list(map_threads(leave_out, range(len(grams)), n_jobs)))
        return by_fold, float(self.squares + (by_fold * (grams @ by_fold - 2 * moments)).sum())


def read_basis(
    scores: RidgeScores, values: Matrix, rows: Indices
) -> Iterator[tuple[Indices, Floats]]:
    """Yield some of `rows` at a time, with their basis: standardised terms, 1, and bumps."""
    for part in scores.parts(len(rows), _CELLS_AT_ONCE):
        points = scores.points(values[rows[part]])
        ones = np.ones((len(points), 1))
        yield rows[part], np.hstack([points, ones, scores.bumps(points, np.matmul)])
