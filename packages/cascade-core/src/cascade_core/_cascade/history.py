"""What a fit records about each layer."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class LayerRecord:
    """One layer that was grown, whether or not the cascade kept it.

    Attributes
    ----------
    layer : int
        Its number, from 1.
    rows, columns, trees : int
        The training rows that reached it, the columns that it read, and its trees.
    score : float
        The score of the cascade that ends here: on the validation set if one was given, else on
        the held-out predictions of all training rows, each at the layer where it left.
    gate : float or None
        The confidence at which rows leave; infinity if none does, and None without a screen.
    seconds : float
        The time taken, with that of its constructors.
    kept : bool
        Whether it is part of the model.
    confidence, correct : arrays or None
        For the rows that reached it, most confident first: the largest held-out probability, and
        whether that was the true class. None in regression.
    """

    layer: int
    rows: int
    columns: int
    trees: int
    score: float
    gate: float | None
    seconds: float
    kept: bool = False
    confidence: Floats | None = field(default=None, repr=False)
    correct: NDArray[np.bool_] | None = field(default=None, repr=False)

    def __str__(self) -> str:
        gate = "" if self.gate is None else f", gate {self.gate:.3f}"
        return (
            f"Layer {self.layer}: {self.rows:,} rows, {self.columns:,} columns, "
            f"score {self.score:.4f}{gate}, {self.seconds:.1f} s"
        )
