"""The two seams of the cascade: constructors make a layer's columns, a screen lets rows leave."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from sklearn.base import clone

from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.arrays import Matrix
from cascade_core._runtime.checks import check_number


class Step(Protocol):
    """What a constructor has learnt. The model keeps it, to make the same columns for new rows."""

    def transform(self, values: Matrix, /) -> Matrix:
        """Return the constructed columns. A row's result must not depend on the other rows."""

    def sources(self) -> Any:
        """Return a matrix (constructed columns, input columns) whose rows sum to 1.

        It hands each constructed column's importance back to the columns that it was made from.
        """


class SavedStep(Step, Protocol):
    """A step that a model file can hold, and that must therefore check what it was given."""

    def check(self, n_columns: int, /) -> None:
        """Raise ValueError unless it is safe to transform `n_columns` columns."""


@runtime_checkable
class Constructor(Protocol):
    """Makes columns for a layer. It keeps no state: what it fits, it returns."""

    @property
    def keeps_input(self) -> bool:
        """Whether its columns go beside those that it read, or replace them."""

    def variant(self, layer: int, /) -> Hashable | None:
        """Return a key for the columns that this layer should get, or None to give it none.

        Layers with equal keys share their columns, so `construct` runs once for each key. Return
        a constant for columns that serve every layer, or `layer` to make new ones each time.
        """

    def construct(self, data: LayerData, /) -> tuple[Step, Matrix]:
        """Return the fitted step, and the training rows' columns, which may be held-out ones."""


class Screen(Protocol):
    """Chooses the confidence at which rows leave. A clone is fitted after each layer."""

    threshold_: float
    """Set by `fit`. Rows at least this confident leave; infinity keeps all."""

    def fit(self, confidence: Any, correct: Any, /) -> Any:
        """Learn from each held-out row's largest probability, and whether that class was right.

        Where the rows have weights, it is also given `sample_weight`.
        """


@dataclass(frozen=True)
class Wiring:
    """What is plugged into the seams."""

    constructors: tuple[Constructor, ...] = ()
    screen: Screen | None = None
    max_tree_growth: float = 1
    """As rows leave, a layer's trees may grow to this multiple, which keeps its work level."""

    def __post_init__(self) -> None:
        for constructor in self.constructors:
            if not isinstance(constructor, Constructor):
                raise ValueError(
                    "constructor must be a scikit-learn transformer, an object with keeps_input, "
                    f"variant and construct, or a list of them; got {constructor!r}."
                )
        if not (self.screen is None or hasattr(self.screen, "fit")):
            raise ValueError(f"screen must be a screener or None; got {self.screen!r}.")
        if self.screen is not None:  # So that a bad parameter of its own is refused at once.
            clone(self.screen, safe=False).fit(np.ones(1), np.ones(1, bool))
        check_number("max_tree_growth", self.max_tree_growth, low=1, high=1000)
