"""What the steps here share: each of their columns is made from one column of the table."""

import numpy as np
from scipy import sparse

from cascade_core._data.table import Table
from cascade_core._runtime.arrays import Floats, Indices, Matrix, dense
from cascade_core._runtime.checks import require, require_array


def columns_of_kind(table: Table, kind: str) -> list[int]:
    """Return the numbers of the table's columns of one kind."""
    return [number for number, column in enumerate(table.columns) if column.kind == kind]


def read_columns(values: Matrix, columns: Indices | list[int]) -> Floats:
    """Return some columns as dense doubles."""
    return dense(values[:, columns]).astype(np.float64, copy=False)


def single_sources(columns: Indices, n_columns: int) -> sparse.csr_array:
    """Return the `sources` of a step whose output i comes from `columns[i]` alone."""
    outputs = np.arange(len(columns))
    return sparse.csr_array((np.ones(len(columns)), (outputs, columns)), (len(columns), n_columns))


def check_columns(columns: Indices, fitted_width: int, n_columns: int) -> None:
    """Raise ValueError unless `columns` are columns of a table of `n_columns`."""
    require(fitted_width == n_columns, "a step was fitted on other columns")
    require_array("a step's columns", columns, np.int64, None)
    require(((columns >= 0) & (columns < n_columns)).all(), "a step reads an unknown column")
