"""Growing whole forests: seeds first, then batches of trees in parallel."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._data.folds import NO_FOLD, HoldOut
from cascade_core._data.targets import Targets
from cascade_core._runtime.arrays import Floats, as_shares
from cascade_core._runtime.memory import require_memory
from cascade_core._runtime.monitor import Monitor
from cascade_core._runtime.parallel import (
    ROWS_AT_ONCE,
    count_workers,
    map_tasks,
    map_threads,
    split_range,
)
from cascade_core._trees.bagging import Bags
from cascade_core._trees.binning import Codes
from cascade_core._trees.forest import Forest
from cascade_core._trees.growing import grow_trees
from cascade_core._trees.nodes import Trees, join_trees
from cascade_core._trees.sample import Sample
from cascade_core._trees.settings import ForestSettings
from cascade_core._trees.sparse_codes import AnyCodes, dense_rows
from cascade_core._trees.sparse_nodes import SparseWork
from cascade_core._trees.workspace import Rules, Workspace

# About a third of a second of work, so that progress, Ctrl-C and the time budget are prompt.
_CELL_READS_PER_BATCH = 2e8
_NODES_PER_CALL = 1 << 18
_SUMS_AT_ONCE = 1 << 20
_CODES_AT_ONCE = 1 << 23
_UNUSED_FOLD = 2**62


class _Batch(NamedTuple):
    rules: Rules
    bags: Bags
    n_outputs: int


class _Grown(NamedTuple):
    trees: Trees
    bags: Bags
    shares: Any
    """A sparse array (trees, columns) of each column's share in each tree's fall in impurity."""


def grow_forests(
    codes: AnyCodes,
    targets: Targets,
    forests: Sequence[ForestSettings],
    hold_out: HoldOut | None,
    rng: np.random.Generator,
    n_jobs: int | None,
    monitor: Monitor,
) -> list[Forest]:
    """Grow forests on the same rows. The result does not depend on `n_jobs`.

    With a `hold_out` plan they can predict their own training rows, by `predict_held_out`.
    """
    sample = Sample.of(codes, targets, hold_out)
    folds = _folds_to_leave_out(sample)
    must_bootstrap = hold_out is not None and hold_out.is_out_of_bag
    batches = []
    for settings in forests:
        rules = settings.resolve(sample, must_bootstrap=must_bootstrap)
        tree_folds = folds.repeat(settings.n_estimators)
        bags = Bags(rng.integers(2**63, size=len(tree_folds), dtype=np.uint64), tree_folds)
        whole = _Batch(rules, bags, targets.n_outputs)
        batches.append(_cut_into_batches(whole, len(sample.labels), count_workers(n_jobs)))
    tasks = [batch for own in batches for batch in own]
    n_trees_left = sum(len(task.bags.seeds) for task in tasks)
    monitor.stage("trees", n_trees_left)
    grown: list[Forest] = []
    pieces: list[list[_Grown]] = []
    for batch in map_tasks(_grow_batch, sample, tasks, n_jobs):
        n_grown = sum(len(piece.bags.seeds) for piece in batch)
        monitor.advance(n_grown)
        if not pieces:
            _require_room(batch, n_trees_left / n_grown)
        n_trees_left -= n_grown
        pieces.append(batch)
        if len(pieces) == len(batches[len(grown)]):
            grown.append(_assemble([piece for batch in pieces for piece in batch], targets))
            pieces = []
    return grown


def predict_held_out(
    forests: Sequence[Forest],
    codes: AnyCodes,
    hold_out: HoldOut,
    n_jobs: int | None,
    monitor: Monitor,
) -> NDArray[np.float32]:
    """Return the training rows' held-out vectors, of shape (rows, forests, outputs)."""
    n_rows = codes.shape[1]
    vectors = np.empty((n_rows, len(forests), len(forests[0].prior)), np.float32)

    def predict_part(part: slice) -> int:
        own_codes = dense_rows(codes, part)
        for place, forest in enumerate(forests):
            vectors[part, place] = forest.predict(own_codes, hold_out.take(part))
        return int(part.stop - part.start)

    monitor.stage("held-out rows", n_rows)
    at_once = min(ROWS_AT_ONCE, _SUMS_AT_ONCE // vectors.shape[2], _CODES_AT_ONCE // len(codes))
    for n_done in map_threads(predict_part, split_range(n_rows, 64, at_once, n_jobs), n_jobs):
        monitor.advance(n_done)
    return vectors


def tree_importances(codes: Codes, targets: Targets, n_preferred: int = 0, seed: int = 0) -> Floats:
    """Grow one CART to purity, trying every column, and return the mean decreases in impurity.

    The first `n_preferred` columns win a tie with the others; `seed` breaks other ties.
    """
    n_columns, n_rows = codes.shape
    rules = Rules(max_features=n_columns, max_depth=n_rows, n_preferred=int(n_preferred))
    bags = Bags(np.array([seed], np.uint64), np.array([NO_FOLD], np.int64))
    sample = Sample.of(codes, targets, None)
    *_, gains = next(_grow_pieces(sample, _Batch(rules, bags, targets.n_outputs)))
    return as_shares(gains[0])


def _require_room(first_batch: list[_Grown], n_batches: float) -> None:
    """Judge by a forest's first trees whether the rest can fit."""
    n_bytes = sum(piece.trees.nodes.nbytes + piece.trees.leaves.nbytes for piece in first_batch)
    advice = "Lower n_estimators, raise min_samples_leaf, or set max_depth."
    require_memory(n_bytes * n_batches, "The trees", advice)


def _folds_to_leave_out(sample: Sample) -> NDArray[np.int64]:
    folds = np.unique(sample.hold_out.folds)
    # A lone fold cannot be left out. Its trees then hold out no row, and its rows get the prior.
    return folds if len(folds) > 1 or folds[0] == NO_FOLD else np.array([_UNUSED_FOLD])


def _cut_into_batches(whole: _Batch, n_rows: int, n_workers: int) -> list[_Batch]:
    (seeds, folds), n_trees = whole.bags, len(whole.bags.seeds)
    cell_reads = n_trees * n_rows * math.log2(n_rows + 1) * (whole.rules.max_features + 2)
    n_rounds = math.ceil(cell_reads / _CELL_READS_PER_BATCH / n_workers)
    parts = np.array_split(np.arange(n_trees), min(n_trees, n_rounds * n_workers))
    return [whole._replace(bags=Bags(seeds[part], folds[part])) for part in parts]


def _grow_batch(sample: Sample, batch: _Batch) -> list[_Grown]:
    """Grow a batch, and shrink its gains: a tree of a wide table reads few of the columns."""
    pieces = _grow_pieces(sample, batch)
    return [
        _Grown(trees, bags, sparse.csr_array(as_shares(gains))) for trees, bags, gains in pieces
    ]


def _grow_pieces(sample: Sample, batch: _Batch) -> Iterator[tuple[Trees, Bags, Floats]]:
    """Grow a batch, in as many calls as its trees need to pass through one buffer."""
    n_rows, n_columns, n_trees = len(sample.labels), len(sample.codes), len(batch.bags.seeds)
    work = Workspace.allocate(sample, batch.n_outputs)
    sparse_work = None if sample.stored is None else SparseWork.allocate(sample.stored, work)
    room = 2 * n_rows + (_NODES_PER_CALL if n_trees > 1 else 0)
    buffer = Trees.allocate(n_trees, room, batch.n_outputs)
    seeds, folds = batch.bags.seeds.copy(), batch.bags.folds.copy()
    first = 0
    while first < n_trees:
        part = slice(first, first + 1 + _SUMS_AT_ONCE // n_columns)
        bags = Bags(seeds[part], folds[part])
        gains = np.zeros((len(bags.seeds), n_columns))
        n_grown = grow_trees(sample, bags, batch.rules, work, buffer, gains, sparse_work)
        done = slice(first, first + n_grown)
        yield buffer.first(n_grown), Bags(seeds[done], folds[done]), gains[:n_grown]
        first += n_grown


def _assemble(pieces: list[_Grown], targets: Targets) -> Forest:
    bags = Bags(*map(np.concatenate, zip(*(piece.bags for piece in pieces), strict=True)))
    importances = as_shares(sparse.vstack([piece.shares for piece in pieces]).sum(axis=0))
    return Forest(join_trees([piece.trees for piece in pieces]), bags, targets.prior(), importances)
