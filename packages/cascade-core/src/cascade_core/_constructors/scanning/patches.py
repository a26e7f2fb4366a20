"""Cutting rows into patches, as codes that trees read."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cascade_core._constructors.scanning.layout import Layout
from cascade_core._constructors.scanning.window import Window
from cascade_core._runtime.arrays import Matrix
from cascade_core._runtime.checks import require
from cascade_core._trees.binning import Bins, Codes
from cascade_core._trees.binning_kernels import MAX_EDGES


@dataclass(frozen=True, eq=False)
class Patches:
    """How to cut patches. One holds its pixels plane by plane, and then perhaps its position."""

    layout: Layout
    window: Window
    bins: Bins
    """One set of bins for each plane, so that a code means the same at every position."""
    with_position: bool

    @property
    def per_row(self) -> int:
        """The number of patches in a row."""
        return math.prod(self.window.positions)

    @property
    def n_columns(self) -> int:
        """The number of codes in a patch."""
        return self.layout.n_planes * math.prod(self.window.size) + len(self._position_axes)

    def cut_all(self, values: Matrix) -> Codes:
        """Return every patch of these rows, row after row."""
        numbers = np.arange(values.shape[0] * self.per_row, dtype=np.intp)
        return self._as_codes(self._view(values), numbers)

    def cut(self, values: Matrix, numbers: NDArray[np.intp]) -> Codes:
        """Return some of the patches of `cut_all`, without making the others."""
        view = self._view(values)
        rows, down, across = np.unravel_index(numbers, view.shape[3:])
        return self._as_codes(view[..., rows, down, across], numbers)

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless it is safe to cut rows of `n_columns`."""
        self.layout.check(n_columns)
        require(self.window.sides == self.layout.sides, "a window is for other images")
        self.window.check()
        self.bins.check()
        require(self.bins.n_columns == self.layout.n_planes, "bins and channels disagree")

    @property
    def _position_axes(self) -> list[int]:
        return [axis for axis in (0, 1) if self.with_position and self.window.positions[axis] > 1]

    def _view(self, values: Matrix) -> NDArray[np.uint8]:
        """Bin each pixel once, and view the result as (planes, *size, rows, *positions)."""
        pixels = self.bins.encode(self.layout.planes(values))
        return self.window.slide(pixels.reshape(len(pixels), -1, *self.layout.sides))

    def _as_codes(self, pixels: NDArray[np.uint8], numbers: NDArray[np.intp]) -> Codes:
        codes = np.empty((self.n_columns, len(numbers)), np.uint8)
        n_pixels = math.prod(pixels.shape[:3])
        codes[:n_pixels].reshape(pixels.shape)[...] = pixels
        places = np.unravel_index(numbers % self.per_row, self.window.positions)
        for column, axis in enumerate(self._position_axes, start=n_pixels):
            codes[column] = 1 + places[axis] * MAX_EDGES // self.window.positions[axis]
        return codes
