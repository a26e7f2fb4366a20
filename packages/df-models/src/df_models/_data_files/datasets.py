"""What a model takes from a file: a training set, a test set, or batches of rows to predict."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from df_models._data_files.answers import as_classes, read_labels, refuse_quantity
from df_models._data_files.kinds import infer_kind
from df_models._data_files.located import Cells
from df_models._data_files.options import ReadOptions, Roles
from df_models._data_files.parsing import ColumnReader, Wanted
from df_models._data_files.source import Batch, Source, open_source

if TYPE_CHECKING:
    from cascade_core import Column

log = logging.getLogger(__name__)

ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row|unnamed: 0)|.*[a-z](ID|Id)")
FEWEST_ROWS_TO_TELL_AN_ID = 20


@dataclass(frozen=True)
class Dataset:
    """The rows of a file that have a target."""

    X: pl.DataFrame
    y: NDArray[Any]
    weights: NDArray[Any] | None = None
    groups: NDArray[Any] | None = None


def read_training_set(
    path: Path, options: ReadOptions, roles: Roles, *, regression: bool = False
) -> Dataset:
    """Read a whole file, and work out the kind of each column."""
    with open_source(path, options, roles.not_features) as source:
        reserved = {source.position(name) for name in roles.not_features}
        as_text = {source.position(name) for name in roles.text}
        table = _WholeTable(source, options)

    targets = [table.cells(name) for name in roles.target]
    if not regression and source.position(roles.target[0]) not in as_text:
        refuse_quantity(_single(targets))
    features = [
        Wanted(cells, "category" if position in as_text else infer_kind(cells))
        for position, cells in table.features(excluding=reserved)
    ]
    X = table.frame(features)
    X = X.drop(column.name for column in X if _is_row_id(path, column))
    if not X.width:
        raise ValueError(f"{path} has no column to learn from beside the target.")

    y = table.numbers(targets) if regression else [read_labels(_single(targets))]
    keep = _rows_with_target(path, y)
    return Dataset(
        X.filter(keep),
        _target_array(y, keep),
        table.weights(roles.weights, keep) if roles.weights else None,
        table.groups(roles.groups, keep) if roles.groups else None,
    )


def read_test_set(
    path: Path,
    options: ReadOptions,
    columns: Sequence["Column"],
    target: Sequence[str],
    classes: Sequence[object] | None,
) -> Dataset:
    """Read a model's `columns` and the true answers: `classes`, or numbers if that is None."""
    with open_source(path, options, [*target, *(column.name for column in columns)]) as source:
        table = _WholeTable(source, options)
    X = table.frame([Wanted(table.cells(c.name), c.kind, c.categories) for c in columns])
    X.columns = [column.name for column in columns]
    targets = [table.cells(name) for name in target]
    y = table.numbers(targets) if classes is None else [as_classes(_single(targets), classes)]
    keep = _rows_with_target(path, y)
    return Dataset(X.filter(keep), _target_array(y, keep))


def read_batches(
    path: Path, options: ReadOptions, columns: Sequence["Column"], carried: Sequence[str]
) -> Iterator[tuple[pl.DataFrame, list[pl.Series]]]:
    """Stream a model's `columns`, each of its kind in training, and the `carried` ones as text."""
    names = [column.name for column in columns]
    with open_source(path, options, [*names, *carried]) as source:
        positions = [source.position(name) for name in names]
        carried_positions = [source.position(name) for name in carried]
        reader = ColumnReader(options, source.delimiter)
        for batch in source.batches:
            wanted = [
                Wanted(Cells.of(source, batch, position, options.missing), c.kind, c.categories)
                for position, c in zip(positions, columns, strict=True)
            ]
            yield (
                pl.DataFrame(dict(zip(names, reader.read(wanted), strict=True))),
                [Cells.of(source, batch, position, ()).text() for position in carried_positions],
            )


class _WholeTable:
    """All the rows of a source, from which columns are taken by name."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source = source
        self._batch: Batch = source.whole()
        self._missing = options.missing
        self._reader = ColumnReader(options, source.delimiter)

    def cells(self, name: str) -> Cells:
        return self._at(self._source.position(name))

    def _at(self, position: int) -> Cells:
        return Cells.of(self._source, self._batch, position, self._missing)

    def features(self, excluding: set[int]) -> Iterator[tuple[int, Cells]]:
        for position, name in enumerate(self._source.names):
            if position in excluding:
                continue
            if name:
                yield position, self.cells(name)  # by name, which refuses one that stands twice
            elif self._at(position).values.count():
                log.warning(f"{self._source.path}: left out column {position + 1}: it has no name.")

    def frame(self, wanted: Sequence[Wanted]) -> pl.DataFrame:
        names = [column.cells.name for column in wanted]
        return pl.DataFrame(dict(zip(names, self._reader.read(wanted), strict=True)))

    def numbers(self, columns: Sequence[Cells]) -> list[pl.Series]:
        return self._reader.read([Wanted(cells, "number") for cells in columns])

    def weights(self, name: str, keep: pl.Series) -> NDArray[Any]:
        cells = self.cells(name)
        (weights,) = self.numbers([cells])
        cells.refuse(keep & (weights.fill_null(-1) < 0), "{cell} is not a weight of 0 or more.")
        return weights.filter(keep).to_numpy()

    def groups(self, name: str, keep: pl.Series) -> NDArray[Any]:
        cells = self.cells(name)
        cells.refuse(keep & cells.values.is_null(), "the row has no group.")
        return cells.text().filter(keep).rank("dense").to_numpy()


def _single(targets: list[Cells]) -> Cells:
    if len(targets) > 1:
        raise ValueError("A classifier takes one --target.")
    return targets[0]


def _is_row_id(path: Path, column: pl.Series) -> bool:
    """Row numbers tell the class in a sorted file, and nothing about new rows."""
    is_id = (
        ID_NAME.fullmatch(column.name) is not None
        and column.dtype.is_numeric()
        and column.n_unique() == len(column) >= FEWEST_ROWS_TO_TELL_AN_ID
        and (column % 1 == 0).all()
    )
    if is_id:
        log.warning(f"{path}: left out column {column.name!r}: it numbers the rows.")
    return is_id


def _rows_with_target(path: Path, y: list[pl.Series]) -> pl.Series:
    keep = pl.select(pl.all_horizontal(column.is_not_null() for column in y)).to_series()
    if not keep.any():
        raise ValueError(f"{path}: the target is empty in every row.")
    if not keep.all():
        log.warning(f"{path}: skipped rows with no target: {(~keep).sum()} of {len(keep)}.")
    return keep


def _target_array(y: list[pl.Series], keep: pl.Series) -> NDArray[Any]:
    columns = [column.filter(keep).to_numpy() for column in y]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)
