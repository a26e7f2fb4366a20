"""Ridge scores: smooth views of the classes, which trees cannot draw with splits on one column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from cascade_core._cascade.seams import LayerData
from cascade_core._constructors.ridge.standardising import Standardiser
from cascade_core._data.folds import list_folds
from cascade_core._runtime.arrays import Floats, Matrix
from cascade_core._runtime.checks import check_number, require, require_array
from cascade_core._runtime.linear_algebra import multiply, one_blas_thread

MAX_LANDMARKS = 5000
_SHARPNESS = 0.3
"""The kernel is exp(-0.3) at the mean squared distance: wide, as the trees supply the detail."""
_LINEAR_PENALTY = 1.0
_KERNEL_PENALTY = 0.03
_CELLS_AT_ONCE = 1 << 17


@dataclass(frozen=True, eq=False)
class RidgeScores:
    """For each class, a linear score, and one from Gaussian bumps around landmark rows."""

    standardiser: Standardiser
    landmarks: Floats
    sharpness: float
    coefficients: Floats
    """From the basis (standardised terms, 1, bumps) to the linear and then the kernel scores."""
    n_columns: int

    def transform(self, values: Matrix) -> NDArray[np.float32]:
        """Return the scores of new rows."""
        scores = np.empty((values.shape[0], self.coefficients.shape[1]), np.float32)
        for rows, basis in self.read(values, np.arange(len(scores))):
            scores[rows] = multiply(basis, self.coefficients)
        return scores

    def read(
        self, values: Matrix, rows: NDArray[np.intp]
    ) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        """Yield some of `rows` at a time, with their basis."""
        step = 1 + _CELLS_AT_ONCE // (self.n_columns + len(self.coefficients))
        for first in range(0, len(rows), step):
            part = rows[first : first + step]
            points = self.standardiser.transform(values[part])
            yield part, np.hstack([points, np.ones((len(part), 1)), self.bumps(points)])

    def bumps(self, points: Floats) -> Floats:
        """Return the kernel between standardised rows and the landmarks."""
        exponents = multiply(2 * self.sharpness * points, self.landmarks.T)
        exponents -= self.sharpness * (points**2).sum(axis=1, keepdims=True)
        exponents -= self.sharpness * (self.landmarks**2).sum(axis=1)
        return np.asarray(np.exp(np.clip(exponents, -100, 0, out=exponents), out=exponents))

    def sources(self) -> Floats:
        """Return each column's share in each score, by the score's squared slope along it."""
        width, bumps = self.standardiser.width, self.bumps(self.landmarks)
        linear, kernel = np.hsplit(self.coefficients, 2)
        squared_slopes = list(linear[:width].T ** 2)
        for heights in kernel[width + 1 :].T:
            pulls = bumps * heights
            slopes = pulls @ self.landmarks - pulls.sum(axis=1, keepdims=True) * self.landmarks
            squared_slopes.append((slopes**2).sum(axis=0))
        shares = np.reshape(squared_slopes, (-1, width)) + np.finfo(float).tiny
        shares /= shares.sum(axis=1, keepdims=True)
        return np.asarray(shares @ self.standardiser.sources(self.n_columns))

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless the arrays agree with each other and with the table."""
        require(self.n_columns == n_columns, "the ridge scores were fitted on other columns")
        self.standardiser.check(n_columns)
        width = self.standardiser.width
        require_array("the landmarks", self.landmarks, np.float64, None, width)
        n_basis = width + 1 + len(self.landmarks)
        require_array("the ridge coefficients", self.coefficients, np.float64, n_basis, None)
        is_valid = width > 0 and 0 < self.sharpness < np.inf and self.coefficients.shape[1] % 2 == 0
        require(is_valid and len(self.landmarks) <= MAX_LANDMARKS, "the ridge scores are not valid")


