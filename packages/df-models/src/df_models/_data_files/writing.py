"""Write results as Parquet, or as delimited text that is safe to open in a spreadsheet."""

import csv
import gzip
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from df_models._data_files.source import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES
from df_models._support.atomic import replacing

STARTS_A_FORMULA = re.compile(r"\s*[=+\-@]")
NUMBER_OR_SIGNS = re.compile(r"\s*(?:[+-](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?%?|[=+\-@]+)\s*")


def write_table(
    path: Path | None, names: Sequence[str], batches: Iterable[Sequence[pa.Array]]
) -> int:
    """Write batches of columns to `path`, or to standard output; return the number of rows.

    The file is CSV, or TSV or Parquet if its name says so, and gzipped if its name ends in .gz.
    """
    if path and path.suffix.lower() in PARQUET_SUFFIXES:
        return _write_parquet(path, names, iter(batches))
    separator = "\t" if path and path.name.lower().endswith((".tsv", ".tsv.gz")) else ","
    # The header waits for the first batch, so that an unreadable input prints nothing.
    header = _as_csv([pa.array([name]) for name in names], separator)
    n_rows = 0
    with _opened(path) as file:
        for columns in batches:
            file.write(header + _as_csv(columns, separator))
            header = b""
            n_rows += len(columns[0])
        file.write(header)
    return n_rows


def _write_parquet(path: Path, names: Sequence[str], batches: Iterator[Sequence[pa.Array]]) -> int:
    first = next(batches, [pa.nulls(0)] * len(names))
    n_rows = 0
    schema = pa.table(first, names=names).schema
    with replacing(path) as draft, pq.ParquetWriter(draft, schema) as file:
        for columns in chain([first], batches):
            file.write_table(pa.table(columns, schema=schema))
            n_rows += len(columns[0])
    return n_rows


@contextmanager
def _opened(path: Path | None) -> Iterator[BinaryIO | BufferedIOBase]:
    if path is None:
        yield sys.stdout.buffer
    elif path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise ValueError(f"Cannot write {path}: name a .csv, .tsv, .gz or .parquet file.")
    else:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with replacing(path) as draft, opener(draft, "wb") as file:
            yield file


def _as_csv(columns: Sequence[pa.Array], separator: str) -> bytes:
    # The writer quotes a carriage return only if its own lines end in one, so they are cut after.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator)
    writer.writerows(zip(*map(_as_cells, columns), strict=True))
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines).encode()


def _as_cells(column: pa.Array) -> list[Any]:
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.string())
    cells: list[Any] = column.to_pylist()
    if not pa.types.is_string(column.type):
        return cells
    return ["'" + text if text and _is_formula(text) else text for text in cells]


def _is_formula(text: str) -> bool:
    return bool(STARTS_A_FORMULA.match(text)) and not NUMBER_OR_SIGNS.fullmatch(text)
