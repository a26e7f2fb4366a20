"""One column's cells, with enough about their origin to point a user at a bad one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl

from df_models._data_files.source import Batch, Source

SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
NO_TEXT = {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>"} | SPREADSHEET_ERRORS
# These may well be categories, but among numbers or dates they can only mean "no value".
NO_VALUE = NO_TEXT | {"-", "--", ".", "na", "NAN", "NaT", "None", "none", "Null", r"\N"}


@dataclass(frozen=True)
class Cells:
    """A column of a batch: tidy text, or the typed values of a Parquet file."""

    path: Path
    name: str
    values: pl.Series
    lines: pl.Series

    @classmethod
    def of(cls, source: Source, batch: Batch, position: int, missing: Iterable[str]) -> Self:
        """Take a column; empty cells, and those that the user calls `missing`, become null."""
        name, values = source.names[position], batch.columns[position]
        if values.dtype.is_nested():
            raise ValueError(
                f"{source.path}: column {name!r} holds {values.dtype}, not single values. "
                "Leave it out with --ignore."
            )
        return cls(source.path, name, _tidied(values), batch.lines).without(missing)

    def text(self) -> pl.Series:
        """Spell the values as a CSV file would."""
        text = self.values.cast(pl.String)
        return text.str.strip_suffix(".0") if self.values.dtype.is_float() else text

    def without(self, spellings: Iterable[str]) -> Self:
        """Turn the cells that have one of these spellings into nulls."""
        spellings = list(spellings)
        if not spellings:
            return self
        unwanted = self.text().is_in(spellings)
        values = pl.select(pl.when(~unwanted).then(self.values)).to_series()
        return replace(self, values=values) if unwanted.any() else self

    def refuse(self, bad: pl.Series, problem: str) -> None:
        """Raise ValueError for the first `bad` cell, if any; {cell} in `problem` is its text."""
        if not bad.any():
            return
        row = bad.arg_true()[0]
        cell = f"{self.text()[row] or ''!r:.60}"
        others = f" ({bad.sum()} such cells.)" if bad.sum() > 1 else ""
        raise ValueError(
            f"{self.path}, line {self.lines[row]}, column {self.name!r}: "
            + problem.replace("{cell}", cell)
            + others
        )


def _tidied(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        return values.str.strip_chars().str.normalize("NFC").replace("", None)
    if values.dtype in (pl.Categorical, pl.Enum):
        return _tidied(values.cast(pl.String)).cast(pl.Categorical)
    if values.dtype == pl.Duration:
        return values.dt.total_microseconds() / 1e6
    return values.fill_nan(None) if values.dtype.is_float() else values
