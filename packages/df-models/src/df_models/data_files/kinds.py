"""Decide from all its cells whether a training column holds numbers, dates, booleans or text."""

import logging
from collections.abc import Callable

import polars as pl

from df_models.data_files.cells import NO_VALUE, Cells
from df_models.data_files.source import listed
from df_models.data_files.spellings import date_readings, number_readings

log = logging.getLogger(__name__)

# Codes such as 2, 4 and "more" are few, and their words are about as common as their numbers.
MOST_CODES = 20
LEAST_SHARE_OF_WORDS = 0.05


def infer_kind(cells: Cells) -> str:
    """Return "number", "date", "boolean" or "category".

    A column of numbers or dates with stray cells keeps its kind, so that reading it names them.
    """
    dtype = cells.values.dtype
    if dtype != pl.String:
        kinds = {pl.Boolean: "boolean", pl.Date: "date", pl.Datetime: "date"}
        return "number" if dtype.is_numeric() else kinds.get(dtype.base_type(), "category")
    present = cells.without(NO_VALUE).values.drop_nulls()
    not_plain = present.filter(present.cast(pl.Float64, strict=False).is_null())
    if not_plain.is_empty():
        return "number"
    if present.str.to_lowercase().is_in(["true", "false"]).all():
        return "boolean"
    words = _unreadable(not_plain, number_readings)
    if _are_strays(words, present):
        return "number"
    if _are_strays(_unreadable(present, date_readings), present):
        return "date"
    if 2 * len(words) < len(present):
        log.warning(
            f"{cells.path}: column {cells.name!r} is read as text, since it has "
            f"{listed(words.unique(maintain_order=True).to_list())} among its numbers."
        )
    return "category"


def _unreadable(text: pl.Series, readings: Callable[[str], dict[str, float]]) -> pl.Series:
    return text.filter(~text.is_in([cell for cell in text.unique() if readings(cell)]))


def _are_strays(words: pl.Series, present: pl.Series) -> bool:
    if 2 * len(words) > len(present):
        return False
    are_rare = len(words) <= max(1, LEAST_SHARE_OF_WORDS * len(present))
    return are_rare or present.n_unique() - words.n_unique() > MOST_CODES
