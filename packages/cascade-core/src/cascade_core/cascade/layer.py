"""One layer: learners that read the same columns, and the gate after them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core.binning import Bins, bin_columns
from cascade_core.cascade.blocks import Columns, join_codes, join_values
from cascade_core.cascade.foreign import ForeignLearner, fit_foreign
from cascade_core.cascade.repeats import Copies
from cascade_core.cascade.seams import LayerData
from cascade_core.trees.fitting import as_shares, grow_forests, predict_held_out
from cascade_core.trees.forest import Forest
from cascade_core.trees.settings import ForestSettings

Vectors = NDArray[np.float32]
"""Each learner's output, of shape (rows, learners, outputs)."""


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
    gate: float = math.inf
    """Rows at least this confident leave after the layer."""

    @property
    def importances(self) -> NDArray[np.float64]:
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

    def answer(
        self, vectors: Vectors, copies: Copies | None, is_regression: bool
    ) -> NDArray[np.float64]:
        """Return the layer's prediction: its learners' mean, moved towards the rows' copies."""
        answers = mean_vector(vectors)
        if copies is not None:
            answers = copies.blend(answers, self.strength)
        return answers if is_regression else as_shares(np.maximum(answers, 0))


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


def mean_vector(vectors: Vectors) -> NDArray[np.float64]:
    """Return the mean over the learners."""
    return np.asarray(vectors.sum(axis=1, dtype=np.float64) / vectors.shape[1])


def _stack(vectors: list[NDArray[np.float64]]) -> Vectors:
    stacked = np.empty((len(vectors[0]), len(vectors), vectors[0].shape[1]), np.float32)
    for place, own in enumerate(vectors):
        stacked[:, place] = own
    return stacked
