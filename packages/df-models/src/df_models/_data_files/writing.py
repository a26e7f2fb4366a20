"""Write results as delimited text that is safe to open in a spreadsheet."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

import polars as pl

from df_models._support.atomic import replacing

STARTS_A_FORMULA = r"^\s*[=+\-@]"
NUMBER_OR_SIGNS = r"^\s*(?:[+-](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?%?|[=+\-@]+)\s*$"
NOT_TEXT = {".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods"}


def write_table(
    path: Path | None, names: Sequence[str], batches: Iterable[Sequence[pl.Series]]
) -> int:
    """Write batches of columns to `path`, or to standard output; return the number of rows.

    The file is CSV, or TSV if its name says so, and gzipped if its name ends in .gz.
    """
    separator = "\t" if path and path.name.lower().endswith((".tsv", ".tsv.gz")) else ","
    # The header waits for the first batch, so that an unreadable input prints nothing.
    header = _as_csv([pl.Series([name]) for name in names], separator)
    n_rows = 0
    with _opened(path) as file:
        for columns in batches:
            file.write(header + _as_csv(columns, separator))
            header = b""
            n_rows += len(columns[0])
        file.write(header)
    return n_rows


@contextmanager
def _opened(path: Path | None) -> Iterator[BinaryIO | BufferedIOBase]:
    if path is None:
        yield sys.stdout.buffer
    elif path.suffix.lower() in NOT_TEXT:
        raise ValueError(f"Cannot write {path}: name a .csv or .tsv file, with or without .gz.")
    else:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with replacing(path) as draft, opener(draft, "wb") as file:
            yield file


def _as_csv(columns: Sequence[pl.Series], separator: str) -> bytes:
    frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    text = pl.col(pl.String)
    is_formula = text.str.contains(STARTS_A_FORMULA) & ~text.str.contains(NUMBER_OR_SIGNS)
    frame = frame.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
    return frame.write_csv(include_header=False, separator=separator).encode()
