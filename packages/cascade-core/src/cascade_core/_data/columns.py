"""What a user's column becomes in the matrix: one column, one for each word, or none."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.categories import CategoryFinder, sorted_names
from cascade_core._data.cells import Cells, Levels, Numbers, find_levels
from cascade_core._data.date_spellings import first_year_around
from cascade_core._data.readings import NO_TEXT
from cascade_core._data.table import Column
from cascade_core._data.targets import Targets
from cascade_core._data.values import spell
from cascade_core._data.words import FEWEST_ROWS, WordFinder, choose_words, is_prose

LazyTargets: TypeAlias = Callable[[], Targets | None]
"""Reads the training targets, if there are any. Only free text asks for them."""

_CELLS_TO_JUDGE = 20
_IDENTIFIER_SHARE = 0.9  # Of the cells, that differ.
# Phrases are free text if so many of them are rare. Otherwise they are the names of categories.
_RARE_PHRASES = 10
_RARE_SHARE = 0.1
_MANY_LEVELS = 50


def describe_column(name: str, position: int, cells: Cells, targets: LazyTargets) -> list[Column]:
    """Describe a training column that a `CellReader` has read. An identifier gets no columns."""
    if not cells.levels if isinstance(cells, Levels) else np.isnan(cells.values).all():
        return [Column(name, "empty", position)]
    if isinstance(cells, Numbers):
        year = first_year_around(cells.values) if cells.kind == "date" else None
        return [Column(name, cells.kind, position, convention=cells.convention, first_year=year)]
    levels, counts = cells.levels, cells.counts()
    if not cells.categorical and len(cells.codes) >= _CELLS_TO_JUDGE:
        is_rare = counts < FEWEST_ROWS
        if is_rare.any() and is_prose(levels):
            if is_rare.sum() >= _RARE_PHRASES and counts @ is_rare >= _RARE_SHARE * counts.sum():
                words = choose_words(cells, targets())
                return [Column(name, "text", position, word=word) for word in words]
            levels = list(compress(levels, ~is_rare))
        elif counts.sum() >= _CELLS_TO_JUDGE and len(levels) > _IDENTIFIER_SHARE * counts.sum():
            return []
    if len(levels) == len(counts) > _MANY_LEVELS:
        # One row's own category teaches nothing, and would put its postcode into the model.
        levels = list(compress(levels, counts > 1))
    names = map(spell, cells.order) if cells.order else sorted_names(levels)
    return [Column(name, "category", position, tuple(dict.fromkeys(names)))]


class Encoded(NamedTuple):
    """One of the user's columns as numbers, and the cells that told nothing."""

    values: NDArray[Any]
    """Of shape (rows, the matrix's columns for it)."""
    n_missing: int
    n_unknown: int = 0
    an_unknown: str | None = None


class ColumnCoder:
    """Turns the cells of one of the user's columns into the matrix's `columns` for it."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.column = columns[0]

    def encode(self, cells: Cells) -> Encoded:
        """Encode cells that a `CellReader` has read, whichever dtype they had this time."""
        if self.column.kind == "text":
            levels = cells if isinstance(cells, Levels) else find_levels(cells.values.tolist())
            found = self._words.find(levels)
            return _with_gaps(found, levels, found.sum(axis=1) == 0)
        if isinstance(cells, Levels):
            codes = self._categories.in_levels(cells)
            return _with_gaps(codes[:, None], cells, np.isnan(codes))
        is_missing = np.isnan(cells.values)
        n_missing = int(np.count_nonzero(is_missing))
        is_category = self.column.kind == "category"
        fits = not is_category and (self.column.kind == "date") == (cells.kind == "date")
        if fits or n_missing == len(is_missing):  # A batch with only gaps comes in any dtype.
            return Encoded(cells.values[:, None], n_missing)
        if not is_category or (matched := self._categories.in_numbers(cells)) is None:
            held = "categories" if is_category else f"{self.column.kind}s"
            raise ValueError(
                f"Column {self.column.name!r} held {held} in training, but now has {cells.kind}s."
            )
        unknown = cells.values[np.isnan(matched) & ~is_missing]
        example = spell(unknown[0]) if len(unknown) else None
        return Encoded(matched[:, None], n_missing, len(unknown), example)

    @cached_property
    def _words(self) -> WordFinder:
        return WordFinder([str(column.word) for column in self.columns])

    @cached_property
    def _categories(self) -> CategoryFinder:
        return CategoryFinder(self.column)


def _with_gaps(values: NDArray[Any], cells: Levels, tells_nothing: NDArray[np.bool_]) -> Encoded:
    """Count the rows that tell nothing, as missing or as unknown."""
    codes = cells.codes[tells_nothing].tolist()
    names = (spell(cells.levels[code]) for code in codes if code >= 0)
    unknown = [name for name in names if name.strip() not in NO_TEXT]
    return Encoded(values, len(codes) - len(unknown), len(unknown), next(iter(unknown), None))
