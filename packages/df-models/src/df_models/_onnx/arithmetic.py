"""Sums over a row of classes. Gates and decisions compare them exactly, so the order matters."""

import numpy as np

from df_models._onnx.graph import Value, join

# How numpy sums a row: in this many running totals, and by halves if it is longer than a run.
_LANES = 8
_LONGEST_RUN = 128


def sum_in_order(terms: Value) -> Value:
    """Add along the second axis from first to last, and drop that axis."""
    return terms.apply("CumSum", terms.graph.constant(1, np.int64)).take(-1, axis=1)


def as_shares(amounts: Value, width: int) -> Value:
    """Scale each row to sum to 1, unless it is all zero."""
    totals = _sum_as_numpy(amounts, width).with_axis(1)
    return amounts / totals.unless(totals.equals(0), 1)


def softmax(scores: Value, width: int) -> Value:
    """Turn each row of scores into probabilities."""
    return as_shares((scores - scores.reduce("Max", 1)).apply("Exp"), width)


def _sum_as_numpy(terms: Value, width: int) -> Value:
    if width < _LANES:
        return sum_in_order(terms)
    if width > _LONGEST_RUN:
        half = width // 2 // _LANES * _LANES
        first, second = terms.part(0, half, 1), terms.part(half, width, 1)
        return _sum_as_numpy(first, half) + _sum_as_numpy(second, width - half)
    even = width - width % _LANES
    lanes = sum_in_order(terms.part(0, even, 1).reshape([0, -1, _LANES]))
    for n_pairs in (4, 2, 1):
        lanes = lanes.reshape([0, n_pairs, 2]).reduce("Sum", 2, keep=False)
    return sum_in_order(join([lanes, terms.part(even, width, 1)]) if even < width else lanes)
