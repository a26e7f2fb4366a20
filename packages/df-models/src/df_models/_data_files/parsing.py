"""Turn cells into typed columns of given kinds, or name the cell that is not of its kind."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from df_models._data_files.located import NO_TEXT, NO_VALUE, Cells
from df_models._data_files.options import ReadOptions
from df_models._data_files.source import tidy
from df_models._data_files.spellings import date_readings, number_readings

Readings = dict[str, dict[str, float]]  # a cell's text -> convention -> value

BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
POINT_OR_THOUSANDS = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"
STRAY_FIX = "Correct it, or pass --missing {cell} if it means no value."


class Wanted(NamedTuple):
    """Cells, the kind to read them as, and the categories that a model knows for them."""

    cells: Cells
    kind: str
    categories: Sequence[str] = ()


class ColumnReader:
    """Reads the batches of one file, and remembers the conventions that its cells have shown.

    A cell with one meaning always gets that meaning. An ambiguous one, such as 1,234 or
    01/02/2024, follows the user's option, or else the only convention shown; with neither it is
    refused. So other rows may settle a cell's value, but never change it.
    """

    def __init__(self, options: ReadOptions, delimiter: str | None) -> None:
        self._options = options
        self._delimiter = delimiter
        self._decimal_marks: set[str] = set()
        self._date_orders: dict[str, set[str]] = defaultdict(set)

    def read(self, wanted: Sequence[Wanted]) -> list[pl.Series]:
        """Return one typed column for each of `wanted`."""
        # Every column has its say on the decimal mark before any is converted.
        numbers = {
            index: self._scan_numbers(column.cells)
            for index, column in enumerate(wanted)
            if column.kind == "number"
        }
        return [
            self._numbers(*numbers[index]) if index in numbers else self._other(column)
            for index, column in enumerate(wanted)
        ]

    def _other(self, column: Wanted) -> pl.Series:
        if column.kind == "date":
            return self._dates(column.cells)
        if column.kind == "boolean":
            return _booleans(column.cells)
        text = _categories(column.cells, column.categories)
        # The dtype keeps the model's encoder from looking for numbers or an identifier in it.
        return text.cast(pl.Categorical) if column.kind == "category" else text

    def _scan_numbers(self, cells: Cells) -> tuple[Cells, pl.Series, Readings]:
        """Convert plain numbers in bulk, and collect the readings of the other cells."""
        if cells.values.dtype.is_numeric() or cells.values.dtype == pl.Boolean:
            return cells, cells.values.cast(pl.Float64), {}
        cells = cells.without(NO_VALUE)
        text = cells.text()
        plain = text.cast(pl.Float64, strict=False)
        doubtful = text.str.contains(POINT_OR_THOUSANDS)
        readings = {
            cell: number_readings(cell)
            for cell in text.filter(plain.is_null() | doubtful).drop_nulls().unique()
        }
        # 1.234 has a decimal point, unless semicolons hint at a country of decimal commas.
        telling = plain.is_not_null() & ~doubtful if self._delimiter == ";" else plain.is_not_null()
        if text.filter(telling).str.contains(".", literal=True).any():
            self._decimal_marks.add("point")
        self._decimal_marks |= _conventions_shown(readings.values())
        return cells, plain, readings

    def _numbers(self, cells: Cells, plain: pl.Series, readings: Readings) -> pl.Series:
        values = plain
        if readings:
            _refuse_strays(cells, readings, "a number")
            convention = self._options.decimal or _only(self._decimal_marks)
            fix = "--decimal point or --decimal comma"
            values = _settled(cells, readings, convention, fix).fill_null(plain)
        cells.refuse(values.is_infinite(), "{cell} is not a finite number. " + STRAY_FIX)
        return values.fill_nan(None)

    def _dates(self, cells: Cells) -> pl.Series:
        if cells.values.dtype in (pl.Date, pl.Datetime):
            return cells.values.cast(pl.Datetime("us"))
        cells = cells.without(NO_VALUE)
        readings = {cell: date_readings(cell) for cell in cells.text().drop_nulls().unique()}
        _refuse_strays(cells, readings, "a date")
        self._date_orders[cells.name] |= _conventions_shown(readings.values())
        order = self._options.date_order or _only(self._date_orders[cells.name])
        fix = "--date-order day-first or --date-order month-first"
        seconds = _settled(cells, readings, order, fix)
        return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))


def _conventions_shown(readings: Iterable[dict[str, float]]) -> set[str]:
    return {convention for reading in readings if len(reading) == 1 for convention in reading}


def _only(conventions: set[str]) -> str | None:
    return next(iter(conventions)) if len(conventions) == 1 else None


def _refuse_strays(cells: Cells, readings: Readings, kind: str) -> None:
    strays = [cell for cell, reading in readings.items() if not reading]
    cells.refuse(
        cells.text().is_in(strays),
        f"{{cell}} is not {kind}. {STRAY_FIX} To train on the column as text, pass "
        f"--text {cells.name!r}.",
    )


def _settled(cells: Cells, readings: Readings, convention: str | None, fix: str) -> pl.Series:
    """Give each cell in `readings` its one value, and the other cells null."""
    values, ambiguous = {}, []
    for cell, reading in readings.items():
        if convention in reading:
            values[cell] = reading[convention]
        elif len(set(reading.values())) == 1:
            values[cell] = next(iter(reading.values()))
        else:
            ambiguous.append(cell)
    text = cells.text()
    cells.refuse(text.is_in(ambiguous), f"{{cell}} can be read in two ways. Pass {fix}.")
    return text.replace_strict(values, default=None, return_dtype=pl.Float64)


def _booleans(cells: Cells) -> pl.Series:
    text = cells.without(NO_VALUE).text().str.to_lowercase()
    cells.refuse(~text.is_in(list(BOOLEANS)), "{cell} is neither true nor false. " + STRAY_FIX)
    return text.replace_strict(BOOLEANS, default=None, return_dtype=pl.Boolean)


def _categories(cells: Cells, known: Sequence[str]) -> pl.Series:
    # A model fitted in Python may know "NA", or " red" with its space, as a category.
    spelling = {tidy(name): name for name in known} | {name: name for name in known}
    return cells.without(NO_TEXT - spelling.keys()).text().replace(spelling)
