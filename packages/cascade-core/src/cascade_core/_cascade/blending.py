"""Learnt weights for a layer's learners, which also calibrate its probabilities.

In regression the answer is a weighted sum. In classification it is the softmax of a weighted sum of
log-probabilities: the weights' total is then an inverse temperature, so one convex fit on held-out
rows both blends and calibrates. No weight is negative, and all are pulled towards equal ones by
about as much as a few rows would pull, which matters on small tables only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, as_shares, softmax
from cascade_core._runtime.checks import require, require_array

Vectors = NDArray[np.float32]
"""Each learner's output, of shape (rows, learners, outputs)."""

AS_SCORES = -1.0
"""Stands for the floor of a learner that gives least-squares scores, not probabilities."""

SCORES_TO_LOGITS = 10.0
LEAST_PROBABILITY = 1e-12
_CELLS_AT_ONCE = 1 << 21
_ROWS_FOR_A_WEIGHT = 5000
_NEWTON_STEPS = 20
_CLEAR_GAIN = 10.0
"""With less gain in log-likelihood over the prior, weights would only pick the luckiest learner."""
_LEAST_WEIGHT = 0.05
_LEAST_TRUST = 0.4
_PULL = 1.0
_PULL_TOGETHER = 15.0
"""Few rows can fix the total of the learners' weights, but not how to share it out."""
_PULL_IN_REGRESSION = 10.0


@dataclass(frozen=True, eq=False)
class Blend:
    """The members are the learners, the answer of the layer before, and the prior."""

    weights: Floats
    floors: Floats | None
    """Added to each learner's probabilities before the logarithm; None in regression."""
    prior: Floats
    shares: Floats
    """How much of the answer's variation comes from each member but the prior."""

    def answer(self, vectors: Vectors, earlier: Floats | None) -> Floats:
        """Return the blended probabilities or numbers. A row's do not depend on the other rows."""
        answers = np.zeros((len(vectors), vectors.shape[2]))
        step = 1 + _CELLS_AT_ONCE // vectors[0].size
        for first in range(0, len(vectors), step):
            part = slice(first, first + step)
            members = _members(vectors, earlier, part, self.floors, self.prior)
            for weight, member in zip(self.weights, members, strict=True):
                answers[part] += weight * member
        if self.floors is not None:
            answers[:, self.prior < LEAST_PROBABILITY] = -np.inf  # Classes given no weight.
            softmax(answers)
            answers *= 1 - LEAST_PROBABILITY
            answers += LEAST_PROBABILITY / answers.shape[1]
        return answers

    def check(self, n_learners: int, n_outputs: int) -> None:
        """Raise ValueError unless this blends so many learners."""
        require_array("the blend's shares", self.shares, np.float64, n_learners + 1)
        require_array("the blend's weights", self.weights, np.float64, n_learners + 2)
        require_array("the blend's prior", self.prior, np.float64, n_outputs)
        require(0 <= self.weights.min() <= self.weights.max() < 1e6, "a weight is out of range")
        if self.floors is not None:
            require_array("the blend's floors", self.floors, np.float64, n_learners)
            are_known = (self.floors > 0) | (self.floors == AS_SCORES)
            require(
                are_known.all() and self.prior.min() >= 0 and self.prior.max() > 1e-6,
                "the blend's floors are not valid",
            )


