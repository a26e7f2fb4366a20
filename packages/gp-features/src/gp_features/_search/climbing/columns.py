"""Choosing the columns that a search tries in turn, when a table has too many to try them all."""

from typing import Any

import numpy as np

from cascade_core.toolkit import Floats, Indices
from gp_features._programs.nodes import FIRST_TERMINAL, Programs
from gp_features._search.breeding import Rules
from gp_features._search.climbing.evidence import Goal
from gp_features._search.task import Data

FEW_LEAVES = 96
"""As many single columns as a search can combine."""
_MOST_LEAVES = 1024
_MOST_DENSE_CELLS = 1 << 21


def shortlist(data: Data, rows: Indices, goal: Goal, rules: Rules) -> Programs:
    """Give programs of one terminal each: if many, the most correlated come first."""
    terminals = np.arange(len(data.terminals.column))
    if len(terminals) > FEW_LEAVES:
        strength = _correlation(data, rows, goal)[data.terminals.column]
        terminals = np.argsort(-strength, kind="stable")[:_MOST_LEAVES]
    leaves = np.zeros((len(terminals), rules.max_size), np.int32)
    leaves[:, 0] = FIRST_TERMINAL + terminals
    return leaves


def _correlation(data: Data, rows: Indices, goal: Goal) -> Floats:
    """Measure all columns in one pass over the stored cells, so that sparse ones stay sparse."""
    is_dense = isinstance(data.matrix, np.ndarray)
    step = min(1 + is_dense * len(rows) * data.matrix.shape[1] // _MOST_DENSE_CELLS, 8)
    cells: Any = data.matrix[rows[::step]].astype(np.float64)
    outputs = goal.outputs[:, ::step]
    stored = cells if is_dense else cells.data
    np.clip(np.nan_to_num(stored, copy=False), -1e100, 1e100, out=stored)
    squares = cells * cells if is_dense else cells.power(2)
    variance = np.ravel(squares.mean(axis=0)) - np.ravel(cells.mean(axis=0)) ** 2
    centred = outputs - outputs.mean(axis=1, keepdims=True)
    # Not BLAS, whose rounding depends on its number of threads.
    products = np.einsum("rc,or->co", cells, centred) if is_dense else cells.T @ centred.T
    covariance = np.abs(products).max(axis=1)
    return np.asarray(covariance / np.sqrt(np.where(variance > 0, variance, np.inf)))


def standard_ranks(values: Floats) -> Floats:
    """Rank each row of `values`, to mean 0 and length 1: products are then rank correlations."""
    order = np.argsort(values)
    ranked = np.take_along_axis(values, order, axis=1)
    is_new = np.ones(values.shape, bool)
    is_new[:, 1:] = ranked[:, 1:] > ranked[:, :-1]
    ranks = np.empty(values.shape)
    first_of_ties = np.maximum.accumulate(is_new * np.arange(values.shape[1]), axis=1)
    np.put_along_axis(ranks, order, first_of_ties, axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9))
