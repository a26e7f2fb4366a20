"""One layer: learners that read the same columns, and the gate after them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._cascade.blocks import Columns, join_codes, join_values
from cascade_core._cascade.foreign import ForeignLearner, fit_foreign
from cascade_core._cascade.repeats import Copies
from cascade_core._cascade.seams import LayerData
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, as_shares
from cascade_core._trees.binning import Bins, bin_columns
from cascade_core._trees.fitting import grow_forests, predict_held_out
from cascade_core._trees.forest import Forest
from cascade_core._trees.settings import ForestSettings

Vectors = NDArray[np.float32]
"""Each learner's output, of shape (rows, learners, outputs)."""


class Evidence(NamedTuple):
    """What a layer's answer for some rows is made of."""

    vectors: Vectors
    copies: Copies | None
    earlier: Floats | None
    """The answer of the layer before, if it is to be blended in."""
    is_regression: bool


@dataclass(frozen=True, eq=False)
class Layer:
    """A fitted layer. It reads its blocks of columns, then the previous layer's vectors."""

    blocks: tuple[int, ...]
    enhanced_bins: Bins | None
    """The bins of the previous layer's vectors; None at layer 1."""
    forests: tuple[Forest, ...]
    foreign: tuple[ForeignLearner, ...]
    strength: float = 1.0
    """How many remembered copies of a row the layer's own answer is worth."""
    carry: float = 0.0
    """The share of the layer before in this layer's answer."""
    gate: float = math.inf
    """Rows at least this confident leave after the layer."""

    @property
    def importances(self) -> Floats:
        """Of shape (learners, input columns)."""
        learners: tuple[Forest | ForeignLearner, ...] = self.forests + self.foreign
        return np.array([learner.importances for learner in learners])

    def predict(self, inputs: list[Columns], previous: Vectors | None) -> Vectors:
        """Return the learners' vectors for new rows, from their blocks and earlier vectors."""
        if previous is not None and self.enhanced_bins is not None:
            enhanced = side_by_side(previous)
            inputs = [*inputs, Columns(enhanced, self.enhanced_bins.encode(enhanced))]
        codes = join_codes(inputs)
        vectors = [forest.predict(codes) for forest in self.forests]
        if self.foreign:
            values = join_values(inputs)
            vectors += [learner.predict(values) for learner in self.foreign]
        return _stack(vectors)

    def answer(self, evidence: Evidence) -> Floats:
        """Return the learners' mean, moved towards the rows' copies and the earlier answer."""
        answers = _mean_vector(evidence.vectors)
        if evidence.copies is not None:
            answers = evidence.copies.blend(answers, self.strength)
        if evidence.earlier is not None and self.carry > 0:
            answers += self.carry * (evidence.earlier - answers)
        return answers if evidence.is_regression else as_shares(np.maximum(answers, 0))

    def calibrate(self, held_out: Evidence, targets: Targets) -> "Layer":
        """Return the layer with the strength, then the carry, of least squared error."""
        layer = self
        if held_out.copies is not None:
            strength = held_out.copies.fit_strength(_mean_vector(held_out.vectors), targets)
            layer = replace(layer, strength=strength)
        if held_out.earlier is not None:
            own = layer.answer(held_out)
            step = held_out.earlier - own
            weighted = targets.weights[:, None] * step
            gain, length = (weighted * (targets.vectors() - own)).sum(), (weighted * step).sum()
            layer = replace(layer, carry=float(np.clip(gain / length, 0, 1)) if length else 0.0)
        return layer


def fit_layer(
    learners: Sequence[Any], blocks: tuple[int, ...], inputs: list[Columns], data: LayerData
) -> tuple[Layer, Vectors]:
    """Fit forests' settings and other estimators. Return the layer with its held-out vectors."""
    enhanced_bins = None
    if data.enhanced is not None:
        enhanced_bins, enhanced_codes = bin_columns(data.enhanced, data.n_jobs)
        inputs = [*inputs, Columns(data.enhanced, enhanced_codes)]
    settings = [learner for learner in learners if isinstance(learner, ForestSettings)]
    estimators = [learner for learner in learners if not isinstance(learner, ForestSettings)]
    forests, foreign, vectors = [], [], []
    if settings:
        codes, running = join_codes(inputs), (data.n_jobs, data.monitor)
        forests = grow_forests(codes, data.targets, settings, data.hold_out, data.rng, *running)
        vectors += list(predict_held_out(forests, codes, data.hold_out, *running).swapaxes(0, 1))
    for estimator in estimators:
        learner, held_out = fit_foreign(estimator, join_values(inputs), data)
        foreign.append(learner)
        vectors.append(held_out)
    return Layer(blocks, enhanced_bins, tuple(forests), tuple(foreign)), _stack(vectors)


def side_by_side(vectors: Vectors) -> NDArray[np.float32]:
    """Return the enhanced vector of each row."""
    return vectors.reshape(len(vectors), -1)


def _mean_vector(vectors: Vectors) -> Floats:
    return np.asarray(vectors.sum(axis=1, dtype=np.float64) / vectors.shape[1])


def _stack(vectors: list[Floats]) -> Vectors:
    stacked = np.empty((len(vectors[0]), len(vectors), vectors[0].shape[1]), np.float32)
    for place, own in enumerate(vectors):
        stacked[:, place] = own
    return stacked
