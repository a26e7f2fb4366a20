"""The rows of a delimited text file, with their line numbers."""

import csv
import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from df_models._data_files.headers import Row, find_header, top_rows
from df_models._data_files.options import ReadOptions

# A tab wins a tie: a single column has no delimiter, and a tab leaves its decimal commas alone.
DELIMITERS = ["\t", ",", ";", "|"]
SAMPLE_CHARACTERS = 200_000
LONGEST_CELL = 2**31 - 1


@contextmanager
def delimited_rows(
    path: Path, options: ReadOptions, wanted: Sequence[str]
) -> Iterator[tuple[Iterator[Row], str]]:
    """Open a text file, gzipped or not; yield its rows and its delimiter."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    csv.field_size_limit(LONGEST_CELL)
    try:
        with opener(path, "rt", encoding=options.encoding) as file:
            sample = file.readlines(SAMPLE_CHARACTERS)
            delimiter = options.delimiter or max(DELIMITERS, key=lambda d: _fit(d, sample, wanted))
            yield _split(path, chain(sample, file), delimiter), delimiter
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {options.encoding.removesuffix('-sig')} text. Name its encoding, as in "
            "--encoding cp1252 or --encoding utf-16. A workbook's name must end in .xlsx, a "
            "Parquet file's in .parquet."
        ) from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}.") from error


def _fit(delimiter: str, sample: list[str], wanted: Sequence[str]) -> tuple[int, bool, int, int]:
    """Score a delimiter by the wanted names that it finds, and then by how even the rows are."""
    reader = csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
    top = top_rows(Row(0, cells) for cells in reader)
    _, names, n_wanted = find_header(top, wanted)
    return n_wanted, len(names) > 1, sum(len(row.cells) == len(names) for row in top), len(names)


def _split(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _has_swallowed_rows(cells, delimiter):
                raise csv.Error(f"a quoted cell takes in the rows up to line {reader.line_num}")
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}: {error}. Check the quotation marks; write a cell that is only "
            'a ditto mark as what it stands for, or as """".'
        ) from error


def _has_swallowed_rows(cells: list[str], delimiter: str) -> bool:
    """Tell whether a row of several lines is really several rows between two stray quotes."""
    lines = [line for line in delimiter.join(cells).split("\n") if line.strip()]
    look_like_rows = all(line.count(delimiter) == len(cells) - 1 for line in lines)
    # Prose may have just so many commas by chance. It has no tabs, and does not begin with a comma.
    stood_alone = any(cell.lstrip(" ").startswith((delimiter, "\n")) for cell in cells)
    return (
        look_like_rows
        and len(lines) > 1
        and (stood_alone or (delimiter == "\t" and cells[1:] != []))
    )
