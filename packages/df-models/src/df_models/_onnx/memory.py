"""The memory of repeated rows, which is looked up by the same 64-bit hashes as in Python.

Sums and products are of signed integers, which more runtimes have, and which wrap around alike.
"""

import math
from typing import NamedTuple

import numpy as np

from cascade_core.toolkit import Memory
from df_models._onnx.arithmetic import sum_in_order
from df_models._onnx.graph import Value

# SplitMix64. Saved models hold its hashes, so it never changes.
_GOLDEN = 0x9E3779B97F4A7C15
_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
_LAST_SHIFT = 31

# The layout of a float32.
_FRACTION_BITS = 23
_LEAST_EXPONENT, _EXPONENT_OF_INFINITY = -126, 128
_BITS_OF_NAN = 0x7FC00000
_SIGN_BIT = 2**31


class Copies(NamedTuple):
    """The total weight of each row's training copies, and their weighted targets."""

    weights: Value
    sums: Value

    def blend(self, answers: Value, strength: float) -> Value:
        """Move each row's answer towards the targets of its copies."""
        return answers + (self.sums - self.weights * answers) / (self.weights + strength)


def recall(memory: Memory, values: Value, codes: Value, width: int) -> Copies:
    """Return the training copies of new rows."""
    graph, n_keys = values.graph, len(memory.keys)
    keys = _hash_codes(codes, width) if memory.hashes_codes else _hash_values(values, width)
    places = keys.apply(
        "LabelEncoder",
        keys_tensor=memory.keys.view(np.int64),
        values_tensor=np.arange(n_keys, dtype=np.int64),
        default_tensor=np.array([n_keys], np.int64),
    )
    weights, sums = (
        graph.constant(np.pad(table, [(0, 1), (0, 0)])).take(places).cast(np.float64)
        for table in (memory.copies.weights[:, None], memory.copies.sums)
    )
    return Copies(weights, sums)


def _hash_codes(codes: Value, width: int) -> Value:
    factors = _random_bits(codes.graph.constant(1, np.int64), range(width))
    return sum_in_order(codes.cast(np.int64) * factors)


def _hash_values(values: Value, width: int) -> Value:
    bits = _float32_bits(values)
    return sum_in_order(_random_bits(bits, range(1, width + 1)).unless(bits.equals(0), 0))


def _float32_bits(values: Value) -> Value:
    """Work out the bits of each value as a float32, since these operators cannot read them."""
    rounded = values.cast(np.float32).cast(np.float64).unless(values.is_nan(), 0)
    sizes = abs(rounded).apply("Min", 2.0**_EXPONENT_OF_INFINITY)
    logarithms = sizes.apply("Max", 2.0**_LEAST_EXPONENT).apply("Log") / math.log(2)
    # The nudge is far more than the logarithm's error, and far less than a float32's last digit.
    exponents = (logarithms + 1e-9).apply("Floor").cast(np.int64) - _LEAST_EXPONENT
    units = np.ldexp(1.0, np.arange(_LEAST_EXPONENT, _EXPONENT_OF_INFINITY + 1) - _FRACTION_BITS)
    # The leading 1 of a fraction carries into the exponent, which is stored from 1.
    fractions = (sizes / values.like(units).take(exponents)).cast(np.int64)
    bits: Value = (
        exponents * 2**_FRACTION_BITS + fractions + (rounded < 0).cast(np.int64) * _SIGN_BIT
    )
    return bits.unless(values.is_nan(), _BITS_OF_NAN)


def _random_bits(seeds: Value, positions: range) -> Value:
    bits = seeds + [_signed(position * _GOLDEN) for position in positions]
    for shift, factor in _ROUNDS:
        bits = _mix(bits, shift) * _signed(factor)
    return _mix(bits, _LAST_SHIFT)


def _mix(bits: Value, shift: int) -> Value:
    shifted = bits.cast(np.uint64).apply("BitShift", shift, direction="RIGHT")
    return bits.apply("BitwiseXor", shifted.cast(np.int64))


def _signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63
