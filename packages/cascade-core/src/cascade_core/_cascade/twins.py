"""Near twins: rows so alike that each gives the other's target away.

Matched cases and controls, or one sample measured twice, make a row's held-out prediction a copy or
an inverse of its twin's target. New rows have no twin in the table, so that skill is not real.
Twins are told from mere neighbours by a jump, in distance and in how the targets agree, between
them and the next nearest rows. A smooth signal has no such jump, and nor has parity, where all the
nearest rows are equally far.
"""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, Indices
from cascade_core._trees.binning import Codes
from cascade_core._trees.sparse_codes import AnyCodes, SparseCodes, dense_columns

_NEIGHBOURS = 12
_MOST_COLUMNS = 64
_ROWS_IN_A_CELL = 400
_CELLS_PROBED = 3
_SEARCHES = 3
_WIDE_GAP = 2.0
"""Twins are at least this many times nearer than the next row."""
_LEAST_SHARE = 0.2
_FEWEST_SETS_IN_A_CLASS = 8
_CLEAR = 4.0
"""In standard errors."""


class Twins(NamedTuple):
    """Which rows are twins."""

    sets: Indices
    """A number for each row, which twins share."""
    agree: bool
    """Whether twins tend to share their target."""


class _Neighbours(NamedTuple):
    rows: Indices
    nearest: Indices
    """Of shape (rows, neighbours), the nearest first."""
    is_twin: NDArray[np.bool_]
    """Of that shape: whether the neighbour comes before a wide gap in distance."""
    is_match: NDArray[np.bool_]
    """Whether it is a twin, or else the two are each other's nearest."""


def find_twins(codes: AnyCodes, distinct: Indices, targets: Targets) -> Twins:
    """Look for twins among the `distinct` rows: in all columns, then in those that are matched."""
    rng = np.random.default_rng(0)
    if isinstance(codes, SparseCodes):
        _, codes = dense_columns(codes, _MOST_COLUMNS)
    if len(distinct) > 4 * _NEIGHBOURS:
        points = codes[np.sort(rng.permutation(len(codes))[:_MOST_COLUMNS])].take(distinct, axis=1)
        targets = targets.take(distinct)
        if twins := _search(points, targets, rng, may_agree=True):
            return twins
        matched = points[_are_balanced(points, targets)]
        if 0 < len(matched) < len(points) and (
            twins := _search(matched, targets, rng, may_agree=False)
        ):
            return twins
    return Twins(np.arange(len(distinct)), agree=False)


