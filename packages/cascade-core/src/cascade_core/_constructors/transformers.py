"""Any scikit-learn transformer as a constructor."""

from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

from cascade_core._data.encoder import ReadsTables
from cascade_core._data.folds import fit_out_of_fold, list_folds
from cascade_core._data.table import Table
from cascade_core._data.targets import Targets
from cascade_core._learners.foreign import fit_filling_gaps
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.arrays import Floats, Indices, Matrix, as_shares, dense
from cascade_core._runtime.checks import require, require_array
from cascade_core._runtime.seeding import seeded_clone

_ROWS_TO_COMPARE = 2000


@dataclass(frozen=True, eq=False)
class Transformed:
    """A transformer that was fitted on all the rows of a layer."""

    transformer_: Any
    shares: Floats
    """Of shape (outputs, inputs): by squared rank correlation, as its workings are unknown."""

    def transform(self, values: Matrix, /) -> Matrix:
        """Return the transformer's columns."""
        return _apply(self.transformer_, values)

    def sources(self) -> Floats:
        """Return each input's share in each output."""
        return self.shares

    def check(self, n_columns: int, /) -> None:
        """Raise ValueError unless this is one of our transformers, fitted on so many columns."""
        require(isinstance(self.transformer_, ReadsTables), "a transformer is of another library")
        width = len(self.transformer_.get_feature_names_out())
        require(self.transformer_.n_features_in_ == n_columns, "a transformer has other columns")
        require_array("a transformer's sources", self.shares, np.float64, width, n_columns)


@dataclass(frozen=True)
class TransformerConstructor:
    """Adds a transformer's columns to every layer.

    One that learns from the target would hand the forests their own labels, so the training rows
    get their columns out of fold.
    """

    transformer: Any
    keeps_input: bool = True

    def variant(self, layer: int, /) -> str:
        """One fit serves every layer."""
        return "all layers"

    def construct(self, data: LayerData, /) -> tuple[Transformed, Matrix]:
        """Fit the transformer, and return it with the training rows' columns."""
        unfitted = seeded_clone(self.transformer, data.rng)
        shared = _Rows(data.table, data.targets, data.classes)
        whole = shared.fit(clone(unfitted), np.flatnonzero(data.targets.weights))
        columns = _apply(whole, data.table.values)
        sample = np.sort(data.rng.permutation(columns.shape[0])[:_ROWS_TO_COMPARE])
        agreement = _ranks(columns[sample]).T @ _ranks(data.table.values[sample])
        step = Transformed(whole, as_shares(agreement**2 + np.finfo(float).tiny))
        if not _learns_from_target(unfitted, shared, sample, data.rng):
            return step, columns
        folds = list_folds(data.hold_out, data.targets.labels, data.rng)
        tasks = [(clone(unfitted), fold) for fold in folds]
        data.monitor.stage(type(unfitted).__name__, len(tasks))
        known = shared, dense(columns)
        return step, fit_out_of_fold(_fit_fold, known, tasks, data.n_jobs, data.monitor)[1]


class _Rows(NamedTuple):
    table: Table
    targets: Targets
    classes: NDArray[Any] | None

    def fit(self, transformer: Any, rows: Indices, target_rows: Indices | None = None) -> Any:
        targets = self.targets.take(rows if target_rows is None else target_rows)
        y = targets.as_y() if self.classes is None else self.classes[targets.labels]
        values = self.table.values[rows]
        if not isinstance(transformer, ReadsTables):
            return fit_filling_gaps(transformer, values, y, targets.weights)
        if getattr(transformer, "target_type", None) == "auto":  # A fold may look otherwise.
            transformer.target_type = "numbers" if self.classes is None else "classes"  # type: ignore[attr-defined]
        options = {"sample_weight": targets.weights}
        return cast(Any, transformer).fit(Table(values, self.table.columns), y, **options)


def _learns_from_target(
    unfitted: Any, shared: _Rows, sample: Indices, rng: np.random.Generator
) -> bool:
    """Ask its tags, and else see whether shuffled targets change it: many have no tags."""
    if get_tags(unfitted).target_tags.required:
        return True
    first, second = (
        dense(_apply(shared.fit(clone(unfitted), sample, order), shared.table.values[sample]))
        for order in (sample, rng.permutation(sample))
    )
    return first.shape != second.shape or not np.allclose(first, second, equal_nan=True)


def _fit_fold(
    shared: tuple[_Rows, NDArray[Any]], task: tuple[Any, NDArray[np.bool_]]
) -> tuple[None, Floats]:
    """Return the fold's rows in the columns of the whole fit, as far as its own fit finds them.

    Another fit may flip a component, or choose other features. So each column is read off the
    fold's column that orders the training rows most alike, rank for rank. Where none does, as for
    a column that was fitted to noise, the held-out rows get middling values.
    """
    (rows, wanted), (transformer, fold) = shared, task
    train = np.flatnonzero(~fold & (rows.targets.weights > 0))
    own = dense(_apply(rows.fit(transformer, train), rows.table.values))
    held_out = np.zeros((np.count_nonzero(fold), wanted.shape[1]))
    if own.shape[1] == 0:
        return None, held_out
    own_ranks, wanted_ranks = _ranks(own[train]), _ranks(wanted[train])
    for column, agreement in enumerate(wanted_ranks.T @ own_ranks):
        twin = np.abs(agreement).argmax()
        ranks = _read_off(own[fold, twin], own[train, twin], own_ranks[:, twin])
        known = wanted_ranks[:, column], wanted[train, column]
        held_out[:, column] = _read_off(agreement[twin] * ranks, *known)
    return None, held_out


def _read_off(at: Floats, xs: Floats, ys: Floats) -> Floats:
    order = np.argsort(xs)
    return np.asarray(np.interp(at, xs[order], ys[order]))


def _ranks(values: Matrix) -> Floats:
    """Return each column's ranks, centred and of length 1, so that products are correlations."""
    from scipy.stats import rankdata  # Slow to load, and few fits need it.

    ranks = rankdata(np.nan_to_num(dense(values)), axis=0) - (values.shape[0] + 1) / 2
    return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=0), 1e-9))


def _apply(fitted: Any, values: Matrix) -> Matrix:
    if isinstance(fitted, ReadsTables):
        values = Table(values, fitted.encoder_.columns_)
    columns = cast(Any, fitted).transform(values)
    if sparse.issparse(columns):
        return sparse.csr_array(columns)
    largest = np.finfo(np.float32).max
    return np.asarray(columns, np.float64).reshape(len(columns), -1).clip(-largest, largest)
