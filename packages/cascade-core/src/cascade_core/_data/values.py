"""What a single cell means, whichever library or Python type it came in."""

import math
import re
import unicodedata
from collections.abc import Hashable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.arrays import Floats

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNSEEN = str.maketrans("\xa0\u202f", "  ", "\u200b\ufeff")
_TRUTHS = {"true": 1.0, "false": 0.0}


def is_missing(value: Any) -> bool:
    """Tell whether a cell is None, NaN, NaT, NA or blank text."""
    return not value.strip() if isinstance(value, str) else is_null(value)


def is_null(value: Any) -> bool:
    """Tell whether a value is None, NaN, NaT or NA. Blank text is a value, as a label may be."""
    # pandas's NA has no truth value, so it can only be told by its type.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def is_readable(value_type: type) -> bool:
    """Tell whether cells of this type are single values, which can at least be categories."""
    refused = (complex, np.complexfloating, tuple, frozenset)
    return issubclass(value_type, Hashable) and not issubclass(value_type, refused)


def as_number(value: Any) -> float | None:
    """Return the number that a cell is or spells, or None."""
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value.strip()) else None
    if isinstance(value, np.timedelta64):
        return float(as_seconds(np.asarray(value)))
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value, UTC) - _EPOCH
    if isinstance(value, timedelta):
        return value.days * 86400 + value.seconds + value.microseconds / 1e6
    if not isinstance(value, float | Real | Decimal | np.bool_):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf


def as_truth(value: Any) -> float | None:
    """Like `as_number`, and also read "true" and "false" in any letter case."""
    word = value.strip().lower() if isinstance(value, str) else ""
    return _TRUTHS[word] if word in _TRUTHS else as_number(value)


def as_date(value: Any) -> float | None:
    """Return the seconds since 1970 of a date or its ISO text, or None. No zone means UTC."""
    if isinstance(value, np.datetime64):
        return float(as_seconds(np.asarray(value)))
    if isinstance(value, str) and _ISO_DATE.match(value.strip()):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            return None
    if not isinstance(value, date):
        return None
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return as_number((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH)


def as_seconds(times: NDArray[Any]) -> Floats:
    """Turn numpy dates or durations into seconds, rounded alike whatever their unit."""
    whole = times.astype(f"{times.dtype.kind}8[s]")
    fraction = (times - whole) / np.timedelta64(1, "s")  # NaT gives NaN.
    seconds: Floats = whole.astype(np.int64) + fraction
    return seconds


def tidy(text: str) -> str:
    """Remove differences that nobody sees: outer and no-break spaces, how accents are stored."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_UNSEEN)
    return text.rstrip("\0").strip()  # Exports of fixed width pad with NUL.


def name_key(name: object) -> str:
    """Return what all spellings of a column's name share."""
    return tidy(str(name)).casefold()


def spell(value: Any) -> str:
    """Return a cell's name as a category. 3 and 3.0 are one: a gap turns integers into floats."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)
