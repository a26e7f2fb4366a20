"""The calendar of a date column. Seconds since 1970 only say what is earlier and what is later."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cascade_core._constructors.columns.selection import (
    check_columns,
    columns_of_kind,
    read_columns,
    single_sources,
)
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.arrays import Floats, Indices, Matrix
from cascade_core._runtime.checks import require, require_array

PARTS = ("weekday", "hour", "month")
_DAY = 86400
_WEEKDAY_OF_EPOCH = 3  # 1 January 1970 was a Thursday.
_FARTHEST = 1e15  # Seconds that numpy can still turn into months.


@dataclass(frozen=True, eq=False)
class Calendar:
    """Output i is `PARTS[parts[i]]` of the date in `columns[i]`, in UTC.

    Monday is 0, January is 1, and half past nine is 9.5.
    """

    columns: Indices
    parts: Indices
    n_columns: int

    def transform(self, values: Matrix, /) -> Floats:
        """Return the calendar of new rows. A missing date has none."""
        seconds = read_columns(values, self.columns).clip(-_FARTHEST, _FARTHEST)
        days, since_midnight = np.divmod(np.nan_to_num(seconds), _DAY)
        months = days.astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)
        choices = [(days + _WEEKDAY_OF_EPOCH) % 7, since_midnight / 3600, months % 12 + 1]
        return np.where(np.isnan(seconds), np.nan, np.choose(self.parts, choices))

    def sources(self) -> sparse.csr_array:
        """Each part comes from its date."""
        return single_sources(self.columns, self.n_columns)

    def check(self, n_columns: int, /) -> None:
        """Raise ValueError unless the arrays agree with each other and with the table."""
        check_columns(self.columns, self.n_columns, n_columns)
        require_array("the calendar's parts", self.parts, np.int64, len(self.columns))
        require(np.isin(self.parts, range(len(PARTS))).all(), "a part of the calendar is unknown")


@dataclass(frozen=True)
class CalendarConstructor:
    """Adds the weekday, the hour and the month of each date column, where they vary."""

    keeps_input: bool = True

    def variant(self, layer: int, /) -> str:
        """One calendar serves every layer."""
        return "all layers"

    def construct(self, data: LayerData, /) -> tuple[Calendar, Floats]:
        """Return the step, and the training rows' calendar."""
        dates = np.array(columns_of_kind(data.table, "date"), np.int64)
        columns = dates.repeat(len(PARTS))
        parts = np.arange(len(columns), dtype=np.int64) % len(PARTS)
        width = len(data.table.columns)
        made = Calendar(columns, parts, width).transform(data.table.values)
        varies = np.fmax.reduce(made, axis=0) > np.fmin.reduce(made, axis=0)
        return Calendar(columns[varies], parts[varies], width), made[:, varies]
