"""A data file as named columns of cells, a batch of rows at a time."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cascade_core.toolkit import name_key, tidy
from df_models._data_files.delimited import delimited_rows
from df_models._data_files.headers import (
    Row,
    find_header,
    seems_to_have_no_header,
    top_rows,
)
from df_models._data_files.options import ReadOptions
from df_models._data_files.parquet import column_batches, open_parquet
from df_models._data_files.workbooks import worksheet_rows

log = logging.getLogger(__name__)

CELLS_PER_BATCH = 500_000
ITEMS_LISTED = 20
PARQUET_SUFFIXES = {".parquet", ".pq"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}


class Batch(NamedTuple):
    """Consecutive rows: some columns' cells by position, and each row's line in the file."""

    columns: dict[int, Any]
    """Lists, or Arrow's chunked arrays."""
    lines: NDArray[np.int64]
    broken: dict[int, str]
    """What is wrong with each line that has too few or too many cells. Its cells are left blank."""


@dataclass(frozen=True)
class Source:
    """An open data file. A column without a name has the name ""."""

    path: Path
    names: list[str]
    batches: Callable[[Sequence[int]], Iterator[Batch]]
    """Reads the columns at these positions. It can be called once."""
    delimiter: str | None = None

    def positions(self, name: str) -> list[int]:
        """Find the columns of a name: as it is spelt, or else in any letter case."""
        alike = self._positions_by_key.get(name_key(name), [])
        if not alike:
            raise ValueError(
                f"{self.path} has no column {name!r}. Its columns are {listed(self.names)}."
            )
        return [position for position in alike if self.names[position] == tidy(name)] or alike

    def position(self, name: str) -> int:
        """Find the one column of a name."""
        found = self.positions(name)
        if len(found) > 1:
            raise ValueError(f"{self.path} has {len(found)} columns named {name!r}. Rename one.")
        return found[0]

    @cached_property
    def _positions_by_key(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[name_key(name)].append(position)
        return positions

    def whole(self, positions: Sequence[int]) -> Batch:
        """Read all the rows as one batch, and refuse a broken one."""
        parts: dict[int, list[Any]] = {position: [] for position in positions}
        lines: list[NDArray[np.int64]] = []
        for batch in self.batches(list(parts)):
            if batch.broken:
                raise ValueError(next(iter(batch.broken.values())))
            for position, cells in batch.columns.items():
                if (
                    lines and self.delimiter
                ):  # Python's strings would take several times the memory.
                    cells = pa.array(cells, pa.string())
                parts[position].append(cells)
            lines.append(batch.lines)
        if not lines:
            raise ValueError(f"{self.path} has no rows below its column names.")
        return Batch({at: _joined(part) for at, part in parts.items()}, np.concatenate(lines), {})


@contextmanager
def open_source(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Iterator[Source]:
    """Open a file of any supported format. `wanted` names columns by which to know its header."""
    suffix = path.suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        with open_parquet(path) as file:
            # pandas stores a frame's unnamed index under such a name.
            stored = file.schema_arrow.names
            names = ["" if name.startswith("__index_level_") else tidy(name) for name in stored]
            yield Source(path, names, partial(_parquet_batches, file))
    elif suffix in WORKBOOK_SUFFIXES:
        yield _source_of_rows(path, iter(worksheet_rows(path, options.sheet, wanted)), wanted)
    else:
        with delimited_rows(path, options, wanted) as (rows, delimiter):
            yield _source_of_rows(path, rows, wanted, delimiter)


def listed(items: Sequence[object]) -> str:
    """Quote the first few items for a message."""
    more = f" and {len(items) - ITEMS_LISTED} more" if len(items) > ITEMS_LISTED else ""
    return ", ".join(f"{item!r:.60}" for item in items[:ITEMS_LISTED]) + more


def _rows_per_batch(n_columns: int) -> int:
    # Each column of a batch has a fixed cost, which a wide file must not pay every few rows.
    return max(CELLS_PER_BATCH // max(n_columns, 1), 1000)


def _joined(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, list) for part in parts):
        return list(chain.from_iterable(parts))
    return pa.chunked_array([a for part in parts for a in getattr(part, "chunks", [part])])


def _parquet_batches(file: Any, positions: Sequence[int]) -> Iterator[Batch]:
    first = 1
    for columns in column_batches(file, positions, _rows_per_batch(len(positions))):
        n_rows = len(columns[positions[0]])
        yield Batch(columns, np.arange(first, first + n_rows), {})
        first += n_rows


def _source_of_rows(
    path: Path, rows: Iterator[Row], wanted: Sequence[str], delimiter: str | None = None
) -> Source:
    rows = _without_blanks(path, rows)
    top = top_rows(rows)
    if not top:
        raise ValueError(f"{path} is empty.")
    place, names, n_wanted = header = find_header(top, wanted)
    if not n_wanted and any("\0" in name for name in names):
        raise ValueError(f"{path} has NUL bytes. If it is text, try --encoding utf-16-le.")
    if not n_wanted and seems_to_have_no_header(top, header):
        raise ValueError(
            f"{path} seems to have no header: it begins with {listed(names)}. Add a first row of "
            f"column names, with {listed(wanted)} among them."
        )
    if place:
        log.warning(
            f"{path}: the column names are on line {top[place].line}; skipped what is above."
        )
    below = _without_headers(path, chain(top[place + 1 :], rows), names)
    return Source(path, names, partial(_batches, path, below, names), delimiter)


def _without_blanks(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    n_blank = 0
    for row in rows:
        if row.is_blank:
            n_blank += 1
        else:
            yield row
    if n_blank:
        log.warning(f"{path}: skipped blank rows: {n_blank}.")


def _without_headers(path: Path, rows: Iterable[Row], names: list[str]) -> Iterator[Row]:
    """Skip the header wherever it comes again, as it does in files that were joined."""
    keys = [name_key(name) for name in names if name]
    known, last = set(keys), max(at for at, name in enumerate(names) if name)
    lines = []
    for row in rows:
        # One cell is enough to tell nearly every row from a header.
        if len(row.cells) <= last or name_key(row.cells[last]) not in known or len(keys) == 1:
            yield row
        elif (found := list(filter(None, map(name_key, row.cells)))) == keys:
            lines.append(row.line)
        elif set(found) == known:
            raise ValueError(f"{path}, line {row.line}: the column names again, in another order.")
        else:
            yield row
    if lines:
        log.warning(f"{path}: skipped the repeated column names on lines {listed(lines)}.")


def _batches(
    path: Path, rows: Iterator[Row], names: list[str], positions: Sequence[int]
) -> Iterator[Batch]:
    width = len(names)
    while True:
        cells: list[str | float] = []
        lines, broken = [], {}
        for line, row in islice(rows, _rows_per_batch(width)):
            lines.append(line)
            if len(row) == width:
                cells += row
            elif Row(line, row[width:]).is_blank and not any(names[len(row) :]):
                cells += [*row, *[""] * width][:width]  # Only trailing delimiters differ.
            else:
                cells += [""] * width
                broken[line] = (
                    f"{path}, line {line}: expected {width} cells, one for each column name, but "
                    f"found {len(row)}: {listed(row)}. Correct or remove the line."
                )
        if not lines:
            return
        yield Batch({at: cells[at::width] for at in positions}, np.array(lines), broken)
