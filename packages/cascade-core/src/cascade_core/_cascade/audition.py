"""Spending time on a large table only where it pays.

Small versions of the learners are tried on a sample of the rows. Those that the blend can spare
are dropped, the weakest first, before any sees the whole table. A layer in which none is left is
not grown at all.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cascade_core._cascade.blending import Panel
from cascade_core._cascade.blocks import Columns
from cascade_core._cascade.layer import Learner, fit_learners, in_vector_order
from cascade_core._cascade.recipe import Recipe
from cascade_core._cascade.signal import unexplained_share
from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.network_fitting import NetworkSettings
from cascade_core._learners.ridge import RidgeSettings
from cascade_core._trees.boosting import BoostSettings
from cascade_core._trees.settings import ForestSettings

_FEWEST_ROWS, _MOST_ROWS = 3000, 16_000
_TREES = 24
_PRICE = 0.04
"""The share by which a learner must lower the held-out loss, on two classes."""
_SLACK = 0.1
"""Added to the loss, as a share of the prior's: near 0, a few rows would decide any ratio."""
_ROWS_FOR_A_TREE = 50_000
_MOST_VECTOR_CELLS = 1 << 27


def audition(
    learners: Sequence[Learner], inputs: list[Columns], data: LayerData, recipe: Recipe
) -> list[Learner]:
    """Return the learners that are worth fitting on all the rows, set up for so many."""
    learners = in_vector_order(learners)
    n_rows, n_outputs = len(data.targets.labels), data.targets.n_outputs
    if recipe.scans:  # The scan is paid for by now, and any learner is cheap beside it.
        return [_at_scale(learner, n_rows, 1) for learner in learners]
    rows, weights = data.targets.sample(np.clip(n_rows // 16, _FEWEST_ROWS, _MOST_ROWS), data.rng)
    sample = data.take(rows)
    sample = replace(sample, targets=sample.targets._replace(weights=weights / weights.mean()))
    parts = [columns.take(rows) for columns in inputs]
    layer, vectors = fit_learners([_in_small(each) for each in learners], (), parts, sample)
    floors = layer.floors(sample.targets)
    panel = Panel(vectors, floors, sample.prediction, sample.targets, data.rng)
    # Ridge scores come last, and have two vectors or none.
    places = [[place] for place in range(len(learners))]
    if isinstance(learners[-1], RidgeSettings):
        places[-1] = list(range(len(learners) - 1, layer.n_vectors))

    def weigh(team: Sequence[int]) -> float:
        return panel.fit([place for member in team for place in places[member]])[1]

    blend, _ = panel.fit()
    team = [member for member, own in enumerate(places) if blend.weights[own].any()]
    fewest = int(data.prediction is None)  # A model needs a first layer.
    team = team or [0] * fewest
    loss, slack = weigh(team), _SLACK * weigh([])
    while len(team) > fewest:
        without = {member: weigh([each for each in team if each != member]) for member in team}
        worth = {m: (without[m] - loss) / _price(learners[m], n_outputs) for m in team}
        weakest = min(team, key=worth.__getitem__)
        n_cells = n_rows * n_outputs * sum(len(places[member]) for member in team)
        if worth[weakest] > loss + slack and n_cells <= _MOST_VECTOR_CELLS:
            break
        team.remove(weakest)
        loss = without[weakest]
    noise = unexplained_share(blend.answer(vectors, sample.prediction), sample.targets)
    return [_at_scale(learners[member], n_rows, recipe.least_leaf(noise)) for member in team]


def _price(learner: Learner, n_outputs: int) -> float:
    """Boosting costs more with each class, and by that yardstick the other learners cost less."""
    is_boosted = isinstance(learner, BoostSettings)
    return _PRICE * (max(1, n_outputs / 5) ** 2 if is_boosted else min(1, 2 / n_outputs) ** 1.5)


def _in_small(learner: Learner) -> Learner:
    if isinstance(learner, ForestSettings):
        return replace(learner, n_estimators=min(_TREES, learner.n_estimators))
    if isinstance(learner, BoostSettings):
        return replace(learner, learning_rate=0.5, n_folds=2, most_rounds=25, patience=2)
    if isinstance(learner, NetworkSettings):
        return NetworkSettings(n_folds=2, steps_per_root=2.5, most_width=64)
    return RidgeSettings(150) if isinstance(learner, RidgeSettings) else learner


def _at_scale(learner: Learner, n_rows: int, least_leaf: int) -> Learner:
    if isinstance(learner, ForestSettings):
        share = min(1, _ROWS_FOR_A_TREE / n_rows)
        return replace(learner, least_leaf=max(least_leaf, learner.least_leaf), bag_share=share)
    if isinstance(learner, NetworkSettings):
        return replace(learner, n_folds=4, steps_per_root=5.5)
    if not isinstance(learner, BoostSettings):
        return learner
    # Many rows can fill deep trees, which get as far in fewer rounds.
    depth = learner.max_depth + max(1, round(1.5 * math.log2(n_rows / 25_000)))
    return replace(
        learner,
        n_folds=4,
        max_depth=min(depth, 14),
        column_share=0.5,
        learning_rate=0.3,
        tol=6e-4,
        patience=4,
        rows_per_root=75,
    )
