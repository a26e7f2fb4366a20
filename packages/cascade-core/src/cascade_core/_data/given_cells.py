"""A table's cells as the user gave them, to show beside what a model made of them."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core._data.cells import Cells, Levels
from cascade_core._data.containers import open_new_rows
from cascade_core._data.encoder import TableEncoder
from cascade_core._data.table import Table
from cascade_core._data.values import spell


def given_cells(encoder: TableEncoder, X: Any) -> NDArray[Any]:
    """Return the cells of `X` in the order of the training table's columns.

    They are floats if all are numbers, and else numbers and text. Dates are ISO text. A missing
    cell is NaN, as is each cell of a column that was left out of training, unless `X` has it.
    """
    source = open_new_rows(X.values if isinstance(X, Table) else X)
    kept = dict.fromkeys(column.position for column in encoder.columns_)
    places = dict(zip(kept, encoder._locate(source, encoder).tolist(), strict=True))
    left_out = (at for at in range(encoder.n_features_in_) if at not in kept)
    names = list(map(str, source.labels or ()))
    for position, name in zip(left_out, encoder.dropped_, strict=False):  # Unless unnamed.
        if name in names:
            places[position] = names.index(name)
    columns = {position: _as_given(source.cells(place)) for position, place in places.items()}
    are_numbers = all(column.dtype.kind in "iuf" for column in columns.values())
    shape = source.shape[0], encoder.n_features_in_
    cells = np.full(shape, np.nan, np.float64 if are_numbers else object)
    for position, column in columns.items():
        cells[:, position] = column
    return cells


def _as_given(cells: Cells) -> NDArray[Any]:
    if isinstance(cells, Levels):
        levels = [each if isinstance(each, str | Real) else spell(each) for each in cells.levels]
        return np.array([*levels, np.nan], dtype=object)[cells.codes]
    if cells.kind == "number":
        return cells.values
    is_known = ~np.isnan(cells.values)
    known = cells.values[is_known]
    given = np.full(len(is_known), np.nan, object)
    if cells.kind == "date":
        given[is_known] = np.datetime_as_string(known.astype(np.int64).astype("M8[s]"), "auto")
    else:
        given[is_known] = known.astype(bool)
    return given
