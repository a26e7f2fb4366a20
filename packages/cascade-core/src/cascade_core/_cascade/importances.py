"""Tracing importances back, through enhanced vectors and constructors, to the original columns."""

from collections.abc import Sequence

import numpy as np

from cascade_core._cascade.layer import Layer
from cascade_core._cascade.model import Cascade
from cascade_core._runtime.arrays import Floats, as_shares


def trace_importances(cascade: Cascade, n_reaching: Sequence[int]) -> Floats:
    """Return each original column's share. A layer counts by the rows that it answers for."""
    n_answered = -np.diff([*n_reaching, 0])
    total = np.zeros(cascade.blocks[0].bins.n_columns)
    earlier, of_answer = None, total.copy()
    for layer, weight in zip(cascade.layers, n_answered, strict=True):
        by_block, of_enhanced = split_importances(cascade, layer)
        traced = sum(_to_original(cascade, block, shares) for block, shares in by_block.items())
        if earlier is not None:
            of_earlier = of_enhanced.reshape(len(of_enhanced), len(earlier), -1).sum(axis=2)
            traced = traced + of_earlier @ earlier
        earlier = as_shares(np.asarray(traced))
        of_answer = layer.shares[-1] * of_answer + layer.shares[:-1] @ earlier
        total += weight * of_answer
    return as_shares(total)


def split_importances(cascade: Cascade, layer: Layer) -> tuple[dict[int, Floats], Floats]:
    """Cut a layer's importances (learners, columns) into its blocks' and the enhanced vector's."""
    ends = np.cumsum([cascade.blocks[block].bins.n_columns for block in layer.blocks])
    *of_blocks, of_enhanced = np.split(layer.importances, ends, axis=1)
    return dict(zip(layer.blocks, of_blocks, strict=True)), of_enhanced


def _to_original(cascade: Cascade, number: int, shares: Floats) -> Floats:
    block = cascade.blocks[number]
    if block.step is None:
        return shares
    return _to_original(cascade, block.parent, np.asarray(shares @ block.step.sources()))
