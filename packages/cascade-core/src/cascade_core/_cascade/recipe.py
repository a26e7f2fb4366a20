"""What a cascade is to grow, and how its learners change from layer to layer."""

from dataclasses import dataclass, replace

from cascade_core._cascade.blending import Vectors
from cascade_core._cascade.layer import Learner
from cascade_core._cascade.seams import Wiring
from cascade_core._cascade.signal import unexplained_share
from cascade_core._data.targets import Targets
from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.network_fitting import NetworkSettings
from cascade_core._learners.ridge import RidgeSettings
from cascade_core._runtime.budget import Budget
from cascade_core._trees.boosting import BoostSettings
from cascade_core._trees.settings import ForestSettings

_MOST_BOOSTED_CLASSES = 32
"""One small tree a round cannot tell more classes apart, and its cost grows with each."""
_MANY_ROWS = 15_000
_MOST_ENHANCED_CELLS = 1 << 25
"""A further layer would hold several copies of larger vectors than these, for little gain."""
_MOST_STACKED_CLASSES = 100
"""Trees on class vectors split off one class at a time, so their cost grows as its square."""


@dataclass(frozen=True)
class Recipe:
    """An estimator's parameters, checked."""

    learners: tuple[Learner, ...]
    final_estimator: Learner | None
    wiring: Wiring
    ridge_scores: bool
    noisy_leaf_size: int
    require_signal: bool
    calibrate: bool
    blend_layers: bool
    large_table: int | None
    scans: bool
    max_layers: int
    patience: int
    tol: float
    budget: Budget

    @property
    def reads_only_codes(self) -> bool:
        """Whether all the learners are our own, which have no use for added columns' numbers."""
        own = ForestSettings | BoostSettings | NetworkSettings | None
        return all(isinstance(each, own) for each in (*self.learners, self.final_estimator))

    def is_large(self, targets: Targets, is_sparse: bool) -> bool:
        """Tell whether time is to be spent only where it pays.

        Many classes count as more rows. A sparse table is always large: its trees are far deeper.
        """
        size = len(targets.labels) * max(1, targets.n_outputs / 10)
        return self.large_table is not None and (size > self.large_table or is_sparse)

    def affords_a_layer_on(self, vectors: Vectors) -> bool:
        """Tell whether another layer may read these vectors."""
        is_small = (
            vectors.size <= _MOST_ENHANCED_CELLS and vectors.shape[2] <= _MOST_STACKED_CLASSES
        )
        return is_small or self.large_table is None

    def learners_for(self, data: LayerData, n_all_rows: int, is_large: bool) -> list[Learner]:
        """Return one layer's learners.

        Forests get more trees as rows leave, so that every layer does the work of the first. And
        they get larger leaves where the rows are mostly noise, which small ones would only store.
        """
        learners = self._taking_part(data, is_large)
        if data.enhanced is None or data.prediction is None:
            return learners
        n_rows, n_columns = data.table.values.shape
        work = n_rows / n_all_rows * (n_columns + data.enhanced.shape[1]) / n_columns
        growth = min(self.wiring.max_tree_growth, 1 / min(1, work))
        least_leaf = self.least_leaf(unexplained_share(data.prediction, data.targets))
        return [
            replace(each, n_estimators=round(each.n_estimators * growth), least_leaf=least_leaf)
            if isinstance(each, ForestSettings)
            else each
            for each in learners
        ]

    def _taking_part(self, data: LayerData, is_large: bool) -> list[Learner]:
        """Deeper down, only forests repay their time, unless an audition is there to decide."""
        has_many_classes = data.classes is not None and len(data.classes) > _MOST_BOOSTED_CLASSES
        last_boosted = 2 if data.targets.is_regression else 1
        sit_out: list[type] = [NetworkSettings] * (data.layer > 1 and not self.scans)
        if has_many_classes or (data.layer > last_boosted and not is_large):
            sit_out.append(BoostSettings)
        learners = [each for each in self.learners if type(each) not in sit_out] or [*self.learners]
        if len(data.targets.labels) > _MANY_ROWS:  # A fold's learner can then spare more of them.
            learners = [
                replace(each, n_folds=4)
                if isinstance(each, BoostSettings | NetworkSettings)
                else each
                for each in learners
            ]
        # Given many rows of each class, a network learns what the ridge scores would, and sooner.
        has_network = any(isinstance(each, NetworkSettings) for each in learners)
        is_replaced = is_large and has_network and not has_many_classes
        wants_ridge = self.ridge_scores and data.layer == 1 and not is_replaced
        return learners + [RidgeSettings()] * wants_ridge

    def least_leaf(self, noise: float) -> int:
        """Return the fewest rows in a leaf, where this share of the variance is unexplained."""
        return round(self.noisy_leaf_size * min(1, noise) ** 2)
