"""The time budget of a fit."""

import math
import time
from dataclasses import dataclass
from typing import Self

from cascade_core._runtime.monitor import Monitor


class OutOfTimeError(Exception):
    """Raised through the work in hand, up to the cascade loop, when the time budget is spent."""


@dataclass(frozen=True)
class Budget:
    """The moment at which a fit should end, on the wall clock that a cluster's machines share."""

    deadline: float = math.inf

    @classmethod
    def starting_now(cls, seconds: float | None) -> Self:
        """Return a budget of so many seconds; for None, one without limit."""
        return cls(math.inf if seconds is None else time.time() + seconds)

    @property
    def is_spent(self) -> bool:
        """Whether the deadline has passed."""
        return time.time() > self.deadline


class Interrupting(Monitor):
    """Passes progress on, and abandons the work once the budget is spent.

    Work reports between its steps, which is also where it can safely be dropped. So a constructor
    keeps to `max_time` without knowing of it.
    """

    def __init__(self, monitor: Monitor, budget: Budget) -> None:
        super().__init__(monitor.verbose)
        self._monitor, self._budget = monitor, budget

    def begin_layer(self, number: int) -> None:
        """Pass the layer's number on."""
        self._monitor.begin_layer(number)

    def stage(self, name: str, total: int) -> None:
        """Begin a stage, if there is time left."""
        self._monitor.stage(name, total)
        self.advance(0)

    def advance(self, n: int = 1) -> None:
        """Count finished steps, and raise OutOfTimeError if there is no time for more."""
        self._monitor.advance(n)
        if self._budget.is_spent:
            raise OutOfTimeError

    def say(self, message: str) -> None:
        """Report one line."""
        self._monitor.say(message)
