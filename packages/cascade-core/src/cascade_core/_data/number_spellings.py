"""What text can mean as a number, with a decimal point and with a decimal comma."""

import re
import unicodedata
from math import isnan, nan

from cascade_core._data.table import Convention

CURRENCY = re.compile(r"(?:[A-Z]{1,2})?\$|[¢-¥\u0e3f\u20a0-\u20c0]")

_SIGN = f"(?:{CURRENCY.pattern})"
_AMOUNT = re.compile(rf"([-+\u2212(]?){_SIGN} *(.+)|(.+?) *{_SIGN}([-)]?)")
_NEGATIVE = re.compile(r"[-\u2212](.+)|\((.+)\)|(.+)-")
_UNSIGNED = [
    re.compile(
        # Digits are grouped in threes, or as in India's 12,34,567.
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{point}](\d*))?([eE][+-]?\d+)?( ?%)?"
    )
    for point, group in (".,", ",.")
]
_NOT_DIGITS = re.compile(r"\D")
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d+) days?,? \+?)?(?P<minus>-)?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
_WHOLE_DAYS = re.compile(r"(-?\d+) days?")
DAY = 86400


def read_number(text: str) -> tuple[float, float]:
    """Return the value with a decimal point and with a decimal comma; NaN where it has none.

    >>> read_number("$1,234"), read_number("(1,5)"), read_number("1:30 PM")
    ((1234.0, 1.234), (nan, -1.5), (48600.0, 48600.0))
    """
    text = unicodedata.normalize("NFKC", text).strip()  # Full-width digits, no-break spaces.
    if ":" in text or "day" in text:
        days = _WHOLE_DAYS.fullmatch(text)
        seconds = float(days[1]) * DAY if days else read_clock(text)
        return seconds, seconds
    if CURRENCY.search(text) and (amount := _AMOUNT.fullmatch(text)):
        text = "".join(amount.groups(""))
    negative = _NEGATIVE.fullmatch(text)
    unsigned = "".join(negative.groups("")) if negative else text.removeprefix("+")
    point, comma = (_value(pattern.fullmatch(unsigned)) for pattern in _UNSIGNED)
    return (-point, -comma) if negative else (point, comma)


def number_in(text: str) -> float | None:
    """Return a number that the text can mean, the smaller if there are two; or None."""
    return min((value for value in read_number(text) if not isnan(value)), default=None)


def read_clock(text: str) -> float:
    """Return the seconds of a time of day or a duration (9:30, 2 days 01:00:00), or NaN."""
    if not (match := _CLOCK.fullmatch(text)):
        return nan
    days, minus, hours, minutes, seconds, half = match.groups("")
    hour = float(hours)
    if half:
        hour = hour % 12 + 12 * (half in "pP") if hour <= 12 else nan
    clock = 3600 * hour + 60 * int(minutes) + float(seconds.replace(",", ".") or 0)
    return float(days or 0) * DAY + (-clock if minus else clock)


def usual_decimal_mark(text: str, *, points_may_group: bool) -> Convention | None:
    """Return what a number with two meanings has when nothing else tells, or None if in doubt."""
    if currency := CURRENCY.search(text):
        # Money has no three decimals, except for prices such as $3.459 a gallon.
        return "comma" if "." in text and currency[0] not in ("$", "£") else "point"
    return "point" if "." in text and not points_may_group else None


def _value(match: re.Match[str] | None) -> float:
    if not (match and (match[1] or match[2])):
        return nan
    whole, fraction, exponent, percent = match.groups("")
    digits = whole if whole.isdecimal() else _NOT_DIGITS.sub("", whole)
    return float(f"{digits}.{fraction}{exponent}") / (100 if percent else 1)
