"""One layer: learners that read the same columns, their blend, and the gate after them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cascade_core._cascade.blending import AS_SCORES, Blend, Vectors
from cascade_core._cascade.blocks import Columns, join_codes, join_values
from cascade_core._cascade.repeats import LEAST_STRENGTH, Copies
from cascade_core._data.table import Table, numbered_columns
from cascade_core._data.targets import Targets
from cascade_core._learners.foreign import ForeignLearner, fit_foreign
from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.network import Network
from cascade_core._learners.network_fitting import NetworkSettings, fit_network
from cascade_core._learners.ridge import RidgeLearner, RidgeSettings, as_learner, fit_ridge
from cascade_core._runtime.arrays import Floats, as_shares
from cascade_core._runtime.checks import require, require_array
from cascade_core._trees.binning import Bins, bin_columns
from cascade_core._trees.boosting import Booster, BoostSettings, boost
from cascade_core._trees.fitting import grow_forests, predict_held_out
from cascade_core._trees.forest import Forest
from cascade_core._trees.settings import ForestSettings
from cascade_core._trees.sparse_codes import dense_rows

Learner: TypeAlias = ForestSettings | BoostSettings | NetworkSettings | RidgeSettings | Any
"""What is to be fitted: one of ours, or any scikit-learn estimator."""


class Answers(NamedTuple):
    """A layer's predictions for some rows."""

    of_learners: Floats
    """What it would say of rows that it had never seen. Calibration and decisions rest on these."""
    final: Floats
    """The same, moved towards the targets of the rows' remembered copies."""

    def take(self, rows: NDArray[np.intp]) -> "Answers":
        """Return the answers for some of the rows."""
        own = self.of_learners[rows]
        return Answers(own, own if self.final is self.of_learners else self.final[rows])


@dataclass(frozen=True, eq=False)
class Layer:
    """A fitted layer. It reads its blocks of columns, then the previous layer's vectors.

    Its own vectors come in the order of the fields, from the forests to the ridge scores.
    """

    blocks: tuple[int, ...]
    enhanced_bins: Bins | None
    """The bins of the previous layer's vectors; None at layer 1."""
    forests: tuple[Forest, ...]
    boosters: tuple[Booster, ...]
    networks: tuple[Network, ...]
    """They read the first block only, as the ridge scores do, and the previous layer's vectors."""
    foreign: tuple[ForeignLearner, ...]
    ridge: RidgeLearner | None
    """It reads the first block only. From a column beside its out-of-fold summary, a linear model
    would work out each fold's own targets."""
    blend: Blend | None = None
    """None for the plain mean of the vectors."""
    strength: float = math.inf
    """How many remembered copies of a row the layer's own answer is worth."""
    carry: float = 0.0
    """Without a blend, the share of the layer before in this layer's answer."""
    gate: float = math.inf
    """Rows at least this confident leave after the layer."""

    @property
    def n_vectors(self) -> int:
        """The number of vectors that it gives a row."""
        return sum(self._counts)

    @property
    def _counts(self) -> tuple[int, ...]:
        kinds = self.forests, self.boosters, self.networks, self.foreign
        return (*map(len, kinds), 0 if self.ridge is None else 2)

    @property
    def n_trees(self) -> int:
        """The number of trees, in forests and boosters."""
        forests = (*self.forests, *(booster.forest for booster in self.boosters))
        return sum(forest.n_trees for forest in forests)

    @property
    def importances(self) -> Floats:
        """Of shape (vectors, input columns)."""
        learners: tuple[Any, ...] = (*self.forests, *self.boosters, *self.networks, *self.foreign)
        rows = [learner.importances for learner in learners]
        if self.ridge is not None:
            rows += list(self.ridge.importances)
        return np.array(rows)

    @property
    def shares(self) -> Floats:
        """How much of the answer comes from each vector, and last from the layer before."""
        if self.blend is not None:
            return self.blend.shares
        return np.append(np.full(self.n_vectors, (1 - self.carry) / self.n_vectors), self.carry)

    def predict(self, inputs: list[Columns], previous: Vectors | None) -> Vectors:
        """Return the learners' vectors for new rows, from their blocks and earlier vectors."""
        every = inputs
        if previous is not None and self.enhanced_bins is not None:
            enhanced = side_by_side(previous)
            every = [*inputs, Columns(enhanced, self.enhanced_bins.encode(enhanced))]
        codes = dense_rows(join_codes(every))
        trees: tuple[Forest | Booster, ...] = (*self.forests, *self.boosters)
        vectors: list[NDArray[Any]] = [learner.predict(codes) for learner in trees]
        if self.networks:
            values = join_values([inputs[0], *every[len(inputs) :]])
            vectors += [network.predict(values) for network in self.networks]
        if self.foreign:
            values = join_values(every)
            vectors += [learner.predict(values) for learner in self.foreign]
        if self.ridge is not None:
            vectors += np.hsplit(self.ridge.scores.transform(inputs[0].values), 2)
        return _stack(vectors)

    def answer(
        self, vectors: Vectors, copies: Copies | None, earlier: Answers | None, is_regression: bool
    ) -> Answers:
        """Combine the vectors, the rows' remembered copies and the answer of the layer before."""
        if self.blend is not None:
            own = self.blend.answer(vectors, None if earlier is None else earlier.of_learners)
            if copies is None or self.strength == math.inf:
                return Answers(own, own)
            return Answers(own, copies.blend(own, self.strength))
        answers = np.asarray(vectors.sum(axis=1, dtype=np.float64) / vectors.shape[1])
        if copies is not None:
            answers = copies.blend(answers, self.strength)
        if earlier is not None and self.carry > 0:
            answers += self.carry * (earlier.final - answers)
        answers = answers if is_regression else as_shares(np.maximum(answers, 0))
        return Answers(answers, answers)

    def floors(self, targets: Targets) -> Floats:
        """Return what a blend adds to each vector's probabilities, so that 0 has a logarithm.

        A forest's 0 only means that no tree voted for the class. Other tails are their own.
        """
        least = 2 / (np.count_nonzero(targets.weights) * targets.n_outputs)
        return np.repeat([least, least / 10, least / 10, least, AS_SCORES], self._counts)

    def check(self, widths: Sequence[int], n_outputs: int, is_regression: bool) -> None:
        """Raise ValueError unless it is safe for input of these widths: blocks, then vectors."""
        require(self.n_vectors and not self.foreign, "a layer has no learners of ours")
        in_range = self.strength >= LEAST_STRENGTH and 0 <= self.carry <= 1 and self.gate >= 0
        require(in_range, "a layer's strength, carry or gate is out of range")
        if self.enhanced_bins is not None:
            self.enhanced_bins.check()
        n_binned = 0 if self.enhanced_bins is None else self.enhanced_bins.n_columns
        require(n_binned == widths[-1], "a layer does not fit the one before")
        for forest in self.forests:
            forest.check(sum(widths), n_outputs, are_shares=not is_regression)
        for booster in self.boosters:
            booster.check(sum(widths), n_outputs)
        for network in self.networks:
            network.check(widths[0] + widths[-1], sum(widths), n_outputs)
        if self.ridge is not None:
            n_columns, scores = sum(widths), self.ridge.scores
            scores.check(widths[0])
            require(scores.coefficients.shape[1] == 2 * n_outputs, "ridge scores are missing")
            require_array("ridge importances", self.ridge.importances, np.float64, 2, n_columns)
        if self.blend is not None:
            self.blend.check(self.n_vectors, n_outputs)
            require((self.blend.floors is None) == is_regression, "a blend is of another task")


