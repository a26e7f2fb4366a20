"""What text can mean as a date, with the day first and with the month first."""

import re
from collections.abc import Iterable
from datetime import date
from math import nan
from typing import NamedTuple

import numpy as np

from cascade_core._data.number_spellings import DAY, read_clock
from cascade_core._runtime.arrays import Floats

USUAL_FIRST_YEAR = 1940
"""Where nothing else tells, two-digit years are taken to be around 1940 to 2039."""

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:[T, ]+(?P<clock>\d\d?:[\d:.,]+(?: ?[ap]\.?m\.?)?)"
    r"(?: ?(?:Z|UTC|GMT))? ?(?:(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?)?)?"
)
_EITHER_ORDER, *_ONE_ORDER = (
    re.compile(_WEEKDAY + form + _TIME, re.IGNORECASE)
    for form in (
        # A short year needs slashes: 1.2.10 is more likely a version, and 10-12-14 a code.
        r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)(?:/|[-.](?=\d{4}))" + _YEAR,
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"{_NTH}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[- ]{_NTH},?[- ]{_YEAR}",
    )
)
_EPOCH = date(1970, 1, 1).toordinal()
_FARTHEST = 1e15  # Seconds that numpy can still turn into years.


class WrittenDate(NamedTuple):
    """The fields of a date's text, which need not be in the calendar."""

    year: int
    has_century: bool
    month: int
    day: int
    may_swap: bool
    """Whether the month may be the day, as in 01/02/2024."""
    seconds: float
    """From that day's midnight in UTC."""

    def read(self, first_year: int) -> tuple[float, float]:
        """Return the seconds since 1970, day first and month first; NaN where there is no date."""
        year = self.year if self.has_century else first_year + (self.year - first_year) % 100
        day_first = _midnight(year, self.month, self.day) + self.seconds
        if not self.may_swap:
            return day_first, day_first
        return day_first, _midnight(year, self.day, self.month) + self.seconds


def split_date(text: str) -> WrittenDate | None:
    """Return the fields of text that is shaped like a date."""
    text = " ".join(text.split())
    for form in (_EITHER_ORDER, *_ONE_ORDER):
        if match := form.fullmatch(text):
            break
    else:
        return None
    year, month, day, clock, hours, minutes = match.group(
        "year", "month", "day", "clock", "hours", "minutes"
    )
    seconds = read_clock(clock) if clock else 0
    if seconds > DAY:
        return None
    if hours:
        seconds -= 3600 * int(hours) + 60 * int(hours[0] + (minutes or "0"))
    number = int(month) if month.isdecimal() else _MONTHS.get(month.lower(), 0)
    return WrittenDate(int(year), len(year) == 4, number, int(day), form is _EITHER_ORDER, seconds)


def guess_first_year(short_years: Iterable[int]) -> int:
    """Place two-digit years so that they lie close together: 98, 99, 00 and 01 are four years."""
    years = np.unique(list(short_years))
    gaps = np.diff(years, prepend=years[-1] - 100)
    earliest, half_span = int(years[gaps.argmax()]), (100 - int(gaps.max())) // 2
    return USUAL_FIRST_YEAR + (earliest + half_span - USUAL_FIRST_YEAR) % 100 - half_span


def first_year_around(seconds: Floats) -> int | None:
    """Return the first of the hundred years that have these dates in their middle, if they fit."""
    ends = np.clip([np.nanmin(seconds), np.nanmax(seconds)], -_FARTHEST, _FARTHEST)
    first, last = (ends.astype("M8[s]").astype("M8[Y]").astype(int) + 1970).tolist()
    return first - (99 - (last - first)) // 2 if last - first < 100 else None


def _midnight(year: int, month: int, day: int) -> float:
    try:
        return (date(year, month, day).toordinal() - _EPOCH) * DAY
    except (ValueError, OverflowError):
        return nan
