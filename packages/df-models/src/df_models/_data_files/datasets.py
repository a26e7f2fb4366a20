"""What a model takes from a file: a training set, a test set, or batches of rows to predict."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core import Column
from cascade_core.toolkit import NO_TEXT, Cells, CellTable, Levels, Numbers, counts_rows
from df_models._data_files.answers import (
    as_classes,
    read_labels,
    refuse_quantity,
    refuse_second_header,
)
from df_models._data_files.located import FileColumn, as_array
from df_models._data_files.options import ReadOptions, Roles
from df_models._data_files.reading import FileReader
from df_models._data_files.source import Batch, Source, listed, open_source

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """The rows of a file that have a target."""

    X: CellTable
    y: NDArray[Any]
    weights: NDArray[Any] | None = None
    groups: NDArray[Any] | None = None
    times: Numbers | None = None

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        """Return some of the rows."""
        weights, groups = (None if x is None else x[rows] for x in (self.weights, self.groups))
        times = None if self.times is None else self.times.take(rows)
        return Dataset(self.X[rows], self.y[rows], weights, groups, times)


class NewRows(NamedTuple):
    """A batch of rows to predict."""

    X: CellTable
    carried: list[NDArray[np.object_]]
    is_skipped: NDArray[np.bool_]
    """The rows that get no prediction."""


def read_training_set(
    path: Path, options: ReadOptions, roles: Roles, *, regression: bool = False
) -> Dataset:
    """Read a whole file, and have the kind of each column worked out."""
    with open_source(path, options, roles.not_features) as source:
        with_role = [source.position(name) for name in roles.beside_features]
        reserved = {*with_role, *(at for name in roles.ignore for at in source.positions(name))}
        as_text, kept = ({source.position(name) for name in to} for to in (roles.text, roles.keep))
        others = [at for at in range(len(source.names)) if at not in reserved]
        timed = [source.position(roles.time)] if roles.time else []
        table = _Rows(source, source.whole([*with_role, *others, *timed]), options)
        features = {at: table.named(source.names[at]) for at in others if table.has_name(at)}
        targets = [table.named(name) for name in roles.target]
        if not regression and with_role[0] not in as_text:
            refuse_second_header(_single(targets), list(features.values()))
            refuse_quantity(_single(targets))
        inferred = [at for at in features if at not in as_text]
        typed = dict(
            zip(
                inferred, table.reader.typed([(features[at], None) for at in inferred]), strict=True
            )
        )
        X = {
            column.name: typed[at]
            if at in typed
            else column.text(NO_TEXT)._replace(categorical=True)
            for at, column in features.items()
            if at in kept or at in as_text or not _counts_rows(column, typed[at])
        }
        if not X:
            raise ValueError(f"{path} has no column to learn from beside the target.")
        y = table.numbers(targets) if regression else [read_labels(_single(targets))]
        keep = _rows_with_target(path, y)
        times = table.times(roles.time) if roles.time else None
        if times is not None:
            keep = _rows_with_time(path, times, keep)
        return Dataset(
            _rows_of(CellTable(X, tuple(options.missing)), keep),
            _target_array(y, keep),
            table.weights(roles.weights, keep) if roles.weights else None,
            table.groups(roles.groups, keep) if roles.groups else None,
            None if times is None else times.take(np.flatnonzero(keep)),
        )


def read_test_set(
    path: Path,
    options: ReadOptions,
    columns: Sequence[Column],
    target: Sequence[str],
    classes: Sequence[object] | None,
) -> Dataset:
    """Read a model's `columns` and the true answers: `classes`, or numbers if that is None."""
    by_name = {column.name: column for column in columns}
    with open_source(path, options, [*target, *by_name]) as source:
        table = _Rows(source, source.whole([*map(source.position, [*target, *by_name])]), options)
        X = table.as_in_training(by_name)
        targets = [table.named(name) for name in target]
        y = table.numbers(targets) if classes is None else [as_classes(_single(targets), classes)]
    keep = _rows_with_target(path, y)
    return Dataset(_rows_of(CellTable(X), keep), _target_array(y, keep))


def read_batches(
    path: Path,
    options: ReadOptions,
    columns: Sequence[Column],
    carried: Sequence[str],
    on_error: str = "stop",
) -> Iterator[NewRows]:
    """Stream a model's `columns`, each of its kind in training, and the `carried` ones as text."""
    by_name = {column.name: column for column in columns}
    with open_source(path, options, [*by_name, *carried]) as source:
        positions = [source.position(name) for name in [*by_name, *carried]]
        reader = FileReader.of(source, options, goes_on=on_error != "stop")
        for batch in source.batches(list(dict.fromkeys(positions))):
            for problem in batch.broken.values():
                if not reader.goes_on:
                    raise ValueError(problem)
                log.warning(problem)
            X = _Rows(source, batch, options, reader).as_in_training(by_name)
            copied = [FileColumn.of(source, batch, at, ()) for at in positions[len(by_name) :]]
            skipped = [*batch.broken, *(reader.bad_lines if on_error == "skip" else ())]
            reader.bad_lines.clear()
            texts = [as_array(column.as_typed()) for column in copied]
            yield NewRows(CellTable(X), texts, np.isin(batch.lines, skipped))