def _search(
    points: Codes, targets: Targets, rng: np.random.Generator, *, may_agree: bool
) -> Twins | None:
    """Probe a few cells of the table, and search all of it only if they hold twins."""
    n_rows = points.shape[1]
    spreads = points[:, :: 1 + n_rows // 2000].std(axis=1)
    scales = 1 / np.where(spreads > 0, spreads, 1)

    def cells() -> Iterator[_Neighbours]:
        for rows in _cut_into_cells(points, scales, np.arange(n_rows), rng):
            yield _find_neighbours(points[:, rows].T * scales, rows)

    n_probes = min(_CELLS_PROBED, math.ceil(n_rows / _ROWS_IN_A_CELL))
    probes = [next(cells()) for _ in range(n_probes)]
    _, once = np.unique(np.concatenate([cell.rows for cell in probes]), return_index=True)
    probe = _Neighbours(*(np.concatenate(part)[once] for part in zip(*probes, strict=True)))
    agree = may_agree and _are_repeated_samples(probe, targets)
    near, far, clear = _disagreement(probe, probe.is_match, targets)
    if not (agree or (clear and near > far)):
        return None
    firsts, seconds = [], []
    for cell in chain.from_iterable(cells() for _ in range(_SEARCHES)):
        own, place = np.nonzero(cell.is_twin if agree else cell.is_match)
        firsts.append(cell.rows[own])
        seconds.append(cell.nearest[own, place])
    return Twins(connect(np.concatenate(firsts), np.concatenate(seconds), n_rows), agree)


def _are_repeated_samples(probe: _Neighbours, targets: Targets) -> bool:
    """Tell whether twins are common and share their targets, and are not simply a small class."""
    n_twins = probe.is_twin.sum(axis=1)
    class_sizes = np.bincount(targets.labels)[targets.labels[probe.rows]]
    is_one_of_many = (n_twins > 0) & (class_sizes >= _FEWEST_SETS_IN_A_CLASS * (1 + n_twins))
    near, far, clear = _disagreement(probe, probe.is_twin, targets)
    return is_one_of_many.mean() >= _LEAST_SHARE and clear and near < far / 2


def _are_balanced(points: Codes, targets: Targets) -> NDArray[np.bool_]:
    """Tell which columns have class means far nearer each other than chance would leave them.

    That is the mark of matching. The columns that a study is about would hide its twins.
    """
    sizes = np.bincount(targets.labels)
    means = np.array([np.bincount(targets.labels, column) for column in points]) / np.maximum(
        sizes, 1
    )
    between = (sizes * (means - points.mean(axis=1, keepdims=True)) ** 2).sum(axis=1)
    by_chance = (np.count_nonzero(sizes) - 1) * points[:, :: 1 + points.shape[1] // 2000].var(
        axis=1
    )
    return np.asarray(between < by_chance / 10)


def connect(firsts: Indices, seconds: Indices, n_items: int) -> Indices:
    """Number the items, with one number for all that these pairs link."""
    links = sparse.coo_array((np.ones(len(firsts)), (firsts, seconds)), shape=(n_items, n_items))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def _cut_into_cells(
    points: Codes, scales: Floats, rows: Indices, rng: np.random.Generator
) -> Iterator[Indices]:
    """Halve the rows along random directions, which seldom parts twins, until they are few."""
    if len(rows) <= _ROWS_IN_A_CELL:
        yield rows
        return
    along = np.zeros(len(rows))
    for column in rng.permutation(len(points))[:8]:
        along += rng.normal() * scales[column] * points[column].take(rows)
    halves = np.array_split(rows[np.argpartition(along, len(rows) // 2)], 2)
    for half in halves:
        yield from _cut_into_cells(points, scales, half, rng)


def _find_neighbours(points: Floats, rows: Indices) -> _Neighbours:
    # Whole numbers, so that the products are exact and no tie depends on BLAS.
    points = np.rint(256 * points)
    lengths = (points**2).sum(axis=1)
    squares = lengths[:, None] + lengths - 2 * points @ points.T
    np.fill_diagonal(squares, np.inf)
    nearest = np.argpartition(squares, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    nearest = np.take_along_axis(nearest, np.take_along_axis(squares, nearest, 1).argsort(1), 1)
    distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1)) + 1
    gaps = distances[:, 1:] / distances[:, :-1]
    n_twins = ((gaps >= _WIDE_GAP) * np.arange(1, _NEIGHBOURS)).max(axis=1)
    is_twin = np.arange(_NEIGHBOURS) < n_twins[:, None]
    is_match = is_twin.copy()
    is_match[:, 0] |= (nearest[nearest[:, 0], 0] == np.arange(len(rows))) & (gaps[:, 0] > 1.05)
    return _Neighbours(rows, rows[nearest], is_twin, is_match)


def _disagreement(
    probe: _Neighbours, is_close: NDArray[np.bool_], targets: Targets
) -> tuple[float, float, bool]:
    """Return how far targets differ from close rows' and from other neighbours', and if clearly."""
    has_any = is_close[:, 0]
    rows, nearest, is_close = probe.rows[has_any, None], probe.nearest[has_any], is_close[has_any]
    if len(rows) < _NEIGHBOURS:
        return 0.0, 0.0, False
    gaps = np.abs(targets.numbers[:, rows] - targets.numbers[:, nearest]).sum(axis=0)
    gaps += targets.labels[rows] != targets.labels[nearest]
    near, far = gaps.mean(axis=1, where=is_close), gaps.mean(axis=1, where=~is_close)
    clear = abs((near - far).mean()) > _CLEAR * (near - far).std() / math.sqrt(len(rows))
    return float(near.mean()), float(far.mean()), bool(clear)
