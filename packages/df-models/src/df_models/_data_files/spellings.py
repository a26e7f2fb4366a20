"""What the text of one cell can mean, as a number or as a date.

Each function returns the cell's value under every convention that can spell it so: none for a
cell of another kind, and two different values for an ambiguous cell.
"""

import re
import unicodedata
from datetime import UTC, datetime

from dateutil import parser

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_NUMBERS = {
    convention: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+)"
        rf"(?:[{point}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d+)?(?P<percent> ?%)?"
    )
    for convention, point, thousands in [("point", ".", ","), ("comma", ",", ".")]
}
_NEGATIVE = re.compile(r"[-\u2212](.+)|\((.+)\)|(.+)-")

_TIME = r"(?:[T, ]+\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|[+-]\d\d:?\d*))?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?" + _TIME, re.IGNORECASE)
_NAMED_MONTH = re.compile(
    rf"(?:\d\d?[- ]{_MONTH}|{_MONTH} \d\d?),?[- ](?:\d\d){{1,2}}{_TIME}", re.IGNORECASE
)
# A short year needs slashes: 1.2.10 is more likely a version, and 10-12-14 a code.
_YEAR_LAST = re.compile(
    r"(\d\d?)[-/.](\d\d?)(?:[-/.]\d{4}|/\d\d)" + _TIME,
    re.IGNORECASE,
)


def number_readings(text: str) -> dict[str, float]:
    """Read `text` with a decimal "point" and with a decimal "comma"."""
    text = unicodedata.normalize("NFKC", text)  # full-width digits, no-break spaces
    negative = _NEGATIVE.fullmatch(text)
    unsigned = "".join(negative.groups("")) if negative else text.removeprefix("+")
    readings = {}
    for convention, pattern in _NUMBERS.items():
        match = pattern.fullmatch(unsigned)
        if match and (match["whole"] or match["fraction"]):
            parts = match.groupdict("")
            whole = "".join(filter(str.isdigit, parts["whole"]))
            value = float(f"{whole}.{parts['fraction']}{parts['exponent']}")
            readings[convention] = (-value if negative else value) / (
                100 if match["percent"] else 1
            )
    return readings


def date_readings(text: str) -> dict[str, float]:
    """Read `text` "day-first" and "month-first", as seconds since 1970; no time zone means UTC."""
    try:
        if _YEAR_FIRST.fullmatch(text) or _NAMED_MONTH.fullmatch(text):
            return dict.fromkeys(["day-first", "month-first"], _seconds(text, day_first=False))
        if match := _YEAR_LAST.fullmatch(text):
            months = {"day-first": int(match[2]), "month-first": int(match[1])}
            return {
                order: _seconds(text, day_first=order == "day-first")
                for order, month in months.items()
                if month <= 12
            }
    except ValueError:  # shaped like a date, but not in the calendar
        return {}
    return {}


def _seconds(text: str, *, day_first: bool) -> float:
    try:
        moment = datetime.fromisoformat(text)  # the usual spelling, a hundred times as fast
    except ValueError:
        moment = parser.parse(text, dayfirst=day_first)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds()