@dataclass(kw_only=True, eq=False, repr=False)
class RidgeConstructor(BaseEstimator):
    """A cascade constructor that adds, from layer 2 on, two out-of-fold ridge scores per class.

    One is linear in the standardised columns, and one uses a Gaussian kernel around sampled rows
    (Nyström's method). Each class weighs in by the square root of its size. Both have closed forms.
    In regression there are two scores for each output.

    Parameters
    ----------
    n_landmarks : int
        The number of rows that the kernel is centred on. The model keeps these rows' values.
    """

    n_landmarks: int = 300

    @property
    def keeps_input(self) -> bool:
        """The scores go beside the columns."""
        return True

    def variant(self, layer: int) -> str | None:
        """One set of scores serves every layer but the first."""
        return "scores" if layer > 1 else None

    def construct(self, data: LayerData) -> tuple[RidgeScores, NDArray[np.float32]]:
        """Fit the scores, and return them with the training rows' out-of-fold ones."""
        check_number("n_landmarks", self.n_landmarks, low=1, high=MAX_LANDMARKS, integer=True)
        labels, weights = data.targets.labels, data.targets.weights
        weights = weights / np.sqrt(np.where(weights > 0, np.bincount(labels, weights)[labels], 1))
        weights *= np.count_nonzero(weights) / weights.sum()
        with one_blas_thread():
            unfitted = self._choose_basis(data, weights)
            if unfitted.standardiser.width == 0:
                return unfitted, np.empty((len(labels), 0), np.float32)
            return _fit_out_of_fold(unfitted, data, weights)

    def _choose_basis(self, data: LayerData, weights: Floats) -> RidgeScores:
        standardiser = Standardiser.of(data.table, data.rng)
        n_landmarks = min(self.n_landmarks, int(np.count_nonzero(weights)))
        rows = data.rng.choice(len(weights), n_landmarks, replace=False, p=weights / weights.sum())
        landmarks = standardiser.transform(data.table.values[rows])
        sharpness = _SHARPNESS / (2 * float(landmarks.var(axis=0).sum()) + 1e-9)
        zeros = np.zeros((standardiser.width + 1 + n_landmarks, 2 * data.targets.n_outputs))
        return RidgeScores(standardiser, landmarks, sharpness, zeros, data.table.values.shape[1])


def _fit_out_of_fold(
    unfitted: RidgeScores, data: LayerData, weights: Floats
) -> tuple[RidgeScores, NDArray[np.float32]]:
    """Sum the normal equations fold by fold, so that each fold's model is a subtraction away."""
    folds = [np.flatnonzero(f) for f in list_folds(data.hold_out, data.targets.labels, data.rng)]
    n_basis, n_scores = unfitted.coefficients.shape
    grams = np.zeros((len(folds), n_basis, n_basis))
    moments = np.zeros((len(folds), n_basis, data.targets.n_outputs))
    data.monitor.stage("ridge scores", 2 * len(weights))
    for fold, gram, moment in zip(folds, grams, moments, strict=True):
        for rows, basis in unfitted.read(data.table.values, fold):
            roots = np.sqrt(weights[rows])[:, None]
            basis *= roots
            gram += basis.T @ basis
            moment += basis.T @ (roots * data.targets.take(rows).vectors())
            data.monitor.advance(len(rows))
    penalty = _penalty(unfitted)
    others = zip(grams.sum(axis=0) + penalty - grams, moments.sum(axis=0) - moments, strict=True)
    by_fold = [_solve(gram, moment, unfitted.standardiser.width) for gram, moment in others]
    held_out = np.empty((len(weights), n_scores), np.float32)
    for fold, coefficients in zip(folds, by_fold, strict=True):
        for rows, basis in unfitted.read(data.table.values, fold):
            held_out[rows] = basis @ coefficients
            data.monitor.advance(len(rows))
    return replace(unfitted, coefficients=np.mean(by_fold, axis=0)), held_out


def _penalty(scores: RidgeScores) -> Floats:
    width = scores.standardiser.width
    penalty = 1e-6 * np.eye(len(scores.coefficients))  # Landmarks may coincide.
    penalty[:width, :width] += _LINEAR_PENALTY * np.eye(width)
    penalty[width + 1 :, width + 1 :] += _KERNEL_PENALTY * scores.bumps(scores.landmarks)
    return penalty


def _solve(gram: Floats, moment: Floats, width: int) -> Floats:
    """Solve the linear and the kernel model, each on its own part of the basis and the constant."""
    coefficients = np.zeros((2, *moment.shape))
    for own, part in zip(coefficients, (slice(width + 1), slice(width, None)), strict=True):
        own[part] = np.linalg.solve(gram[part, part], moment[part])
    return np.hstack(list(coefficients))
