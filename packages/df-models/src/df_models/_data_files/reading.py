"""cascade-core's reading of cells, with a file's options, and messages that name its lines."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from cascade_core import Column
from cascade_core.toolkit import CellReader, Cells, Fault, Unread
from df_models._data_files.located import FileColumn
from df_models._data_files.options import ReadOptions
from df_models._data_files.source import Source, listed

log = logging.getLogger(__name__)

EXPECTED = {"number": "a number", "date": "a date", "boolean": "true or false"}


@dataclass(kw_only=True, eq=False)
class FileReader(CellReader):
    """Reads the batches of one file."""

    goes_on: bool = False
    """Whether a bad cell is logged and counts as missing. An ambiguous one always stops."""
    bad_lines: set[int] = field(default_factory=set, init=False)
    _columns: dict[str, FileColumn] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, source: Source, options: ReadOptions, *, goes_on: bool = False) -> Self:
        """Make a reader. Semicolons hint at a country of decimal commas."""
        return cls(
            decimal=options.decimal,
            date_order=options.date_order,
            missing=tuple(options.missing),
            points_may_group=source.delimiter == ";",
            goes_on=goes_on,
        )

    def typed(self, wanted: Sequence[tuple[FileColumn, Column | None]]) -> list[Cells]:
        """Read each column as it was in training or, given None, as what it looks like."""
        self._columns = {column.name: column for column, _ in wanted}
        unread = (Unread(column.name, column.cells(), trained) for column, trained in wanted)
        read = dict(self.read(unread))
        return [read[index] for index in range(len(wanted))]

    def refuse(self, fault: Fault) -> None:
        """Raise ValueError with the line and the option that would help, or log it and go on."""
        column, cell = self._columns[fault.column.name], f"{fault.cell!r:.60}"
        if fault.problem == "ambiguous":
            fix = "--decimal point or --decimal comma"
            if fault.kind == "date":
                fix = "--date-order day-first or --date-order month-first"
            problem = f"{cell} can be read in two ways. Pass {fix}."
            raise ValueError(column.describe(fault.rows, problem))
        expected = "a finite number" if fault.problem == "infinite" else EXPECTED[fault.kind]
        if self.goes_on:
            lines = column.lines[fault.rows].tolist()
            self.bad_lines.update(lines)
            where = f"{column.path}, {_spelt_lines(lines)}, column {column.name!r}"
            log.warning(f"{where}: not {expected}, such as {cell}.")
            return
        problem = (
            f"{cell} is not {expected}. Correct it, or pass --missing {cell} if it means no value."
        )
        if fault.column.trained is None:
            problem += f" To train on the column as categories, pass --text {column.name!r}."
        raise ValueError(column.describe(fault.rows, problem))

    def note_words(self, name: str, kind: str, words: list[object]) -> None:
        """Tell the user, who may have expected numbers or dates."""
        log.warning(
            f"{self._columns[name].path}: column {name!r} is read as text, since it has "
            f"{listed(words)} among its {kind}s."
        )


def _spelt_lines(lines: Sequence[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
