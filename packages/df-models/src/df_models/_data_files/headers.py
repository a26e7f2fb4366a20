"""Finding the row of column names among the first rows of a file or a sheet."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from cascade_core.toolkit import name_key, number_in, tidy

ROWS_SEARCHED = 50


class Row(NamedTuple):
    """The cells of one row, and the line on which it starts. Only a workbook has floats."""

    line: int
    cells: Sequence[str | float]

    @property
    def is_blank(self) -> bool:
        """Whether no cell has anything in it."""
        return not any(map(str.strip, map(str, self.cells)))

    def names(self) -> list[str]:
        """Return the cells as column names."""
        return [tidy(str(cell)) for cell in self.cells]


class Header(NamedTuple):
    """The likeliest row of names among some rows."""

    place: int
    names: list[str]
    n_wanted: int
    """How many of the wanted columns it names."""


def top_rows(rows: Iterable[Row]) -> list[Row]:
    """Take the rows among which the header must be."""
    return list(islice((row for row in rows if not row.is_blank), ROWS_SEARCHED))


def find_header(top: list[Row], wanted: Sequence[str]) -> Header:
    """Pick the row that names the most wanted columns, passing over titles but never over data."""
    width = max(map(_length, top), default=0)
    keys = set(map(name_key, wanted))
    best, best_score = Header(0, [], 0), (-1, 0)
    for place, row in enumerate(top):
        filled = [key for key in map(name_key, row.cells) if key]
        score = len(keys.intersection(filled)), len(set(filled))
        if score > best_score:
            best, best_score = Header(place, row.names(), score[0]), score
        # A title over several columns is repeated in them, if its cells are merged.
        is_full = _length(row) == width < 2 * len(filled) and len(set(filled)) == len(filled)
        if is_full:
            break
    return best


def seems_to_have_no_header(top: list[Row], header: Header) -> bool:
    """Tell whether the rows begin with data: numbers, or cells that recur in their columns."""
    columns = zip(*(row.names() for row in top[header.place :]), strict=False)
    is_data = [number_in(name) is not None or name in below for name, *below in columns if name]
    return header.n_wanted == 0 and 2 * sum(is_data) > len(is_data)


def _length(row: Row) -> int:
    """Count the cells up to the last that has something in it."""
    return next(at for at in range(len(row.cells), 0, -1) if str(row.cells[at - 1]).strip())
