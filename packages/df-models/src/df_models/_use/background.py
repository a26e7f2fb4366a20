"""The rows that an explanation compares a row with."""

from typing import Any

import numpy as np

from cascade_core import Column
from cascade_core.toolkit import Floats, dense
from df_models._models.base import AnyCascade, Predictor

_MOST_GIVEN_ROWS = 100
_ROWS_FROM_BINS = 32


def background_of(model: Predictor, given: Any = None) -> Floats:
    """Return encoded rows: a sample of those `given`, or else the model's own made-up ones."""
    rng = np.random.default_rng(0)
    if given is not None:
        values = model.encoder_.transform(given)
        sample = np.sort(rng.permutation(values.shape[0])[:_MOST_GIVEN_ROWS])
        return np.asarray(dense(values[sample]), np.float64)
    if hasattr(model, "background_"):
        return np.asarray(model.background_.values)
    # A file of format 1 has no background, but its bins lie roughly at each column's quantiles.
    bins = model.cascade_.blocks[0].bins if isinstance(model, AnyCascade) else model.bins_
    each = zip(model.encoder_.columns_, np.split(bins.edges, bins.starts[1:-1]), strict=True)
    spread = np.column_stack([_across_bins(column, edges) for column, edges in each])
    return rng.permuted(np.where(np.isnan(spread), bins.usual, spread), axis=0)


def _across_bins(column: Column, edges: Floats) -> Floats:
    shares = (np.arange(_ROWS_FROM_BINS) + 0.5) / _ROWS_FROM_BINS
    if not len(edges):
        return np.full(len(shares), np.nan)
    if column.kind in ("category", "boolean", "text"):
        return np.asarray(np.floor(shares * (len(column.categories) or 2)))
    first, last = np.diff(edges)[[0, -1]] if len(edges) > 1 else (1, 1)
    bounds = np.concatenate([[edges[0] - first], edges, [edges[-1] + last]])
    middles: Floats = bounds[:-1] / 2 + bounds[1:] / 2
    return middles[(shares * len(middles)).astype(np.intp)]
