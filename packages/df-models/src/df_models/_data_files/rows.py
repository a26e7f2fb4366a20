"""The rows of a delimited text file or of a worksheet, as text, with their line numbers."""

import csv
import gzip
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from clevercsv import Detector
from python_calamine import CalamineError, CalamineWorkbook

from df_models._data_files.options import ReadOptions

log = logging.getLogger(__name__)

DELIMITERS = [",", ";", "\t", "|"]
SAMPLE_LINES = 50
SAMPLE_CHARACTERS = 100_000


class Row(NamedTuple):
    """The cells of one row, and the line on which it starts."""

    line: int
    cells: list[str]


@contextmanager
def delimited_rows(path: Path, options: ReadOptions) -> Iterator[tuple[Iterator[Row], str]]:
    """Open a text file, gzipped or not; yield its rows and its delimiter."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=options.encoding) as file:
            sample = file.readlines(SAMPLE_CHARACTERS)
            delimiter = options.delimiter or _detected_delimiter(path, sample)
            yield _split(path, chain(sample, file), delimiter), delimiter
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} is not {error.encoding} text. Name its encoding, as in --encoding cp1252 or "
            "--encoding utf-16. A workbook's name must end in .xlsx, a Parquet file's in .parquet."
        ) from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}.") from error


def _detected_delimiter(path: Path, sample: list[str]) -> str:
    dialect = Detector().detect("".join(sample[:SAMPLE_LINES]), delimiters=DELIMITERS)
    if dialect is None:
        raise ValueError(f"Cannot tell what separates the columns of {path}. Pass --delimiter.")
    # A single column has no delimiter; a tab leaves its decimal commas alone.
    return dialect.delimiter or "\t"


def _split(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {line}: {error}. Check the quotation marks.") from error


def worksheet_rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of the chosen sheet of a workbook, by default its first."""
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        name = _sheet_name(path, workbook.sheet_names, options.sheet)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise ValueError(f"{path} is not a workbook that can be read: {error}.") from error
    point = "," if options.decimal == "comma" else "."
    for line, values in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        yield Row(line, [_as_text(value, point) for value in values])


def _sheet_name(path: Path, names: list[str], chosen: str | None) -> str:
    if chosen is None:
        if len(names) > 1:
            log.warning(f"{path}: reading the first of the sheets {names}; --sheet picks another.")
        return names[0]
    if chosen not in names:
        raise ValueError(f"{path} has no sheet {chosen!r}. Its sheets are {names}.")
    return chosen


def _as_text(value: object, point: str) -> str:
    """Spell a cell as a CSV export would, so that both kinds of file are read by the same rules."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", point)
    return str(value)
