"""Deciding what a column is from its training cells, and turning any cells into its numbers."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.cells import Cells, Levels, Numbers
from cascade_core._data.table import Column, Kind
from cascade_core._data.values import as_date, as_number, as_truth, kind_of, spell

_READERS: dict[Kind, Callable[[Any], float | None]] = {
    "number": as_number,
    "boolean": as_truth,
    "date": as_date,
}
_ZERO_PADDED = re.compile(r"0\d+")

# Text is an identifier if this share of its cells differ, and there are enough cells to tell.
_IDENTIFIER_SHARE = 0.9
_CELLS_TO_JUDGE = 20
# Text is numbers with strays if this share of its cells, or of its distinct values, are numbers.
_SHARE_OF_CELLS = 0.9
_SHARE_OF_VALUES = 0.8


def describe_column(name: str, position: int, cells: Cells) -> Column | None:
    """Say what a training column is. Return None for an identifier, which teaches nothing."""
    if isinstance(cells, Numbers):
        return Column(name, cells.kind, position)
    if not cells.categorical:
        if (kind := _infer_kind(name, cells)) != "category":
            return Column(name, kind, position)
        n_cells = cells.counts().sum()
        if n_cells >= _CELLS_TO_JUDGE and len(cells.levels) > _IDENTIFIER_SHARE * n_cells:
            return None
    names = map(spell, cells.order) if cells.order else _sorted_names(cells.levels)
    return Column(name, "category", position, tuple(dict.fromkeys(names)))


def encode_column(column: Column, cells: Cells) -> NDArray[Any]:
    """Return the cells as numbers of `column`, whichever dtype they have this time."""
    if isinstance(cells, Numbers):
        return _encode_numbers(column, cells)
    if column.kind == "category":
        return cells.spread(_category_codes(column, cells.levels))
    numbers = list(map(_READERS[column.kind], cells.levels))
    if None in numbers:
        raise _wrong_kind(column, repr(cells.levels[numbers.index(None)]))
    return cells.spread(numbers)


def _infer_kind(name: str, cells: Levels) -> Kind:
    kinds = set(map(kind_of, set(map(type, cells.levels))))
    if kinds == {"boolean"}:
        return "boolean"
    if _reads_as("number", name, cells):
        return "category" if _are_padded_codes(cells) else "number"
    return "date" if _reads_as("date", name, cells) else "category"


def _are_padded_codes(cells: Levels) -> bool:
    """Nobody writes quantities as 007, though one such cell among them may be a slip."""
    padded = [isinstance(x, str) and bool(_ZERO_PADDED.fullmatch(x)) for x in cells.levels]
    if not any(padded):
        return False
    have_one_width = len({len(str(level)) for level in cells.levels}) == 1
    return have_one_width or bool(np.average(padded, weights=cells.counts()) > 1 - _SHARE_OF_CELLS)


def _reads_as(kind: Kind, name: str, cells: Levels) -> bool:
    """Tell whether all the cells are of this kind. Refuse a column in which nearly all are."""
    fits = np.array([number is not None for number in map(_READERS[kind], cells.levels)], bool)
    if fits.all():
        return True
    share_of_cells = np.average(fits, weights=cells.counts())
    if share_of_cells >= _SHARE_OF_CELLS or fits.mean() >= _SHARE_OF_VALUES:
        stray = fits.argmin()
        raise ValueError(
            f"Column {name!r} holds {kind}s, but row {(cells.codes == stray).argmax()} has "
            f"{cells.levels[stray]!r}. Correct such cells or make them missing. If the values "
            "are categories, give the column a categorical dtype."
        )
    return False


def _sorted_names(levels: list[Any]) -> list[str]:
    """Sort categories so that their codes do not depend on row order: numbers first, by value."""

    def rank(name: str) -> tuple[float, str]:
        number = as_number(name)
        return (np.inf if number is None or np.isnan(number) else number), name

    return sorted(map(spell, levels), key=rank)


def _encode_numbers(column: Column, cells: Numbers) -> NDArray[Any]:
    if column.kind != "category" and (column.kind == "date") == (cells.kind == "date"):
        return cells.values
    if np.isnan(cells.values).all():  # A batch with only gaps comes in any dtype.
        return cells.values
    by_value = _codes_by_value(column, as_date if cells.kind == "date" else _exact_number)
    if not by_value:
        raise _wrong_kind(column, f"{cells.kind}s")
    distinct, rows = np.unique(cells.values, return_inverse=True)
    return np.array([_only_code(column, by_value, value) for value in distinct.tolist()])[rows]


def _category_codes(column: Column, levels: list[Any]) -> list[float]:
    """Match text by its spelling, and other cells by value too: a reader may have parsed "007"."""
    code_of = {name: code for code, name in enumerate(column.categories)}
    codes = [code_of.get(spell(level), np.nan) for level in levels]
    parsed = [at for at, x in enumerate(levels) if not isinstance(x, str) and np.isnan(codes[at])]
    by_value = _codes_by_value(column, _exact_number) if parsed else {}
    for at in parsed:
        codes[at] = _only_code(column, by_value, levels[at])
    return codes


def _exact_number(name: str) -> float | Decimal | None:
    """Read a category's name as a number, with no rounding of a long integer."""
    return Decimal(name) if name.isdecimal() else as_truth(name)


def _codes_by_value(column: Column, read: Callable[[str], Any]) -> dict[Any, list[int]]:
    codes: dict[Any, list[int]] = {}
    for code, name in enumerate(column.categories):
        if (value := read(name)) is not None:
            codes.setdefault(value, []).append(code)
    return codes


def _only_code(column: Column, by_value: dict[Any, list[int]], value: Any) -> float:
    codes = by_value.get(value.item() if isinstance(value, np.generic) else value, [])
    if len(codes) > 1:
        names = " or ".join(repr(column.categories[code]) for code in codes)
        raise ValueError(f"{value!r} in column {column.name!r} could be {names}. Give it as text.")
    return codes[0] if codes else np.nan


def _wrong_kind(column: Column, found: str) -> ValueError:
    held = "categories" if column.kind == "category" else f"{column.kind}s"
    return ValueError(f"Column {column.name!r} held {held} in training, but now has {found}.")
