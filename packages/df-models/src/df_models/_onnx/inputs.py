"""The graph's inputs, one for each of the user's columns, and the matrix that is made of them."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from cascade_core import Column
from cascade_core.toolkit import as_number
from df_models._onnx.categories import category_codes
from df_models._onnx.graph import Graph, Value, join
from df_models._onnx.patterns import matches, tidied_to
from df_models._onnx.words import word_pattern

ROWS = "rows"


def input_names(columns: Sequence[Column], outputs: Sequence[str]) -> dict[int, str]:
    """Name the input of each column that is read, by its position in the user's table.

    ONNX has no empty name, and none twice. Such a column gets "_input" added.
    """
    wanted = {column.position: column.name for column in columns if column.kind != "empty"}
    if not wanted:
        raise ValueError("Cannot export this model: all of its columns were empty in training.")
    names, taken, of_columns = {}, {"", *outputs}, set(wanted.values())
    for position, own in wanted.items():
        name = own
        while name in taken or (name != own and name in of_columns):
            name += "_input"
        names[position] = name
        taken.add(name)
    return names


def read_matrix(graph: Graph, columns: Sequence[Column], names: dict[int, str]) -> Value:
    """Declare the inputs, and return the encoded table as doubles."""
    parts: dict[int, Value] = {}
    for position, group in groupby(columns, attrgetter("position")):
        if position in names:
            parts[position] = _read(graph, list(group), names[position])
    n_rows = next(iter(parts.values())).n_rows()
    empty = graph.constant(np.nan).apply("Expand", join([n_rows, n_rows.like([1])], axis=0))
    positions = dict.fromkeys(column.position for column in columns)
    matrix = join([parts.get(position, empty) for position in positions])
    # Python refuses an infinity. A graph has no way to, and so takes it for a gap.
    return matrix.unless(matrix.apply("IsInf", gives=bool), np.nan)


def _read(graph: Graph, columns: list[Column], name: str) -> Value:
    column = columns[0]
    is_text = column.kind in ("category", "text")
    cells = graph.input(object if is_text else np.float64, [ROWS, 1], name)
    if not is_text:
        markers = () if column.kind == "date" else map(as_number, column.missing)
        for number in markers:
            cells = cells if number is None else cells.unless(cells.equals(number), np.nan)
        return cells
    for pattern in tidied_to(column.missing):
        cells = cells.unless(matches(cells, pattern), "")
    if column.kind == "category":
        return category_codes(column.categories, cells)
    return join([matches(cells, word_pattern(str(each.word))) for each in columns]).cast(np.float64)
