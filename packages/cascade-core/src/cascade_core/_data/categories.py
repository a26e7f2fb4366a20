"""Finding a category's code, however a reader or a person has spelt it since the training."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from cascade_core._data.cells import Levels, Numbers
from cascade_core._data.table import Column
from cascade_core._data.values import as_date, as_number, as_truth, spell, tidy
from cascade_core._runtime.arrays import Floats


def sorted_names(levels: Iterable[Any]) -> list[str]:
    """Sort categories so that their codes do not depend on row order: numbers first, by value."""

    def rank(name: str) -> tuple[float, str]:
        number = as_number(name)
        return (math.inf if number is None or math.isnan(number) else number), name

    return sorted(map(spell, levels), key=rank)


class CategoryFinder:
    """Finds a cell by its spelling, and else as GOLD finds Gold, 3.0 finds 3 and 7 finds 007.

    Where training had several such spellings, it told them apart, and only the exact one counts.
    """

    def __init__(self, column: Column) -> None:
        self._column = column
        self._by_name = {name: code for code, name in enumerate(column.categories)}

    def in_levels(self, cells: Levels) -> Floats:
        """Return each row's code, or NaN."""
        return cells.spread([self._find(level) for level in cells.levels])

    def in_numbers(self, cells: Numbers) -> Floats | None:
        """Return each row's code, or NaN. Return None if no category is of the cells' kind."""
        by_value = self._grouped(as_date) if cells.kind == "date" else self._by_meaning
        if by_value and all(isinstance(key, str | None) for key in by_value):
            return None
        distinct, rows = np.unique(cells.values, return_inverse=True)
        codes = [self._only(by_value.get(value, []), value) for value in distinct.tolist()]
        return np.array(codes, np.float64)[rows]

    def _find(self, level: Any) -> float:
        name = spell(level)
        if (code := self._by_name.get(name, self._by_name.get(tidy(name)))) is not None:
            return code
        codes = self._by_meaning.get(category_meaning(name), [])
        return np.nan if len(codes) > 1 and isinstance(level, str) else self._only(codes, level)

    def _only(self, codes: list[int], value: Any) -> float:
        if len(codes) > 1:
            names = " or ".join(repr(self._column.categories[code]) for code in codes)
            raise ValueError(
                f"{value!r} in column {self._column.name!r} could be {names}. Give it as text."
            )
        return codes[0] if codes else np.nan

    @cached_property
    def _by_meaning(self) -> dict[Hashable, list[int]]:
        return self._grouped(category_meaning)

    def _grouped(self, key: Callable[[str], Hashable]) -> dict[Hashable, list[int]]:
        codes = defaultdict(list)
        for code, name in enumerate(self._column.categories):
            codes[key(name)].append(code)
        return dict(codes)


def category_meaning(name: str) -> Hashable:
    """Return a name's number, with no rounding of a long integer, or else its plainest spelling."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    if (whole := plain.removesuffix(".0")).isdecimal():
        return Decimal(whole)
    number = as_truth(plain)
    # A code such as 12E3 is no number, and many would overflow or round to the same one.
    return plain if number is None or ("e" in plain and plain[0].isdecimal()) else number
