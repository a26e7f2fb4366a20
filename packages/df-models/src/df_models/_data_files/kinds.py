"""Decide from all its cells whether a training column holds numbers, dates, booleans or text."""

import logging
from collections.abc import Callable

import polars as pl

from df_models._data_files.located import NO_VALUE, Cells
from df_models._data_files.source import listed
from df_models._data_files.spellings import date_readings, number_readings

log = logging.getLogger(__name__)

# Words among numbers are strays if they are few of the cells, or few of many distinct values.
STRAY_SHARE_OF_CELLS = 0.1
STRAY_SHARE_OF_VALUES = 0.2
MOST_CODES = 20


def infer_kind(cells: Cells) -> str:
    """Return "number", "date", "boolean", "category", or "text" if it may be an identifier.

    A column of numbers or dates with stray cells keeps its kind, so that reading it names them.
    """
    dtype = cells.values.dtype
    if dtype != pl.String:
        kinds = {pl.Boolean: "boolean", pl.Date: "date", pl.Datetime: "date"}
        return "number" if dtype.is_numeric() else kinds.get(dtype.base_type(), "category")
    present = cells.without(NO_VALUE).values.drop_nulls()
    not_plain = present.filter(present.cast(pl.Float64, strict=False).is_null())
    if not_plain.is_empty():
        return "text" if _are_padded_codes(present) else "number"
    if present.str.to_lowercase().is_in(["true", "false"]).all():
        return "boolean"
    for kind, doubtful, readings in [
        ("number", not_plain, number_readings),
        ("date", present, date_readings),
    ]:
        words = _unreadable(doubtful, readings)
        if _are_strays(words, present):
            return kind
        if 2 * len(words) <= len(present) or _are_few_values(words, present):
            log.warning(
                f"{cells.path}: column {cells.name!r} is read as text, since it has "
                f"{listed(words.unique(maintain_order=True).to_list())} among its {kind}s."
            )
            return "category" if _are_few_values(words, present) else "text"
    return "text"


def _are_padded_codes(present: pl.Series) -> bool:
    """Tell postcodes such as 02134 and 90210 from quantities, which nobody pads."""
    if not present.str.contains(r"^0\d+$").any():
        return False
    return present.str.len_bytes().n_unique() == 1 and present.str.contains(r"^\d+$").all()


def _unreadable(text: pl.Series, readings: Callable[[str], dict[str, float]]) -> pl.Series:
    return text.filter(~text.is_in([cell for cell in text.unique() if readings(cell)]))


def _are_strays(words: pl.Series, present: pl.Series) -> bool:
    if len(words) <= max(1, STRAY_SHARE_OF_CELLS * len(present)):
        return len(words) < len(present)
    return present.n_unique() > MOST_CODES and _are_few_values(words, present)


def _are_few_values(words: pl.Series, present: pl.Series) -> bool:
    return words.n_unique() <= STRAY_SHARE_OF_VALUES * present.n_unique()
