"""One column's cells, with enough about their origin to point a user at a bad one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cascade_core.toolkit import Cells, Levels, cells_of, spell, tidy
from df_models._data_files.source import Batch, Source


@dataclass(frozen=True, eq=False)
class FileColumn:
    """A column of a batch, and the spellings that the user calls `missing`."""

    path: Path
    name: str
    values: Any
    lines: NDArray[np.int64]
    missing: Collection[str]

    @classmethod
    def of(cls, source: Source, batch: Batch, position: int, missing: Collection[str]) -> Self:
        """Take a column that holds single values."""
        name, values = source.names[position], batch.columns[position]
        if not isinstance(values, list) and pa.types.is_nested(values.type):
            raise ValueError(
                f"{source.path}: column {name!r} holds {values.type}, not single values. "
                "Leave it out with --ignore."
            )
        return cls(source.path, name, values, batch.lines, missing)

    def cells(self) -> Cells | list[Any]:
        """Return text as a list, and the typed values of a Parquet file as a frame's would be."""
        if isinstance(self.values, list):
            return self.values
        if pa.types.is_string(self.values.type):
            return list(self.values.to_numpy())
        return cells_of(self.values)

    def text(self, also_missing: Collection[str] = ()) -> Levels:
        """Return the cells as tidy text, without those that stand for a missing one."""

        def spelt(typed: str) -> str | None:
            text = tidy(typed)
            return None if text in self.missing or text in also_missing else text

        return self.as_typed().renamed(spelt)

    def as_typed(self) -> Levels:
        """Spell the cells with nothing changed but their outer spaces."""
        levels = cells_of(_spellable(self.values))
        assert isinstance(levels, Levels)
        return levels.renamed(lambda value: spell(value).strip())

    def describe(self, rows: Sequence[int] | NDArray[np.intp], problem: str) -> str:
        """Point at the first of some bad rows."""
        others = f" ({len(rows)} such cells.)" if len(rows) > 1 else ""
        return f"{self.path}, line {self.lines[rows[0]]}, column {self.name!r}: {problem}{others}"

    def refuse(self, bad: NDArray[np.bool_], problem: str) -> None:
        """Raise ValueError for the first `bad` cell, if any; {cell} in `problem` is its text."""
        if len(rows := np.flatnonzero(bad)):
            cell = as_array(self.text())[rows[0]] or ""
            raise ValueError(self.describe(rows, problem.replace("{cell}", f"{cell!r:.60}")))


def as_array(cells: Levels) -> NDArray[np.object_]:
    """Return each row's value, or None."""
    return np.array([*cells.levels, None], dtype=object)[cells.codes]


def _spellable(values: Any) -> list[Any]:
    if isinstance(values, list):
        return values
    if pa.types.is_floating(values.type):
        return list(values.to_numpy())  # numpy spells a float32 with no more digits than it has.
    if pa.types.is_boolean(values.type) or pa.types.is_temporal(values.type):
        values = values.cast(pa.string())
    return list(values.to_pylist())
