"""The rows of the worksheet that holds the data."""

import logging
from collections.abc import Sequence
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from cascade_core.toolkit import name_key
from df_models._data_files.headers import Row, find_header, top_rows

log = logging.getLogger(__name__)


def worksheet_rows(path: Path, chosen: str | None, wanted: Sequence[str]) -> list[Row]:
    """Return the rows of the chosen sheet, or of the visible one that has the wanted columns."""
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = _candidates(path, workbook, chosen)
        has_merges = path.suffix.lower() != ".ods"  # The library cannot tell them there.
        sheets = {name: _rows(workbook, name, has_merges) for name in names}
    except CalamineError as error:
        raise ValueError(f"{path} is not a workbook that can be read: {error}.") from error
    name = _sheet_of_data(path, sheets, wanted)
    if chosen is None and len(workbook.sheet_names) > 1:
        log.warning(f"{path}: reading {name!r} of {workbook.sheet_names}; --sheet picks another.")
    return sheets[name]


def _candidates(path: Path, workbook: CalamineWorkbook, chosen: str | None) -> list[str]:
    if chosen in workbook.sheet_names:
        return [chosen]
    visible = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if chosen is None and visible:
        return visible
    missing = "visible sheet" if chosen is None else f"sheet {chosen!r}"
    raise ValueError(f"{path} has no {missing}. --sheet takes {workbook.sheet_names}.")


def _sheet_of_data(path: Path, sheets: dict[str, list[Row]], wanted: Sequence[str]) -> str:
    """Pick the first sheet with the wanted names, unless it may only be notes on a longer one."""
    headers = {name: find_header(top_rows(rows), wanted) for name, rows in sheets.items()}
    most = max(header.n_wanted for header in headers.values())
    first, *others = (name for name, header in headers.items() if header.n_wanted == most)
    columns = {name: set(map(name_key, header.names)) for name, header in headers.items()}
    for other in others:
        if most and len(sheets[other]) > len(sheets[first]) and columns[other] != columns[first]:
            raise ValueError(
                f"{path}: the data may be on sheet {first!r} or on {other!r}. Pass --sheet."
            )
    return first


def _rows(workbook: CalamineWorkbook, name: str, has_merges: bool) -> list[Row]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
    grid = [list(map(_as_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    if has_merges:
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            _fill_merged(grid[top : bottom + 1], left, right + 1)
    return [Row(line, cells) for line, cells in enumerate(grid, start=1)]


def _fill_merged(rows: list[list[str | float]], left: int, right: int) -> None:
    """Give all of a merged range its one value. Alone in its rows, it is a title or a note."""
    if any(cell != "" for row in rows for cell in row[:left] + row[right:]):
        for row in rows:
            row[left:right] = rows[0][left : left + 1] * len(row[left:right])


def _as_cell(value: object) -> str | float:
    """Spell a cell as a CSV export would. A fraction stays a float, whose value is in no doubt."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else value
    return str(value)
