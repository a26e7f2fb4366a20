"""What a cascade is to grow, and how its forests change from layer to layer."""

from dataclasses import dataclass, replace
from typing import Any

from cascade_core._cascade.seams import LayerData, Wiring
from cascade_core._cascade.signal import unexplained_share
from cascade_core._runtime.budget import Budget
from cascade_core._trees.settings import ForestSettings


@dataclass(frozen=True)
class Recipe:
    """An estimator's parameters, checked."""

    learners: tuple[Any, ...]
    """`ForestSettings`, or any scikit-learn estimators."""
    final_estimator: Any
    wiring: Wiring
    noisy_leaf_size: int
    require_signal: bool
    blend_layers: bool
    max_layers: int
    patience: int
    tol: float
    budget: Budget

    @property
    def has_only_forests(self) -> bool:
        """Whether every learner is one of our forests, which read codes and not numbers."""
        learners = (*self.learners, self.final_estimator)
        return all(isinstance(learner, ForestSettings | None) for learner in learners)

    def learners_for(self, data: LayerData, n_all_rows: int) -> tuple[Any, ...]:
        """Return one layer's learners.

        Forests get more trees as rows leave, so that every layer does the work of the first. And
        they get larger leaves where the rows are mostly noise, which small ones would only store.
        """
        if data.enhanced is None or data.prediction is None:
            return self.learners
        n_rows, n_columns = data.table.values.shape
        work = n_rows / n_all_rows * (n_columns + data.enhanced.shape[1]) / n_columns
        growth = min(self.wiring.max_tree_growth, 1 / min(1, work))
        noise = min(1, unexplained_share(data.prediction, data.targets))
        least_leaf = round(self.noisy_leaf_size * noise**2)
        return tuple(
            replace(each, n_estimators=round(each.n_estimators * growth), least_leaf=least_leaf)
            if isinstance(each, ForestSettings)
            else each
            for each in self.learners
        )
