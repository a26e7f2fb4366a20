"""From the cells of any frame or file to typed columns, or to an error that names a cell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.cells import Cells, Levels, Numbers, find_levels
from cascade_core._data.kinds import infer_kind
from cascade_core._data.number_spellings import usual_decimal_mark
from cascade_core._data.readings import (
    NO_TEXT,
    NO_VALUE,
    Readings,
    read_dates_both_ways,
    read_numbers_both_ways,
    read_plain_column,
    read_truths,
    without_markers,
)
from cascade_core._data.table import Column, Convention, Kind
from cascade_core._data.values import as_number, spell, tidy

_MEASURED = ("number", "boolean", "date")


class Unread(NamedTuple):
    """A column's cells, and what the column was in training; None if this is the training."""

    name: str
    cells: Cells | list[Any]
    """A list is a file's text, with "" or None for a gap."""
    trained: Column | None = None


class Fault(NamedTuple):
    """Cells of one column that cannot be read. `cell` is the first of them."""

    column: Unread
    kind: Kind
    problem: Literal["stray", "ambiguous", "infinite"]
    rows: NDArray[np.intp]
    cell: object


@dataclass(kw_only=True, eq=False)
class CellReader:
    """Reads the columns of one table, in one batch or several.

    A cell with one meaning always gets that meaning. An ambiguous one, such as 1,234 or
    01/02/2024, follows the first of these that tells, and is refused if none does:

    1. `decimal` or `date_order`.
    2. The column's other cells or, for the decimal mark, those of the other columns.
    3. What the model remembers of the column.
    4. The usual meaning, which 1.234 and $1,234 have.

    Without `trusts_other_rows`, 2 can only get a cell refused, so that no row's value depends on
    its batch. A subclass may word the faults for its own users, or let them pass as missing cells.
    """

    decimal: Convention | None = None
    date_order: Convention | None = None
    missing: tuple[str, ...] = ()
    """Spellings of a missing cell, beside the usual ones and those that the model remembers."""
    points_may_group: bool = False
    """Whether there is reason to think that 1.234 may be over a thousand."""
    trusts_other_rows: bool = True

    _shown: dict[str, set[Convention]] = field(default_factory=lambda: defaultdict(set), init=False)
    _decimal_marks: set[Convention] = field(default_factory=set, init=False)

    def read(self, columns: Iterable[Unread]) -> Iterator[tuple[int, Cells]]:
        """Yield each column's index and typed cells. Those that need the others' say come last."""
        waiting = []
        for index, column in enumerate(columns):
            readings = self._read_both_ways(column)
            if not isinstance(readings, Readings):
                yield index, readings
                continue
            shown = readings.shown()
            self._shown[column.name] |= shown
            self._decimal_marks |= shown & {"point", "comma"}
            if not shown and readings.ambiguous().any():
                waiting.append((index, column, readings))
            else:
                yield index, self._settle(column, readings)
        for index, column, readings in waiting:
            yield index, self._settle(column, readings)

    def refuse(self, fault: Fault) -> None:
        """Raise ValueError. If an override returns, the cells count as missing."""
        name, cell, held = fault.column.name, f"{fault.cell!r:.60}", f"{fault.kind}s"
        if fault.problem == "infinite":
            raise infinity_error(name)
        if fault.problem == "ambiguous":
            raise ValueError(
                f"{cell} in row {fault.rows[0]} of column {name!r} can be read in two ways. "
                f"Convert the column from text to {held}."
            )
        if fault.column.trained:
            raise ValueError(f"Column {name!r} held {held} in training, but now has {cell}.")
        raise ValueError(
            f"Column {name!r} holds {held}, but row {fault.rows[0]} has {cell}. Correct such cells "
            "or make them missing. If the values are categories, give the column a categorical "
            "dtype."
        )

    def note_words(self, name: str, kind: Kind, words: list[object]) -> None:
        """Hear that a column is taken as words, though many of its cells are of this kind."""

    def _read_both_ways(self, column: Unread) -> Readings | Cells:
        name, cells, trained = column
        expects_commas = (self.decimal or (trained and trained.convention)) == "comma"
        if isinstance(cells, list):
            may_be_plain = not expects_commas and (trained is None or trained.kind == "number")
            if may_be_plain and (plain := read_plain_column(cells)):
                return plain
            cells = find_levels(cells)
        if isinstance(cells, Numbers):
            return self._checked(column, cells)
        if markers := self._markers(column):
            cells = cells.renamed(lambda level: None if tidy(spell(level)) in markers else level)
        if trained is None:
            is_settled = cells.categorical or cells.are_words
            return cells if is_settled else self._infer(name, cells, expects_commas)
        if trained.kind not in _MEASURED:
            return cells
        cells = without_markers(cells, NO_VALUE)
        if trained.kind == "date":
            return read_dates_both_ways(cells, trained.first_year, may_guess=False)
        if trained.kind == "boolean":
            return read_truths(cells)
        return read_numbers_both_ways(cells, expects_commas=expects_commas)

    def _infer(self, name: str, cells: Levels, expects_commas: bool) -> Readings | Levels:
        readings, nearly = infer_kind(cells, expects_commas=expects_commas)
        # Alone, "None" or "-" may be all that a column of words has to say.
        if readings is not None and (readings.cells.levels or not cells.levels):
            return readings
        if nearly is not None:
            words = [nearly.cells.levels[at] for at in np.flatnonzero(nearly.words())]
            self.note_words(name, nearly.kind, words)
        tidied = cells.renamed(lambda level: tidy(spell(level)))
        return without_markers(tidied, NO_TEXT)._replace(are_words=True)

    def _settle(self, column: Unread, readings: Readings) -> Numbers:
        cells, ambiguous = readings.cells, readings.ambiguous()
        convention = self._convention(column, readings, ambiguous)
        values = readings.under(convention)
        faulty: dict[Literal["stray", "ambiguous"], NDArray[np.bool_]] = {"stray": readings.words()}
        if convention is None:
            faulty["ambiguous"] = ambiguous
        elif ambiguous.any():
            self._shown[column.name].add(convention)  # A later batch must not be read otherwise.
        for problem, levels in faulty.items():
            if levels.any():
                rows = cells.rows_of(levels)
                first = cells.levels[cells.codes[rows[0]]]
                self.refuse(Fault(column, readings.kind, problem, rows, first))
                values[levels] = np.nan
        if readings.are_plain and not (self.decimal or self.points_may_group):
            convention = None
        return self._checked(column, Numbers(cells.spread(values), readings.kind, convention))

    def _convention(
        self, column: Unread, readings: Readings, ambiguous: NDArray[np.bool_]
    ) -> Convention | None:
        if readings.kind == "boolean":
            return None
        if given := self.date_order if readings.kind == "date" else self.decimal:
            return given
        shown = self._shown[column.name]
        if self.trusts_other_rows:
            if shown:
                return _only(shown)
            if readings.kind == "number" and len(self._decimal_marks) == 1:
                return _only(self._decimal_marks)
        expected = column.trained.convention if column.trained else None
        if expected is None and readings.kind == "number":
            texts = (readings.cells.levels[at] for at in np.flatnonzero(ambiguous))
            doubt = self.points_may_group
            expected = _only({usual_decimal_mark(x, points_may_group=doubt) for x in texts})
        return expected if shown <= {expected} else None

    def _markers(self, column: Unread) -> tuple[str, ...]:
        return self.missing + (column.trained.missing if column.trained else ())

    def _checked(self, column: Unread, cells: Numbers) -> Numbers:
        """Refuse infinities, and make a marker such as -999 missing however it came."""
        if cells.kind == "number" and (markers := self._markers(column)):
            numbers = np.array([as_number(marker) for marker in markers], np.float64)
            if (found := np.isin(cells.values, numbers)).any():
                cells = cells._replace(values=np.where(found, np.nan, cells.values))
        is_number = column.trained is None or column.trained.kind in _MEASURED
        if is_number and cells.values.dtype.kind == "f" and (found := np.isinf(cells.values)).any():
            rows = np.flatnonzero(found)
            self.refuse(Fault(column, cells.kind, "infinite", rows, str(cells.values[rows[0]])))
            return cells._replace(values=np.where(found, np.nan, cells.values))
        return cells


def infinity_error(name: str) -> ValueError:
    """Return the error for a column that has an infinite number."""
    return ValueError(
        f"Column {name!r} contains infinity. Give a finite number, or NaN for a missing value."
    )


def _only(conventions: set[Convention] | set[Convention | None]) -> Convention | None:
    return next(iter(conventions)) if len(conventions) == 1 else None
