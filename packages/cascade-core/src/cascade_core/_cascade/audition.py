"""Spending time on a large table only where it pays.

Small versions of the learners are tried on a sample of the rows. Those that the blend can spare
are dropped, the weakest first, before any sees the whole table. A layer in which none is left is
not grown at all.
"""

import os
from collections.abc import Sequence
from dataclasses import replace

from cascade_core._cascade.blending import Blend, Panel
from cascade_core._cascade.blocks import Columns
from cascade_core._cascade.layer import Learner, fit_learners, in_vector_order
from cascade_core._cascade.recipe import Recipe
from cascade_core._cascade.signal import unexplained_share
from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.ridge import RidgeSettings
from cascade_core._trees.boosting import BoostSettings
from cascade_core._trees.settings import ForestSettings

_ROWS = 4000
_TREES = 24
_LEAST_GAIN = 0.02
"""The share by which a learner must lower the held-out loss."""
_LEAST_LOSS = 0.01
"""Added to the loss, as a share of the prior's: near 0, a few rows would decide any ratio."""
_ROWS_FOR_A_TREE = 50_000
_MOST_VECTOR_CELLS = 1 << 27


def audition(
    learners: Sequence[Learner], inputs: list[Columns], data: LayerData, recipe: Recipe
) -> list[Learner]:
    """Return the learners that are worth fitting on all the rows, set up for so many."""
    learners = in_vector_order(learners)
    n_rows, n_outputs = len(data.targets.labels), data.targets.n_outputs
    rows, weights = data.targets.sample(_ROWS, data.rng)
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

    def weigh(team: Sequence[int]) -> tuple[Blend, float]:
        return panel.fit([place for member in team for place in places[member]])

    team = [member for member, own in enumerate(places) if own]
    blend, loss = weigh(team)
    slack = _LEAST_LOSS * weigh([])[1]
    while len(team) > (data.prediction is None):
        without = {member: weigh([each for each in team if each != member])[1] for member in team}
        weakest = min(team, key=without.__getitem__)
        n_cells = n_rows * n_outputs * sum(len(places[member]) for member in team)
        if os.environ.get("SAY"):
            print(
                [
                    (getattr(learners[m], "kind", "ridge"), round(without[m] / loss, 3))
                    for m in team
                ],
                loss,
            )
        if without[weakest] > loss + _LEAST_GAIN * (loss + slack) and n_cells <= _MOST_VECTOR_CELLS:
            break
        team.remove(weakest)
        loss = without[weakest]
    noise = unexplained_share(blend.answer(vectors, sample.prediction), sample.targets)
    return [_at_scale(learners[member], n_rows, recipe.least_leaf(noise)) for member in team]


def _in_small(learner: Learner) -> Learner:
    if isinstance(learner, ForestSettings):
        return replace(learner, n_estimators=min(_TREES, learner.n_estimators))
    if isinstance(learner, BoostSettings):
        return replace(learner, learning_rate=0.35, n_folds=2, tol=3e-3, patience=3)
    return RidgeSettings(100) if isinstance(learner, RidgeSettings) else learner


def _at_scale(learner: Learner, n_rows: int, least_leaf: int) -> Learner:
    if isinstance(learner, ForestSettings):
        share = min(1, _ROWS_FOR_A_TREE / n_rows)
        return replace(learner, least_leaf=max(least_leaf, learner.least_leaf), bag_share=share)
    if isinstance(learner, BoostSettings):
        return replace(
            learner, learning_rate=0.2, n_folds=4, tol=3e-4, patience=5, rows_per_root=50
        )
    return learner
