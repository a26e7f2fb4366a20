"""Regression targets on the scale that trees learn them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cascade_core.checks import require, require_array

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class TargetScale:
    """Centres each output and evens their spreads.

    Leaves are float32, which would lose a target with a large offset, such as a timestamp.
    """

    centres: Floats
    spreads: Floats
    is_flat: bool
    """Whether the user's `y` had one dimension, as predictions then have too."""

    @classmethod
    def of(cls, y: Floats) -> "TargetScale":
        """Measure a target of one or two dimensions."""
        outputs = y.reshape(len(y), -1)
        centres = np.quantile(outputs, 0.5, axis=0, method="lower")
        spreads = (np.abs(outputs - centres) / len(y)).sum(axis=0)
        return cls(centres, np.where(spreads > 0, spreads, 1), y.ndim == 1)

    def shrink(self, y: Floats) -> Floats:
        """Return targets of shape (rows, outputs) on the trees' scale."""
        return (y.reshape(len(y), -1) - self.centres) / self.spreads

    def restore(self, outputs: Floats) -> Floats:
        """Return the trees' outputs in the user's units and shape."""
        y = outputs * self.spreads + self.centres
        return y[:, 0] if self.is_flat else y

    def check(self) -> int:
        """Raise ValueError unless the arrays agree. Return the number of outputs."""
        require_array("the targets' centres", self.centres, np.float64, None)
        require_array("the targets' spreads", self.spreads, np.float64, len(self.centres))
        require(len(self.centres) > 0, "the model has no outputs")
        return len(self.centres)
