"""A sliding window: where its patches lie, and how their vectors are pooled."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._constructors.scanning.layout import is_pair
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import check_number, require

Pair = tuple[int, int]

# What "auto" aims at, over all axes together. Work then hardly grows with an image's size.
_POSITIONS = 200
_CELLS = 49


@dataclass(frozen=True)
class Window:
    """A window on images of `sides`. Each field has a value for each of the two axes."""

    sides: Pair
    size: Pair
    stride: Pair
    pooling: Pair

    @classmethod
    def of(cls, sides: Pair, size: Any, stride: Any, pooling: Any) -> "Window":
        """Read one of the scanner's `windows`, with its `stride` and `pooling`."""
        size = _read_size(size, sides)
        offsets = _pair(np.subtract(sides, size) + 1)
        stride = _read_step("stride", stride, offsets, _POSITIONS)
        pooling = _read_step("pooling", pooling, _count_steps(offsets, stride), _CELLS)
        return cls(sides, size, stride, pooling)

    @property
    def positions(self) -> Pair:
        """How many patches lie along each axis."""
        return _count_steps(_pair(np.subtract(self.sides, self.size) + 1), self.stride)

    @property
    def n_cells(self) -> int:
        """How many vectors an image has after pooling."""
        return math.prod(_count_steps(self.positions, self.pooling))

    def slide(self, images: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """View images (planes, rows, *sides) as (planes, *size, rows, *positions)."""
        view = sliding_window_view(images, self.size, axis=(2, 3))
        down, across = self.stride
        return np.moveaxis(view[:, :, ::down, ::across], (4, 5), (1, 2))

    def pool(self, vectors: Floats) -> Floats:
        """Average vectors (patches, outputs) into (rows, cells, outputs). Edge cells are kept."""
        grid = vectors.reshape(-1, *self.positions, vectors.shape[1])
        for axis, step in enumerate(self.pooling, start=1):
            grid = _average_runs(grid.swapaxes(0, axis), step).swapaxes(0, axis)
        return grid.reshape(len(grid), self.n_cells, -1)

    def coverage(self) -> Any:
        """Return a sparse matrix (cells, pixels) of each pixel's share in each cell."""
        down, across = map(_cover, self.sides, self.size, self.stride, self.pooling)
        return sparse.kron(down, across, format="csr")

    def check(self) -> None:
        """Raise ValueError unless the window lies within the image."""
        require(all(map(is_pair, (self.size, self.stride, self.pooling))), "a window is not valid")
        largest = np.max([self.size, self.stride, self.pooling], axis=0)
        require((largest <= self.sides).all(), "a window is larger than its image")


def _average_runs(items: Floats, step: int) -> Floats:
    """Average each run of `step` along the first axis."""
    sums, counts = items[::step].copy(order="K"), np.ones(-(-len(items) // step))
    for offset in range(1, step):
        later = items[offset::step]
        sums[: len(later)] += later
        counts[: len(later)] += 1
    sums /= counts[:, None, None, None]
    return sums


def _cover(side: int, size: int, stride: int, pooling: int) -> Any:
    """Return the coverage along one axis."""
    starts = np.arange(0, side - size + 1, stride)
    cells = np.arange(len(starts)) // pooling
    shares = 1 / (size * np.bincount(cells)[cells])
    pixels = (starts[:, None] + np.arange(size)).ravel()
    entries = (shares.repeat(size), (cells.repeat(size), pixels))
    return sparse.csr_array(entries, shape=(cells[-1] + 1, side))


def _read_size(size: Any, sides: Pair) -> Pair:
    if isinstance(size, Integral | tuple | list):
        lengths = _read_lengths("Each of windows", size, sides)
        if np.greater(lengths, sides).any():
            raise ValueError(f"windows has {size!r}, which does not fit into the shape {sides}.")
        return lengths
    check_number("Each of windows, unless an integer or a pair,", size, low=1e-12, high=1)
    # The margin keeps a product such as 49 * (1 / 49) from falling short of its whole number.
    return _pair(np.minimum(sides, np.maximum(2, np.multiply(sides, size) + 1e-9)))


def _read_step(name: str, step: Any, counts: Pair, aim: int) -> Pair:
    """Read a stride or a pooling. "auto" leaves about `aim` of the `counts`, or fewer."""
    if isinstance(step, str) and step == "auto":
        shorter = min(*counts, math.isqrt(aim))
        longer = aim // shorter
        return _count_steps(
            counts, (longer, shorter) if counts[0] > counts[1] else (shorter, longer)
        )
    return _pair(np.minimum(_read_lengths(name, step, counts), counts))


def _read_lengths(name: str, lengths: Any, sides: Pair) -> Pair:
    """Read a pair, or one integer for every axis that is longer than 1."""
    is_given_pair = isinstance(lengths, tuple | list) and len(lengths) == 2
    for length in lengths if is_given_pair else [lengths]:
        check_number(name, length, low=1, high=2**31, integer=True)
    return _pair(lengths if is_given_pair else [lengths if side > 1 else 1 for side in sides])


def _count_steps(lengths: Pair, steps: Pair) -> Pair:
    return -(-lengths[0] // steps[0]), -(-lengths[1] // steps[1])


def _pair(numbers: Any) -> Pair:
    return int(numbers[0]), int(numbers[1])
