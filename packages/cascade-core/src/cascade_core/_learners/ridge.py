"""Fitting ridge scores: a linear model, and a Gaussian kernel around landmarks (Nyström's method).

A small pilot, with few landmarks on a sample of the rows, chooses the kernel's width, its metric
and the penalties by held-out error. Those choices carry over well to the full model, which is the
costly part, and which gets more landmarks only if the pilot shows that they help.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import list_folds
from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.ridge_scores import RidgeScores
from cascade_core._learners.ridge_solving import Equations, read_basis
from cascade_core._learners.standardising import Standardiser
from cascade_core._runtime.arrays import Floats, Indices, as_shares
from cascade_core._runtime.linear_algebra import multiply, one_blas_thread
from cascade_core._runtime.parallel import map_threads

_PILOT_LANDMARKS = 200
_PILOT_ROWS = 2000
_ROWS_IN_A_LANDMARK = 5
_LINEAR_PENALTIES = (1.0, 30.0, 1000.0)
_KERNEL_PENALTIES = (0.005, 0.06, 0.7)
_METRIC_STEPS = 4
_OUTPUTS_PROBED = 8


@dataclass(frozen=True)
class RidgeSettings:
    """How large the kernel model may be."""

    n_landmarks: int = 1000


@dataclass(frozen=True, eq=False)
class RidgeLearner:
    """The two ridge models as learners of a layer."""

    scores: RidgeScores
    importances: Floats
    """Of shape (2, columns): the linear model's, and the kernel's."""


class _Trial(NamedTuple):
    """Ridge scores as the pilot fitted them, with what it chose."""

    scores: RidgeScores
    sharpness: float
    """Relative: the kernel is exp(-sharpness) at the mean squared distance between two rows."""
    penalties: tuple[float, float]
    error: float
    """The kernel's, on held-out rows."""
    equations: Equations


