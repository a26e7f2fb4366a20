"""Random numbers for kernels, made by hashing so that no generator is shared between trees."""

import numpy as np
from numpy.typing import NDArray

from cascade_core._runtime.jit import subkernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@subkernel
def random_bits(seed: np.uint64, position: np.uint64) -> np.uint64:
    """Return the 64 bits at `position` in the SplitMix64 stream of `seed`."""
    bits = seed + position * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subkernel
def random_below(state: NDArray[np.uint64], limit: int) -> int:
    """Draw an integer from 0 to `limit` - 1, and advance `state[0]`."""
    state[0] += _GOLDEN
    fraction = random_bits(state[0], np.uint64(0)) >> np.uint64(32)
    return np.int64((fraction * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@subkernel
def random_fraction(seed: np.uint64, position: int) -> float:
    """Return the number from 0 to 1 at `position` in the stream of `seed`."""
    return float(np.int64(random_bits(seed, np.uint64(position)) >> np.uint64(11))) * 2.0**-53
