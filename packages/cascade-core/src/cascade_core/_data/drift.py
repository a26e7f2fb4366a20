"""Noticing that new rows have many more missing or unknown cells than the training rows had."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtrc

from cascade_core._data.table import Column
from cascade_core._runtime.arrays import Floats

MISSING, UNKNOWN = range(2)
_ALWAYS_ALLOWED = 0.05
_BY_CHANCE = 1e-3
_COLUMNS_SHOWN = 10


class DriftWarning(UserWarning):
    """New rows have many more missing or unknown cells than the training rows had."""


@dataclass(frozen=True, eq=False)
class Gaps:
    """How many cells of some rows told the model nothing. Those of several batches add up."""

    n_rows: int
    counts: Floats
    """Of shape (2, the user's columns): the cells that are `MISSING`, and those `UNKNOWN`."""
    examples: dict[int, str] = field(default_factory=dict)
    """An unknown cell of each column that has one."""

    def __add__(self, other: "Gaps") -> "Gaps":
        counts = self.counts + other.counts
        return Gaps(self.n_rows + other.n_rows, counts, other.examples | self.examples)

    def _beyond(self, usual: Floats) -> list[tuple[int, int]]:
        """List (position, `MISSING` or `UNKNOWN`) where the odds are clearly over twice usual."""
        allowed = (2 * usual + _ALWAYS_ALLOWED) / (1 + usual + _ALWAYS_ALLOWED)
        ways, positions = np.nonzero(self.counts > allowed * self.n_rows)
        chances = bdtrc(self.counts[ways, positions] - 1, self.n_rows, allowed[ways, positions])
        found = chances < _BY_CHANCE
        return sorted(zip(positions[found].tolist(), ways[found].tolist(), strict=True))

    def describe(self, usual: Floats, columns: Sequence[Column]) -> str | None:
        """Say which columns have many more gaps than their `usual` shares, if any do."""
        if not (found := self._beyond(usual)):
            return None
        names = {column.position: column.name for column in columns}
        lines = [
            f"- {names[at]!r}: {self.counts[way, at] / self.n_rows:.0%} "
            + (
                f"missing, against {usual[way, at]:.0%} in training"
                if way == MISSING
                else f"unknown, such as {self.examples[at]!r:.60}"
            )
            for at, way in found
        ]
        if len(lines) > _COLUMNS_SHOWN:
            lines[_COLUMNS_SHOWN:] = [f"- and {len(lines) - _COLUMNS_SHOWN} more"]
        title = (
            f"These {self.n_rows:,} rows have many more missing or unknown cells than the training "
            "rows had, so their predictions may be poor:"
        )
        return "\n".join([title, *lines])


def unmeasured_gaps(n_columns: int) -> Floats:
    """Return the usual shares for rows that were not counted: any may be missing, none unknown."""
    return np.array([np.ones(n_columns), np.zeros(n_columns)])