def fit_ridge(data: LayerData, n_landmarks: int) -> tuple[RidgeScores, NDArray[np.float32]] | None:
    """Return the scores with the rows' out-of-fold ones, or None if no column varies."""
    standardiser = Standardiser.of(data.table, data.rng)
    if standardiser.width == 0:
        return None
    (weighty,) = np.nonzero(data.targets.weights)
    masks = list_folds(data.hold_out, data.targets.labels, data.rng)
    n_pilot = max(_PILOT_ROWS, min(len(weighty) // 10, 10 * _PILOT_ROWS))
    sample = data.rng.permutation(weighty)[:n_pilot]
    data.monitor.stage("ridge scores", 3)
    with one_blas_thread():
        pool = standardiser.transform(data.table.values[sample[: 2 * n_landmarks + _PILOT_ROWS]])
        pilot = _Pilot(data, standardiser, pool, [sample[mask[sample]] for mask in masks])
        trial = pilot.search(min(n_landmarks, _PILOT_LANDMARKS))
        data.monitor.advance()
        scores, equations = trial.scores, trial.equations
        if n_landmarks > _PILOT_LANDMARKS < len(pool) and _more_landmarks_help(trial):
            landmarks = _blend_neighbours(pool * scores.stretch, n_landmarks, data.rng)
            scores = pilot.unfitted(landmarks, scores.stretch, trial.sharpness)
        folds = [np.flatnonzero(mask) for mask in masks]
        if scores is not trial.scores or len(sample) < len(weighty):
            equations = Equations.of(scores, data, folds, data.n_jobs)
        data.monitor.advance()
        by_fold = _solve(scores, equations, trial.penalties, data.n_jobs)
        held_out = np.empty((len(masks[0]), by_fold.shape[2]), np.float32)

        def predict_fold(fold: int) -> None:
            for rows, basis in read_basis(scores, data.table.values, folds[fold]):
                held_out[rows] = basis @ by_fold[fold]

        list(map_threads(predict_fold, range(len(folds)), data.n_jobs))
    data.monitor.advance()
    return replace(scores, coefficients=by_fold.mean(axis=0)), held_out


def as_learner(scores: RidgeScores, n_columns: int) -> RidgeLearner:
    """Add to fitted scores their importances, in a layer whose columns begin with theirs."""
    shares = as_shares(_steepness(scores)) @ scores.standardiser.sources(n_columns)
    return RidgeLearner(scores, np.ascontiguousarray(shares))


class _Pilot(NamedTuple):
    data: LayerData
    standardiser: Standardiser
    pool: Floats
    """Standardised rows, in random order, from which landmarks are made."""
    folds: list[Indices]

    def search(self, n_landmarks: int) -> _Trial:
        """Try a wider and a narrower kernel, and stretch the metric along the steepest terms."""
        landmarks = _blend_neighbours(self.pool, n_landmarks, self.data.rng)
        best = self._try(landmarks, np.ones(self.standardiser.width), 1.0)
        # A metric learnt from these rows flatters their held-out error, most if they are few.
        margin = 0.01 + 1.5 * self.standardiser.width / sum(map(len, self.folds))
        for _ in range(_METRIC_STEPS if margin < 1 else 0):
            slopes = _steepness(best.scores)[1]
            stretch = np.sqrt(slopes / slopes.mean() + 1e-4)
            trial = self._try(landmarks, stretch, 1.0)
            if trial.error > (1 - min(margin, 0.25)) * best.error:
                break
            best = trial
        for sharpness in (0.3, 3.0):
            trial = self._try(landmarks, best.scores.stretch, sharpness)
            if trial.error < best.error:
                return trial
        return best

    def unfitted(self, landmarks: Floats, stretch: Floats, sharpness: float) -> RidgeScores:
        """Return scores with this basis, and no coefficients yet."""
        mean_square = 2 * float((self.pool.var(axis=0) * stretch**2).sum()) + 1e-9
        n_basis = self.standardiser.width + 1 + len(landmarks)
        zeros = np.zeros((n_basis, 2 * self.data.targets.n_outputs))
        n_columns = self.data.table.values.shape[1]
        return RidgeScores(
            self.standardiser, landmarks, sharpness / mean_square, zeros, n_columns, stretch
        )

    def _try(self, landmarks: Floats, stretch: Floats, sharpness: float) -> _Trial:
        scores = self.unfitted(landmarks * stretch, stretch, sharpness)
        equations = Equations.of(scores, self.data, self.folds, self.data.n_jobs)
        fits, errors, penalties = [], [], []
        grids = _LINEAR_PENALTIES, _KERNEL_PENALTIES
        for (part, shape), grid in zip(_models(scores), grids, strict=True):
            tried = {size: equations.solve(part, size * shape) for size in grid}
            penalties.append(min(grid, key=lambda size: tried[size][1]))
            fits.append(tried[penalties[-1]][0])
            errors.append(tried[penalties[-1]][1])
        scores = replace(scores, coefficients=_on_whole_basis(*fits).mean(axis=0))
        return _Trial(scores, sharpness, (penalties[0], penalties[1]), errors[1], equations)


def _blend_neighbours(pool: Floats, n_landmarks: int, rng: np.random.Generator) -> Floats:
    """Return landmarks that each mix a few different rows, in shares that are then forgotten.

    They serve as well as the rows themselves, and a saved model cannot give a row away.
    """
    _, firsts = np.unique(multiply(pool, rng.random((pool.shape[1], 1))), return_index=True)
    rows = pool[np.sort(firsts)]
    distances = (rows**2).sum(axis=1) - 2 * rows[:n_landmarks] @ rows.T
    n_mixed = min(_ROWS_IN_A_LANDMARK, len(rows))
    nearest = np.sort(np.argpartition(distances, n_mixed - 1, axis=1)[:, :n_mixed], axis=1)
    shares = as_shares(rng.uniform(1, 3, nearest.shape))
    return np.asarray(np.einsum("lk,lkt->lt", shares, rows[nearest]))


def _models(scores: RidgeScores) -> list[tuple[slice, Floats]]:
    """Return each model's part of the basis, and its penalty's shape. The constant is free."""
    width = scores.standardiser.width
    return [
        (slice(width + 1), np.pad(np.eye(width), (0, 1))),
        (slice(width, None), np.pad(scores.bumps(scores.landmarks, np.matmul), (1, 0))),
    ]


def _solve(
    scores: RidgeScores, equations: Equations, penalties: tuple[float, float], n_jobs: int | None
) -> Floats:
    models = zip(_models(scores), penalties, strict=True)
    return _on_whole_basis(
        *(equations.solve(part, size * shape, n_jobs)[0] for (part, shape), size in models)
    )


def _on_whole_basis(linear: Floats, kernel: Floats) -> Floats:
    """Return coefficients (folds, basis, scores). The two parts overlap in the constant."""
    below, above = (0, kernel.shape[1] - 1), (linear.shape[1] - 1, 0)
    padded = np.pad(linear, [(0, 0), below, (0, 0)]), np.pad(kernel, [(0, 0), above, (0, 0)])
    return np.concatenate(padded, axis=2)


def _more_landmarks_help(trial: _Trial) -> bool:
    """Tell whether the pilot would have done clearly worse with half of its landmarks."""
    (_, (part, shape)), half = _models(trial.scores), 1 + len(trial.scores.landmarks) // 2
    fewer = slice(part.start, part.start + half)
    _, error = trial.equations.solve(fewer, trial.penalties[1] * shape[:half, :half])
    return error > 1.01 * trial.error


def _steepness(scores: RidgeScores) -> Floats:
    """Return both models' squared slopes along each term, over a few outputs: (2, terms)."""
    n_outputs = scores.coefficients.shape[1] // 2
    outputs = range(0, n_outputs, math.ceil(n_outputs / _OUTPUTS_PROBED))
    return np.asarray(scores.squared_slopes(outputs, 100).reshape(2, len(outputs), -1).sum(axis=1))
