"""A data file as named columns of cells, a batch of rows at a time."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from df_models._data_files.options import ReadOptions
from df_models._data_files.rows import Row, delimited_rows, worksheet_rows

log = logging.getLogger(__name__)

CELLS_PER_BATCH = 500_000
ROWS_SEARCHED_FOR_HEADER = 50
ITEMS_LISTED = 20


class Batch(NamedTuple):
    """Consecutive rows: every column's cells, and each row's place in the file."""

    columns: list[pl.Series]
    lines: pl.Series


@dataclass(frozen=True)
class Source:
    """An open data file. A column without a name has the name ""."""

    path: Path
    names: list[str]
    batches: Iterator[Batch]
    delimiter: str | None = None

    def position(self, name: str) -> int:
        """Find a column by its name: as it is spelt, or else in any letter case."""
        alike = self._positions_by_key.get(_key(name), [])
        found = [position for position in alike if self.names[position] == tidy(name)] or alike
        if not found:
            raise ValueError(
                f"{self.path} has no column {name!r}. Its columns are {listed(self.names)}."
            )
        if len(found) > 1:
            raise ValueError(f"{self.path} has {len(found)} columns named {name!r}. Rename one.")
        return found[0]

    @cached_property
    def _positions_by_key(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[_key(name)].append(position)
        return positions

    def whole(self) -> Batch:
        """Read all the rows as one batch."""
        batches = list(self.batches)
        if not batches:
            raise ValueError(f"{self.path} has no rows below its column names.")
        columns = zip(*(batch.columns for batch in batches), strict=True)
        lines = pl.concat(batch.lines for batch in batches)
        return Batch([pl.concat(parts) for parts in columns], lines)


@contextmanager
def open_source(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Iterator[Source]:
    """Open a file of any supported format. `wanted` names columns by which to know its header."""
    suffix = path.suffix.lower()
    if suffix in {".parquet", ".pq"}:
        try:
            yield _parquet_source(path)
        except pl.exceptions.PolarsError as error:
            raise ValueError(f"Cannot read {path} as a Parquet table: {error}") from error
    elif suffix in {".xlsx", ".xlsm", ".xls", ".ods"}:
        yield Source(path, *_names_and_batches(path, worksheet_rows(path, options), wanted))
    else:
        with delimited_rows(path, options) as (rows, delimiter):
            yield Source(path, *_names_and_batches(path, rows, wanted), delimiter)


def tidy(text: str) -> str:
    """Remove the differences that nobody sees: outer spaces, and how accents are stored."""
    return unicodedata.normalize("NFC", text.strip())


def listed(items: Sequence[object]) -> str:
    """Quote the first few items for a message."""
    more = f" and {len(items) - ITEMS_LISTED} more" if len(items) > ITEMS_LISTED else ""
    return ", ".join(f"{item!r:.60}" for item in items[:ITEMS_LISTED]) + more


def _key(name: str) -> str:
    return tidy(name).casefold()


def _rows_per_batch(n_columns: int) -> int:
    # Each column of a batch has a fixed cost, which a wide file must not pay every few rows.
    return max(CELLS_PER_BATCH // max(n_columns, 1), 1000)


def _parquet_source(path: Path) -> Source:
    table = pl.scan_parquet(path.resolve(strict=True), glob=False)
    # pandas stores a frame's unnamed index under such a name.
    names = ["" if n.startswith("__index_level_") else tidy(n) for n in table.collect_schema()]

    def batches() -> Iterator[Batch]:
        first = 1
        for frame in table.collect_batches(chunk_size=_rows_per_batch(len(names)), lazy=True):
            yield Batch(frame.get_columns(), pl.int_range(first, first + len(frame), eager=True))
            first += len(frame)

    return Source(path, names, batches())


def _names_and_batches(
    path: Path, rows: Iterator[Row], wanted: Sequence[str]
) -> tuple[list[str], Iterator[Batch]]:
    rows = _without_blanks(path, rows)
    top = list(islice(rows, ROWS_SEARCHED_FOR_HEADER))
    if not top:
        raise ValueError(f"{path} is empty.")
    start = _header_index(top, wanted)
    if start:
        log.warning(
            f"{path}: the column names are on line {top[start].line}; skipped what is above."
        )
    names = [tidy(cell) for cell in top[start].cells]
    return names, _batches(path, chain(top[start + 1 :], rows), names)


def _without_blanks(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    n_blank = 0
    for row in rows:
        if any(map(str.strip, row.cells)):
            yield row
        else:
            n_blank += 1
    if n_blank:
        log.warning(f"{path}: skipped blank rows: {n_blank}.")


def _header_index(rows: list[Row], wanted: Sequence[str]) -> int:
    """Pick the row that names the most wanted columns, passing over titles but never over data."""
    filled = [[i for i, cell in enumerate(row.cells) if cell.strip()] for row in rows]
    width = max(positions[-1] for positions in filled) + 1
    is_full = [positions[-1] + 1 == width and 2 * len(positions) > width for positions in filled]
    candidates = range(is_full.index(True) + 1 if any(is_full) else len(rows))
    keys = set(map(_key, wanted))
    return max(
        candidates, key=lambda i: (len(keys.intersection(map(_key, rows[i].cells))), len(filled[i]))
    )


def _batches(path: Path, rows: Iterator[Row], names: list[str]) -> Iterator[Batch]:
    width = len(names)
    while True:
        cells: list[str] = []
        lines = []
        for row in islice(rows, _rows_per_batch(width)):
            cells += row.cells if len(row.cells) == width else _fitted(path, row, names)
            lines.append(row.line)
        if not lines:
            return
        flat = pl.Series(cells, dtype=pl.String)
        yield Batch([flat.gather_every(width, offset) for offset in range(width)], pl.Series(lines))


def _fitted(path: Path, row: Row, names: list[str]) -> list[str]:
    """Even out trailing delimiters; any other difference in length may have shifted the cells."""
    if any(map(str.strip, row.cells[len(names) :])) or any(names[len(row.cells) :]):
        raise ValueError(
            f"{path}, line {row.line}: expected {len(names)} cells, one for each column name, "
            f"but found {len(row.cells)}: {listed(row.cells)}. Correct or remove the line."
        )
    return (row.cells + [""] * len(names))[: len(names)]
