"""The training rows as the growing kernels read them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.binning import Codes
from cascade_core.trees.bagging import MAX_COUNT, HoldOut
from cascade_core.trees.nodes import MAX_COLUMNS
from cascade_core.trees.targets import Targets


class Sample(NamedTuple):
    """Binned columns and targets, arranged for growing."""

    codes: Codes
    labels: NDArray[np.int32]
    numbers: NDArray[np.float64]
    amounts: NDArray[np.int64]
    """Each row's weight, then its weighted outputs in regression: (1 + outputs, rows).

    They are in fixed point. Integer sums are quick, and exact in any order, so that a tree is the
    same on any processor.
    """
    by_class: NDArray[np.uint32]
    """The rows of positive weight, sorted by class."""
    hold_out: HoldOut

    @classmethod
    def of(cls, codes: Codes, targets: Targets, hold_out: HoldOut | None) -> "Sample":
        """Arrange the rows. Without a `hold_out` plan, each is a unit of its own."""
        if len(codes) > MAX_COLUMNS:
            raise ValueError(f"Trees read at most {MAX_COLUMNS} columns; got {len(codes)}.")
        # numpy sorts 16-bit keys by counting.
        by_class = np.argsort(targets.labels.astype(np.uint16), kind="stable").astype(np.uint32)
        by_class = by_class[targets.weights[by_class] > 0]
        if len(by_class) == 0:
            raise ValueError("Trees need at least one row of positive weight.")
        if hold_out is None:
            hold_out = HoldOut.out_of_bag(np.arange(codes.shape[1]))
        codes, amounts = np.ascontiguousarray(codes), _in_fixed_point(targets)
        return cls(codes, targets.labels, targets.numbers, amounts, by_class, hold_out)


def _in_fixed_point(targets: Targets) -> NDArray[np.int64]:
    amounts = np.vstack([targets.weights, targets.weights * targets.numbers])
    _, exponent = np.frexp(MAX_COUNT * np.abs(amounts).sum(axis=1).max())
    integers: NDArray[np.int64] = np.rint(np.ldexp(amounts, 62 - exponent)).astype(np.int64)
    np.maximum(integers[0], 1, out=integers[0])
    return integers