def fit_learners(
    learners: Sequence[Learner], blocks: tuple[int, ...], inputs: list[Columns], data: LayerData
) -> tuple[Layer, Vectors]:
    """Fit the learners on `inputs`, the first of which is `data.table`.

    Return them as a layer that takes their plain mean, with their held-out vectors.
    """
    enhanced_bins, every = None, inputs
    if data.enhanced is not None:
        enhanced_bins, enhanced_codes = bin_columns(data.enhanced, data.n_jobs)
        every = [*inputs, Columns(data.enhanced, enhanced_codes)]
    codes, plan = join_codes(every), data.hold_out
    running = data.n_jobs, data.monitor
    settings = [each for each in learners if isinstance(each, ForestSettings)]
    forests, boosters, networks, foreign, ridge = [], [], [], [], None
    vectors: list[NDArray[Any]] = []
    if settings:
        forests = grow_forests(codes, data.targets, settings, plan, data.rng, *running)
        if data.targets.is_regression:
            forests = [forest.blurred() for forest in forests]
        vectors += list(predict_held_out(forests, codes, plan, *running).swapaxes(0, 1))
    for each in in_vector_order(learners)[len(settings) :]:
        if isinstance(each, BoostSettings):
            booster, held_out = boost(
                codes, data.targets, each, plan, data.rng, *running, data.budget
            )
            boosters.append(booster)
            vectors.append(held_out)
        elif isinstance(each, NetworkSettings):
            network, held_out = _fit_network(
                each, [inputs[0], *every[len(inputs) :]], len(codes), data
            )
            networks.append(network)
            vectors.append(held_out)
        elif not isinstance(each, RidgeSettings):
            learner, held_out = fit_foreign(each, join_values(every), data)
            foreign.append(learner)
            vectors.append(held_out)
        elif fitted := fit_ridge(data, each.n_landmarks):
            ridge = as_learner(fitted[0], len(codes))
            vectors += np.hsplit(fitted[1], 2)
    by_kind = tuple(forests), tuple(boosters), tuple(networks), tuple(foreign), ridge
    return Layer(blocks, enhanced_bins, *by_kind), _stack(vectors)


def _fit_network(
    settings: NetworkSettings, read: list[Columns], n_columns: int, data: LayerData
) -> tuple[Network, Floats]:
    """Fit on the first block and any enhanced vector, which lead and end a layer's columns."""
    values, n_first = join_values(read), len(data.table.columns)
    names = data.table.columns + numbered_columns(values.shape[1] - n_first)
    network, held_out = fit_network(settings, replace(data, table=Table(values, names)))
    importances = np.insert(network.importances, n_first, np.zeros(n_columns - len(names)))
    return replace(network, importances=importances), held_out


def in_vector_order(learners: Sequence[Learner]) -> list[Learner]:
    """Sort learners as a layer holds them."""
    places = {ForestSettings: 0, BoostSettings: 1, NetworkSettings: 2, RidgeSettings: 4}
    return sorted(learners, key=lambda learner: places.get(type(learner), 3))


def side_by_side(vectors: Vectors) -> NDArray[np.float32]:
    """Return the enhanced vector of each row."""
    return vectors.reshape(len(vectors), -1)


def _stack(vectors: list[NDArray[Any]]) -> Vectors:
    stacked = np.empty((len(vectors[0]), len(vectors), vectors[0].shape[1]), np.float32)
    for place, own in enumerate(vectors):
        stacked[:, place] = own
    return stacked