class _Rows:
    """A batch of a source, from which columns are taken by name."""

    def __init__(
        self, source: Source, batch: Batch, options: ReadOptions, reader: FileReader | None = None
    ) -> None:
        self._source, self._batch, self._missing = source, batch, options.missing
        self.reader = reader or FileReader.of(source, options)

    def named(self, name: str) -> FileColumn:
        return FileColumn.of(self._source, self._batch, self._source.position(name), self._missing)

    def has_name(self, position: int) -> bool:
        if self._source.names[position]:
            return True
        if FileColumn.of(self._source, self._batch, position, self._missing).text().levels:
            log.warning(f"{self._source.path}: left out column {position + 1}: it has no name.")
        return False

    def as_in_training(self, columns: dict[str, Column]) -> dict[str, Cells]:
        wanted = [(self.named(name), column) for name, column in columns.items()]
        return dict(zip(columns, self.reader.typed(wanted), strict=True))

    def numbers(self, columns: Sequence[FileColumn]) -> list[Cells]:
        return self.reader.typed([(column, Column(column.name, "number", 0)) for column in columns])

    def weights(self, name: str, keep: NDArray[np.bool_]) -> NDArray[Any]:
        column = self.named(name)
        weights = _values(*self.numbers([column]))
        column.refuse(keep & ~(weights >= 0), "{cell} is not a weight of 0 or more.")
        return weights[keep]

    def groups(self, name: str, keep: NDArray[np.bool_]) -> NDArray[Any]:
        column = self.named(name)
        groups = column.text()
        column.refuse(keep & (groups.codes < 0), "the row has no group.")
        return groups.codes[keep]

    def times(self, name: str) -> Numbers:
        (times,) = self.reader.typed([(self.named(name), None)])
        if not isinstance(times, Numbers) or times.kind not in ("date", "number"):
            raise ValueError(
                f"{self._source.path}: --time needs dates or numbers, and column {name!r} has "
                f"{listed(self.named(name).text().levels[:3]) or 'nothing'}."
            )
        return times


def _single(targets: list[FileColumn]) -> FileColumn:
    if len(targets) > 1:
        raise ValueError("A classifier takes one --target.")
    return targets[0]


def _counts_rows(column: FileColumn, cells: Cells) -> bool:
    is_number = isinstance(cells, Numbers) and cells.kind == "number"
    if found := is_number and counts_rows(column.name, _values(cells)):
        log.warning(
            f"{column.path}: left out column {column.name!r}: it numbers the rows. "
            f"To learn from it, pass --keep {column.name!r}."
        )
    return found


def _values(cells: Cells) -> NDArray[Any]:
    return as_array(cells) if isinstance(cells, Levels) else cells.values


def _rows_with_target(path: Path, y: Sequence[Cells]) -> NDArray[np.bool_]:
    gaps = [cells.codes < 0 if isinstance(cells, Levels) else np.isnan(cells.values) for cells in y]
    keep: NDArray[np.bool_] = ~np.any(gaps, axis=0)
    if not keep.any():
        raise ValueError(f"{path}: the target is empty in every row.")
    if not keep.all():
        log.warning(f"{path}: skipped rows with no target: {(~keep).sum()} of {len(keep)}.")
    return keep


def _rows_with_time(path: Path, times: Numbers, keep: NDArray[np.bool_]) -> NDArray[np.bool_]:
    timed: NDArray[np.bool_] = keep & ~np.isnan(times.values)
    if not timed.any():
        raise ValueError(f"{path}: no row has both a target and a time.")
    if n_skipped := (keep & ~timed).sum():
        log.warning(f"{path}: skipped rows with no time: {n_skipped} of {len(keep)}.")
    return timed


def _rows_of(X: CellTable, keep: NDArray[np.bool_]) -> CellTable:
    return X if keep.all() else X[np.flatnonzero(keep)]


def _target_array(y: Sequence[Cells], keep: NDArray[np.bool_]) -> NDArray[Any]:
    columns = [_values(cells)[keep] for cells in y]
    if not isinstance(columns[0][0], str):
        columns = [np.array(column.tolist()) for column in columns]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)
