"""The settings and work arrays that the growing kernels share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._trees.sample import Sample

N_CODES = 256


class Rules(NamedTuple):
    """Tree parameters, resolved to plain numbers."""

    max_features: int
    max_depth: int
    random_thresholds: bool = False
    bootstrap: bool = False
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_leaf: int = 0
    """In the fixed point of the sample's amounts."""
    n_preferred: int = 0
    """The first so many columns win a tie with the others."""
    l2: float = 0.0
    """A weight, in fixed point, that is added to each side of a split. It damps small sides."""
    bag_share: float = 1.0
    """The share of a bootstrap sample that a tree learns from."""


class Workspace(NamedTuple):
    """One thread's scratch arrays. A *slot* is one of the sums that a node keeps.

    In classification there is a slot for each class present in the node. In regression slot 0 is
    the weight and the others are the weighted outputs.
    """

    random: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    """A permutation of the columns, led by those known to be constant in the current node."""
    pending: NDArray[np.int64]
    """The stack of nodes yet to grow: node, start, stop, depth, number of constant columns."""
    rows: NDArray[np.uint32]
    """The bag. Each node owns a run of it, which stays sorted by class."""
    spare_rows: NDArray[np.uint32]
    bag_amounts: NDArray[np.int64]
    """By row number: the sample's amounts times the row's count in the bag."""
    slots: NDArray[np.uint32]
    """For each row of the current node, the first slot that it adds to."""
    slot_ends: NDArray[np.uint32]
    """Where the run of each class's rows ends."""
    amounts: NDArray[np.int64]
    """`amounts[k, i]` is what the node's row i adds to its slot k."""
    codes: NDArray[np.uint8]
    """The node's rows' codes in the column being tried."""
    sizes: NDArray[np.uint32]
    """How many rows each of those stands for: 1, unless a sparse column's zeros are merged."""
    totals: NDArray[np.int64]
    left: NDArray[np.int64]
    histogram: NDArray[np.int64]
    """Sums by code and slot. All zero between uses, as is `counts`."""
    counts: NDArray[np.uint32]
    occupied: NDArray[np.uint64]
    """A bit for each code that the node has."""

    @classmethod
    def allocate(cls, sample: Sample, n_outputs: int) -> "Workspace":
        """Make room to grow trees on this sample."""
        n_columns, n_rows, n_slots = len(sample.codes), len(sample.labels), n_outputs + 1
        return cls(
            random=np.empty(1, np.uint64),
            columns=np.empty(n_columns, np.uint32),
            pending=np.empty((n_rows + 1, 5), np.int64),
            rows=np.empty(n_rows + 1, np.uint32),
            spare_rows=np.empty(n_rows, np.uint32),
            bag_amounts=np.empty_like(sample.amounts),
            slots=np.empty(n_rows, np.uint32),
            slot_ends=np.empty(n_slots, np.uint32),
            amounts=np.empty_like(sample.amounts),
            codes=np.empty(n_rows, np.uint8),
            sizes=np.ones(n_rows, np.uint32),
            totals=np.empty(n_slots, np.int64),
            left=np.empty(n_slots, np.int64),
            histogram=np.zeros(N_CODES * n_slots, np.int64),
            counts=np.zeros(N_CODES, np.uint32),
            occupied=np.zeros(N_CODES // 64, np.uint64),
        )


class Node(NamedTuple):
    """The sizes and sums of the node being split."""

    n_rows: int
    n_slots: int
    n_weight_slots: int
    """The first so many slots add up to the node's weight."""
    weight: int
    l2: float
