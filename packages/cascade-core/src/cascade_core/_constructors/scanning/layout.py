"""How a row's columns form a sequence or an image."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from cascade_core._runtime.arrays import Floats, Matrix, dense
from cascade_core._runtime.checks import check_choice, check_number, require


@dataclass(frozen=True)
class Layout:
    """An image's sides and channels. A sequence is an image of width 1."""

    sides: tuple[int, int]
    n_channels: int
    channels_first: bool
    differences: bool
    """Whether each channel has, beside its own plane, one of its changes along each axis."""

    @classmethod
    def of(cls, shape: Any, channels_first: bool, differences: bool, n_columns: int) -> "Layout":
        """Read the scanner's parameters of these names, for a table of `n_columns`."""
        check_choice("channels_first", channels_first, (False, True))
        check_choice("differences", differences, (False, True))
        shape = (n_columns,) if shape is None else shape
        if not isinstance(shape, tuple | list) or not 1 <= len(shape) <= 3:
            raise ValueError(f"shape must be None or a tuple of 1 to 3 lengths; got {shape!r}.")
        for length in shape:
            check_number("Each length in shape", length, low=1, integer=True)
        lengths = [int(length) for length in shape]
        if math.prod(lengths) != n_columns:
            raise ValueError(
                f"shape {tuple(lengths)} needs {math.prod(lengths)} columns, but X has {n_columns}."
            )
        if channels_first and len(lengths) == 1:
            raise ValueError("channels_first needs a shape that starts with the channels.")
        n_channels = lengths.pop(0) if channels_first else math.prod(lengths[2:])
        height, width, *_ = *lengths, 1
        return cls((height, width), n_channels, bool(channels_first), bool(differences))

    @property
    def n_columns(self) -> int:
        """The number of values in a row."""
        return math.prod(self.sides) * self.n_channels

    @property
    def n_planes(self) -> int:
        """The number of values that trees read of each pixel."""
        return self.n_channels * (1 + len(self._difference_axes))

    def planes(self, values: Matrix) -> Floats:
        """Return the rows' pixels one below the other, with a column for each plane."""
        pixels = dense(values)
        planes = np.zeros(
            (1 + len(self._difference_axes), self.n_channels, len(pixels), *self.sides)
        )
        if self.channels_first:
            planes[0] = pixels.reshape(-1, self.n_channels, *self.sides).swapaxes(0, 1)
        else:
            planes[0] = np.moveaxis(pixels.reshape(-1, *self.sides, self.n_channels), -1, 0)
        for place, axis in enumerate(self._difference_axes, start=1):
            halves = planes[0].swapaxes(axis, -1) / 2  # Their differences cannot overflow.
            planes[place].swapaxes(axis, -1)[..., 1:] = np.diff(halves)
        return planes.reshape(self.n_planes, -1).T

    def over_channels(self, shares: Any) -> Any:
        """Spread sparse shares of each pixel evenly over the columns that hold its channels."""
        channels = np.full((1, self.n_channels), 1 / self.n_channels)
        factors = (channels, shares) if self.channels_first else (shares, channels)
        return sparse.kron(*factors, format="csr")

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless this describes rows of `n_columns`."""
        require(is_pair(self.sides), "an image's sides are not valid")
        require(isinstance(self.n_channels, int), "an image's channels are not a number")
        require(self.n_columns == n_columns, "an image does not fit its columns")

    @property
    def _difference_axes(self) -> list[int]:
        return [axis for axis in (-2, -1) if self.differences and self.sides[axis] > 1]


def is_pair(lengths: Any) -> bool:
    """Tell whether fitted state is a positive integer for each of an image's two axes."""
    is_two = isinstance(lengths, tuple) and len(lengths) == 2
    return is_two and all(isinstance(length, int) and length > 0 for length in lengths)
