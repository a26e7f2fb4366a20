"""The two seams of the cascade: constructors make a layer's columns, a screen lets rows leave."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from cascade_core.checks import check_number
from cascade_core.monitor import Monitor
from cascade_core.table import Matrix, Table
from cascade_core.trees.bagging import HoldOut
from cascade_core.trees.targets import Targets


@dataclass(frozen=True, eq=False)
class LayerData:
    """What a constructor is given: the rows that train this layer, and what is known of them."""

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
    prediction: NDArray[np.float64] | None
    """The previous layer's held-out prediction; None at layer 1."""
    rng: np.random.Generator
    n_jobs: int | None
    monitor: Monitor


class Step(Protocol):
    """A fitted constructor: plain state that makes columns for new rows."""

    def transform(self, values: Matrix, /) -> Matrix:
        """Return the constructed columns. A row's result must not depend on the other rows."""

    def sources(self) -> Any:
        """Return a matrix (constructed columns, input columns) of where each column comes from."""

    def check(self, n_columns: int, /) -> None:
        """Raise ValueError unless it is safe to transform `n_columns` columns."""


@runtime_checkable
class Constructor(Protocol):
    """Makes columns for a layer. It keeps no state: what it fits, it returns."""

    @property
    def keeps_input(self) -> bool:
        """Whether its columns go beside those that it read, or replace them."""

    def variant(self, layer: int, /) -> Hashable | None:
        """Name what this layer needs, or None for nothing. Each name is constructed only once."""

    def construct(self, data: LayerData, /) -> tuple[Step, Matrix]:
        """Return the fitted step, and the training rows' columns, which may be held-out ones."""


@runtime_checkable
class Screen(Protocol):
    """Sets a gate on confidence. A clone is fitted after each layer, and its `threshold_` kept.

    Rows whose confidence is at least `threshold_` leave.
    """

    def fit(self, confidence: Any, correct: Any, sample_weight: Any = None) -> Any:
        """Set `threshold_` from held-out rows."""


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
                    "constructor must have keeps_input, variant and construct, or be a list of "
                    f"such objects; got {constructor!r}."
                )
        if not isinstance(self.screen, Screen | None):
            raise ValueError(f"screen must be a screener or None; got {self.screen!r}.")
        if self.screen is not None:  # So that a bad parameter of its own is refused at once.
            clone(self.screen, safe=False).fit(np.ones(1), np.ones(1, bool))
        check_number("max_tree_growth", self.max_tree_growth, low=1, high=1000)
