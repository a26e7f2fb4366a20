"""A column's distinct cells read as one kind, under both of that kind's conventions."""

import re
from collections.abc import Set
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.cells import Levels
from cascade_core._data.date_spellings import first_year_around, guess_first_year, split_date
from cascade_core._data.number_spellings import CURRENCY, read_number
from cascade_core._data.table import Convention, Kind
from cascade_core._data.values import as_date, as_number, as_truth
from cascade_core._runtime.arrays import Floats

SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
NO_TEXT = {"?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>"} | SPREADSHEET_ERRORS
"""What stands for a missing cell in any column."""
NO_VALUE = NO_TEXT | {
    "-",
    "--",
    ".",
    "\u2013",
    "\u2014",
    "na",
    "NAN",
    "NaT",
    "None",
    "none",
    "Null",
}
NO_VALUE |= {r"\N"}
"""The others may well be categories, but among numbers or dates they can only mean no value."""

_NOT_PLAIN = re.compile(r"[^0-9.eE+\- ]")
_PADDED = re.compile(r" 0\d")
# A point that cannot be one between thousands, in cells that are joined by spaces.
_SURE_POINT = re.compile(r"\.(?:(?!\d{3} )|(?<=[ +-]0\.)|(?<=\d{4}\.)|(?<=[ +-]\.))")


class Readings(NamedTuple):
    """The two values of each level: NaN for none, and different ones if it is ambiguous."""

    cells: Levels
    kind: Kind
    values: Floats
    """Of shape (2, levels): under each of `conventions`."""
    are_plain: bool = False
    """Whether all are numbers as a program writes them, which shows no habit worth remembering."""

    @property
    def conventions(self) -> tuple[Convention, Convention]:
        """The names of the two ways to read this kind."""
        return ("day-first", "month-first") if self.kind == "date" else ("point", "comma")

    def words(self) -> NDArray[np.bool_]:
        """Tell which levels are not of this kind."""
        return np.asarray(np.isnan(self.values[0]) & np.isnan(self.values[1]))

    def ambiguous(self) -> NDArray[np.bool_]:
        """Tell which levels have two meanings."""
        return np.asarray((self.values[0] < self.values[1]) | (self.values[0] > self.values[1]))

    def shown(self) -> set[Convention]:
        """Return the conventions that some level can only be read by."""
        first, second = np.isnan(self.values)
        needed = (second & ~first).any(), (first & ~second).any()
        return {name for name, is_needed in zip(self.conventions, needed, strict=True) if is_needed}

    def under(self, convention: Convention | None) -> Floats:
        """Return each level's value. One with a single meaning has it under any convention."""
        preferred, other = self.values[::-1] if convention == self.conventions[1] else self.values
        return np.asarray(np.where(np.isnan(preferred), other, preferred))


def without_markers(cells: Levels, markers: Set[str]) -> Levels:
    """Make the cells missing that hold only one of these markers."""
    try:
        if markers.isdisjoint(map(str.strip, cells.levels)):
            return cells
    except TypeError:  # Not all are text.
        pass
    return cells.renamed(lambda x: None if isinstance(x, str) and x.strip() in markers else x)


def read_numbers_both_ways(cells: Levels, *, expects_commas: bool = False) -> Readings:
    """Read levels as numbers. Amounts in a second currency are none: they cannot be compared."""
    if not expects_commas and (plain := _read_plain(cells)):
        return plain
    values = _as_rows(list(map(_number_both_ways, cells.levels)))
    readable = np.flatnonzero(~np.isnan(values).all(axis=0))
    signs = {at: found[0] for at in readable if (found := CURRENCY.search(str(cells.levels[at])))}
    first_sign = next(iter(signs.values()), None)
    values[:, [at for at, sign in signs.items() if sign != first_sign]] = nan
    return Readings(cells, "number", values)


def read_truths(cells: Levels) -> Readings:
    """Read levels as booleans: true and false in any case, or numbers."""
    values = np.array([as_truth(level) for level in cells.levels], np.float64)
    return Readings(cells, "boolean", np.array([values, values]))


def read_dates_both_ways(cells: Levels, first_year: int | None, *, may_guess: bool) -> Readings:
    """Read levels as dates. A two-digit year needs `first_year`, or else a guess at it."""
    values = np.array([[as_date(level) for level in cells.levels]] * 2, np.float64)
    others = ((at, cells.levels[at]) for at in np.flatnonzero(np.isnan(values[0])).tolist())
    written = {at: day for at, x in others if isinstance(x, str) and (day := split_date(x))}
    whole = {at: day.read(0) for at, day in written.items() if day.has_century}
    values[:, list(whole)] = _as_rows(list(whole.values()))
    short = {at: day for at, day in written.items() if not day.has_century}
    if short and may_guess and np.isnan(values).all():
        first_year = guess_first_year(day.year for day in short.values())
    elif short and may_guess:
        first_year = first_year_around(values)
    if first_year is not None:
        values[:, list(short)] = _as_rows([day.read(first_year) for day in short.values()])
    return Readings(cells, "date", values)


def read_plain_column(texts: list[Any]) -> Readings | None:
    """Take a short cut, if text is only plain numbers and gaps: equal cells need not be found."""
    present = list(filter(None, texts))
    codes = np.arange(len(texts))
    if len(present) < len(texts):
        is_present = np.fromiter(map(bool, texts), bool, len(texts))
        codes = np.where(is_present, is_present.cumsum() - 1, -1)
    return _read_plain(Levels(codes, present)) if present else None


def _read_plain(cells: Levels) -> Readings | None:
    """Convert numbers such as 12 and -0.5 in bulk. Return None if any needs a closer look."""
    try:
        joined = f" {' '.join(cells.levels)} "
        has_points = "." in joined
        if _NOT_PLAIN.search(joined) or _PADDED.search(joined):
            return None
        if has_points and not _SURE_POINT.search(joined):
            return None
        values = np.array(cells.levels, np.float64)
    except (TypeError, ValueError):
        return None
    both = np.array([values, values * nan if has_points else values])
    return Readings(cells, "number", both, are_plain=True)


def _number_both_ways(level: Any) -> tuple[float, float]:
    if isinstance(level, str) and "inf" not in level.lower():
        return read_number(level)
    number = as_number(level)
    return (nan, nan) if number is None else (number, number)


def _as_rows(pairs: list[tuple[float, float]]) -> Floats:
    return np.array(pairs, np.float64).reshape(-1, 2).T
