"""Building the matrix of a table: of the training table, and of later ones in the same layout."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._data.cell_reader import CellReader, Unread, infinity_error
from cascade_core._data.cells import Cells, Levels
from cascade_core._data.columns import ColumnCoder, Encoded, LazyTargets, describe_column
from cascade_core._data.containers import Source
from cascade_core._data.drift import MISSING, UNKNOWN, Gaps
from cascade_core._data.table import Column, Kind, Table
from cascade_core._runtime.arrays import Floats, Matrix

_MOST_UNUSED_COLUMNS = 1 << 16


def learn_matrix(source: Source, names: list[str], targets: LazyTargets) -> tuple[Table, Floats]:
    """Return the training table, and the shares of gaps to expect of its columns."""
    n_rows = source.shape[0]
    usual = np.zeros((2, len(names)))
    if source.matrix is not None:
        usual[MISSING] = count_missing(source.matrix, names.__getitem__) / n_rows
        kind: Kind = "boolean" if source.matrix.dtype == bool else "number"
        kinds = ["empty" if is_empty else kind for is_empty in (usual[MISSING] == 1).tolist()]
        return Table(source.matrix, tuple(map(Column, names, kinds, range(len(names))))), usual
    columns, parts = {}, {}
    unread = (Unread(name, _read(source, at, name)) for at, name in enumerate(names))
    for at, cells in CellReader().read(unread):
        if described := describe_column(names[at], at, cells, targets):
            if source.missing:
                described = [replace(column, missing=source.missing) for column in described]
            is_empty = described[0].kind == "empty"
            encoded = _nothing(n_rows) if is_empty else ColumnCoder(described).encode(cells)
            columns[at], parts[at] = described, _stored(source, encoded.values)
            usual[:, at] = encoded.n_missing / n_rows, encoded.n_unknown / n_rows
            if described[0].kind == "category" and isinstance(cells, Levels):
                usual[UNKNOWN, at] = _expect_unknown(described[0], cells) / n_rows
    if not columns:
        raise ValueError(f"X has only text that differs in nearly every row: {names}.")
    kept = sorted(columns)
    values = _side_by_side(source, [parts[at] for at in kept])
    return Table(values, tuple(column for at in kept for column in columns[at])), usual


def _expect_unknown(column: Column, cells: Levels) -> int:
    """Count the rows whose category would be unknown had they been left out (Good-Turing)."""
    counts = cells.counts()
    kept = np.sort(counts)[::-1][: len(column.categories)]
    fewest = 1 if len(kept) == len(counts) else kept.min(initial=counts.max())
    return int(counts[counts <= fewest].sum())


def used_columns(source: Source) -> NDArray[np.intp] | None:
    """Return a sparse matrix's columns that have a cell, if very many have none, as in hashing."""
    if source.matrix is None or not sparse.issparse(source.matrix):
        return None
    used = np.unique(source.matrix.indices).astype(np.intp)
    return used if 0 < len(used) < source.shape[1] - _MOST_UNUSED_COLUMNS else None


class MatrixLayout:
    """Where each of the user's columns goes in the matrix, and how it is encoded."""

    def __init__(self, columns: Sequence[Column], n_user_columns: int) -> None:
        groups = [list(group) for _, group in groupby(columns, attrgetter("position"))]
        self._coders = [ColumnCoder(group) for group in groups]
        self._starts = np.cumsum([0, *map(len, groups)])
        self._is_numeric = np.array(
            [c.kind in ("number", "boolean") and not c.missing for c, *_ in groups]
        )
        self._n_user_columns = n_user_columns
        self.names = [group[0].name for group in groups]
        self.positions = np.array([group[0].position for group in groups])

    def fill(self, source: Source, places: NDArray[np.intp]) -> tuple[Matrix, Gaps]:
        """Encode a table that has the kept columns at `places`."""
        n_rows = source.shape[0]
        gaps = Gaps(n_rows, np.zeros((2, self._n_user_columns)))
        if source.is_sparse:
            parts = dict(self._encode_each(source, places, range(len(places)), gaps))
            return _side_by_side(source, [parts[at] for at in sorted(parts)]), gaps
        values = np.empty((n_rows, self._starts[-1]), order="F")
        is_left = np.ones(len(places), bool)
        wanted = np.flatnonzero(self._is_numeric)
        if source.numeric_block and len(wanted):  # For a few rows, far faster than one by one.
            found, block = source.numeric_block(places[wanted])
            if len(taken := wanted[found]):
                values[:, self._starts[taken]], is_left[taken] = block, False
                n_missing = count_missing(block, lambda at: self.names[taken[at]])
                gaps.counts[MISSING, self.positions[taken]] = n_missing
        for at, part in self._encode_each(source, places, np.flatnonzero(is_left).tolist(), gaps):
            values[:, self._starts[at] : self._starts[at + 1]] = part
        return values, gaps

    def _encode_each(
        self, source: Source, places: NDArray[np.intp], chosen: Sequence[int], gaps: Gaps
    ) -> Iterable[tuple[int, Any]]:
        """Yield the number and the values of each chosen column, and count its gaps into `gaps`."""
        wanted = []
        for at in chosen:
            if self._coders[at].column.kind == "empty":  # So whatever it holds now means nothing.
                yield at, _stored(source, _nothing(source.shape[0]).values)
            else:
                wanted.append((at, self._coders[at].column))
        unread = (Unread(c.name, _read(source, int(places[at]), c.name), c) for at, c in wanted)
        for index, cells in CellReader(trusts_other_rows=False).read(unread):
            at, column = wanted[index]
            encoded = self._coders[at].encode(cells)
            gaps.counts[:, column.position] = encoded.n_missing, encoded.n_unknown
            if encoded.an_unknown is not None:
                gaps.examples[column.position] = encoded.an_unknown
            yield at, _stored(source, encoded.values)


def count_missing(values: Matrix, name_of: Callable[[int], str]) -> NDArray[np.intp]:
    """Count each column's NaN, and refuse infinities. Without either, that takes a single pass."""
    is_dense = isinstance(values, np.ndarray)
    cells = values if is_dense else values.data
    if values.dtype.kind != "f" or (is_finite := np.isfinite(cells)).all():
        return np.zeros(values.shape[1], np.intp)
    if (found := np.isinf(cells)).any():
        at = found.any(axis=0).argmax() if is_dense else values.indices[found].min()
        raise infinity_error(name_of(at))
    if is_dense:
        return np.asarray(len(values) - is_finite.sum(axis=0))
    return np.bincount(values.indices[~is_finite], minlength=values.shape[1])


def _nothing(n_rows: int) -> Encoded:
    return Encoded(np.full((n_rows, 1), np.nan), n_rows)


def _read(source: Source, position: int, name: str) -> Cells:
    try:
        return source.cells(position)
    except TypeError as error:
        raise TypeError(f"Column {name!r} cannot be read: {error}.") from error


def _stored(source: Source, values: NDArray[Any]) -> Any:
    return sparse.csc_array(values, dtype=np.float64) if source.is_sparse else values


def _side_by_side(source: Source, parts: list[Any]) -> Matrix:
    if source.is_sparse:
        return sparse.csr_array(sparse.hstack(parts))
    return np.concatenate([part.T for part in parts], dtype=np.float64).T
