"""The one policy for whether a training column's cells are numbers, dates, booleans or words."""

import re

import numpy as np

from cascade_core._data.cells import Levels
from cascade_core._data.readings import (
    NO_VALUE,
    Readings,
    read_dates_both_ways,
    read_numbers_both_ways,
    read_truths,
    without_markers,
)

_ZERO_PADDED = re.compile(r"0\d+")
_FEW_CELLS = 0.1
_FEW_VALUES = 0.2
_MOST_CODES = 20


def infer_kind(cells: Levels, *, expects_commas: bool) -> tuple[Readings | None, Readings | None]:
    """Return the cells as their kind, or None for words; and the kind that words fell short of.

    Numbers or dates with a few stray words keep their kind, so that reading them names the strays.
    """
    cells = without_markers(cells, NO_VALUE)
    if cells.levels and all(str(x).strip().lower() in ("true", "false") for x in cells.levels):
        return read_truths(cells), None
    readings = read_numbers_both_ways(cells, expects_commas=expects_commas)
    if not _is_much_of_its_kind(readings):
        readings = read_dates_both_ways(cells, None, may_guess=True)
        if not _is_much_of_its_kind(readings):
            return None, None
    elif not readings.are_plain and _are_padded_codes(cells):
        return None, None
    return (readings, None) if _are_all_but_strays(readings) else (None, readings)


def _is_much_of_its_kind(readings: Readings) -> bool:
    words = readings.words()
    if not words.any():
        return True
    share_of_cells = np.average(words, weights=readings.cells.counts())
    return bool(share_of_cells <= 0.5 or words.mean() <= _FEW_VALUES)


def _are_all_but_strays(readings: Readings) -> bool:
    """Tell typing errors among quantities from levels among codes, such as 1, 2, 3 and "more"."""
    words = readings.words()
    if not words.any():
        return True
    counts = readings.cells.counts()
    of_words, of_values = counts[words], counts[~words]
    is_rare = of_words.sum() <= max(1, _FEW_CELLS * counts.sum()) < of_values.sum()
    if len(of_values) <= _MOST_CODES and of_values.mean() >= 2:
        return bool(is_rare and of_words.max() == 1)
    return bool(is_rare or words.mean() <= _FEW_VALUES)


def _are_padded_codes(cells: Levels) -> bool:
    """Nobody writes quantities as 007, though one such cell among them may be a slip."""
    texts = list(map(str.strip, map(str, cells.levels)))
    padded = list(map(bool, map(_ZERO_PADDED.fullmatch, texts)))
    if not any(padded):
        return False
    have_one_width = len(set(map(len, texts))) == 1 and all(map(str.isdecimal, texts))
    return have_one_width or bool(np.average(padded, weights=cells.counts()) > _FEW_CELLS)
