"""What is known of the rows that train a layer."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.folds import HoldOut
from cascade_core._data.table import Table
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._runtime.budget import Budget
from cascade_core._runtime.monitor import Monitor


@dataclass(frozen=True, eq=False)
class LayerData:
    """What learners and constructors are given: the layer's rows, and what is known of them."""

    layer: int
    """The layer's number, from 1."""
    table: Table
    """The original columns, or those of the last constructor in the chain that replaced them."""
    targets: Targets
    classes: NDArray[Any] | None
    """The names of the class numbers in `targets`; None in regression."""
    hold_out: HoldOut
    """The groups and folds that held-out output must respect."""
    enhanced: NDArray[np.float32] | None
    """The previous layer's held-out vectors side by side; None at layer 1."""
    prediction: Floats | None
    """The previous layer's held-out prediction; None at layer 1."""
    rng: np.random.Generator
    n_jobs: int | None
    monitor: Monitor
    budget: Budget = field(default_factory=Budget)

    def take(self, rows: Indices) -> "LayerData":
        """Return the same for some of the rows."""
        return replace(
            self,
            table=self.table._replace(values=self.table.values[rows]),
            targets=self.targets.take(rows),
            hold_out=self.hold_out.take(rows),
            enhanced=None if self.enhanced is None else self.enhanced[rows],
            prediction=None if self.prediction is None else self.prediction[rows],
        )