class Panel:
    """The members' held-out opinions on a sample of the rows, ready to be weighed."""

    def __init__(
        self,
        vectors: Vectors,
        floors: Floats,
        earlier: Floats | None,
        targets: Targets,
        rng: np.random.Generator,
    ) -> None:
        # A few thousand rows are enough for each weight that is to be fitted.
        n_rows = min(_CELLS_AT_ONCE // vectors[0].size, _ROWS_FOR_A_WEIGHT * (vectors.shape[1] + 1))
        rows, self._weights = targets.sample(n_rows, rng)
        self._floors = None if targets.is_regression else floors
        self._prior, self._has_earlier = targets.prior(), earlier is not None
        self._truth = np.ascontiguousarray(targets.take(rows).vectors().T)
        # (members, outputs, rows), since numpy is slow along a short last axis.
        self._opinions = np.empty((vectors.shape[1] + 2, *self._truth.shape))
        members = _members(vectors, earlier, rows, self._floors, self._prior)
        for own, member in zip(self._opinions, members, strict=True):
            own[:] = member.T

    def fit(self, learners: Sequence[int] | None = None) -> tuple[Blend, float]:
        """Weigh all the learners, or only some. Return the blend, and its mean held-out loss."""
        n_members = len(self._opinions)
        voices = [*(range(n_members - 2) if learners is None else learners)]
        voices += [n_members - 2] * self._has_earlier
        chosen = [*voices, n_members - 1]
        usual = np.array([*[1 / max(1, len(voices))] * len(voices), not voices], np.float64)
        fit = self._least_squares if self._floors is None else self._least_log_loss
        weights = np.zeros(n_members)
        weights[chosen], loss = fit(self._opinions[chosen], usual)
        if self._floors is not None and voices and not self._has_earlier:
            by_chance = -(self._opinions[-1] * self._truth * self._weights).sum()
            if by_chance - loss < _CLEAR_GAIN:
                pair = np.array([self._opinions[voices].mean(axis=0), self._opinions[-1]])
                (shared, weights[-1]), loss = fit(pair, np.array([1.0, 0.0]))
                weights[voices] = max(shared, _LEAST_WEIGHT) / len(voices)
        spreads = self._opinions[:-1].std(axis=2).mean(axis=1)
        shares = as_shares((weights[:-1] + 1e-9 * np.isin(range(n_members - 1), voices)) * spreads)
        return Blend(weights, self._floors, self._prior, shares), loss / self._weights.sum()

    def _least_squares(self, opinions: Floats, usual: Floats) -> tuple[Floats, float]:
        def loss(weights: Floats) -> float:
            errors = np.einsum("k,kor->or", weights, opinions) - self._truth
            return float((errors**2 * self._weights).sum())

        pull = _PULL_IN_REGRESSION * loss(usual) / self._weights.sum() + 1e-9
        weighted = opinions * self._weights
        curvature = np.einsum("kor,lor->kl", weighted, opinions) + pull * np.eye(len(usual))
        weights = _minimise(curvature, np.einsum("kor,or->k", weighted, self._truth) + pull * usual)
        return weights, loss(weights)

    def _least_log_loss(self, opinions: Floats, usual: Floats) -> tuple[Floats, float]:
        of_truth = np.einsum("kor,or->k", opinions, self._truth * self._weights)
        n_learners = len(usual) - 1 - self._has_earlier
        pull = _PULL * np.eye(len(usual))
        if n_learners > 1:
            pull[:n_learners, :n_learners] += _PULL_TOGETHER * (np.eye(n_learners) - 1 / n_learners)

        def judge(weights: Floats) -> tuple[float, Floats]:
            logits = np.einsum("k,kor->or", weights, opinions)
            tops = logits.max(axis=0)
            proba = np.exp(logits - tops)
            totals = proba.sum(axis=0)
            loss = (self._weights * (np.log(totals) + tops)).sum() - (weights * of_truth).sum()
            return loss + (weights - usual) @ pull @ (weights - usual) / 2, proba / totals

        weights, (loss, proba) = usual, judge(usual)
        for _ in range(_NEWTON_STEPS):
            expected = opinions * proba
            means = expected.sum(axis=1)
            slope = (means * self._weights).sum(axis=1) - of_truth + pull @ (weights - usual)
            curvature = np.einsum("kor,lor->kl", expected * self._weights, opinions)
            curvature -= np.einsum("kr,lr->kl", means * self._weights, means)
            curvature += pull
            step = _minimise(curvature, curvature @ weights - slope) - weights
            while (tried := judge(weights + step))[0] > loss and np.abs(step).max() > 1e-6:
                step /= 2
            gain, weights, (loss, proba) = loss - tried[0], weights + step, tried
            if gain < 0.01 + 1e-4 * loss:
                break
        return weights, float(loss)


def trusting(blend: Blend, n_forests: int) -> Blend:
    """Move a blend part of the way to the plain mean of its forests, which remember their rows."""
    of_forests = np.arange(len(blend.weights)) < n_forests
    lacking = max(0, _LEAST_TRUST - blend.weights[of_forests].sum()) if n_forests else 0
    added = lacking * of_forests / max(1, n_forests)
    weights, shares = (
        (1 - lacking) * blend.weights + added,
        (1 - lacking) * blend.shares + added[:-1],
    )
    return replace(blend, weights=weights, shares=shares)


def fit_carry(own: Floats, earlier: Floats, targets: Targets) -> float:
    """Return the share of the earlier answer that gives a plain mean the least squared error."""
    step = earlier - own
    weighted = targets.weights[:, None] * step
    gain, length = (weighted * (targets.vectors() - own)).sum(), (weighted * step).sum()
    return float(np.clip(gain / length, 0, 1)) if length else 0.0


def _members(
    vectors: Vectors, earlier: Floats | None, rows: Any, floors: Floats | None, prior: Floats
) -> Iterator[Floats]:
    """Yield each member's opinion on some rows, on the scale on which they add up."""
    own = vectors[rows].astype(np.float64).swapaxes(0, 1)
    if floors is None:
        yield from (*own, np.zeros((1, 1)) if earlier is None else earlier[rows], prior[None])
        return
    for vector, floor in zip(own, floors, strict=True):
        yield SCORES_TO_LOGITS * vector if floor == AS_SCORES else np.log(np.abs(vector) + floor)
    yield np.zeros((1, 1)) if earlier is None else np.log(earlier[rows] + LEAST_PROBABILITY)
    yield np.log(prior[None] + LEAST_PROBABILITY)


def _minimise(curvature: Floats, pull: Floats) -> Floats:
    """Return the x, nowhere negative, with the least x' curvature x / 2 - pull' x."""
    root = np.linalg.cholesky(curvature + 1e-12 * curvature.trace() * np.eye(len(pull)))
    return np.asarray(nnls(root.T, solve_triangular(root, pull, lower=True), maxiter=1000)[0])
