"""From the populations' last generations to one set of features, none constant or repeated."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices

# Differences below this share of a value, or of 1, are rounding errors, as in (x + 0.3) - x.
_ROUNDING = 1e-14
_MIN_PROBE_ROWS = 256
_MAX_PROBE_ROWS = 20_000


class Candidate(NamedTuple):
    """A program of a last generation."""

    program: NDArray[np.int32]
    fitness: float
    signature: bytes
    is_spare: bool = False
    """Whether it is only for a population that would otherwise have no column."""


def is_constant(values: Floats) -> NDArray[np.bool_]:
    """Tell, for (programs, rows) values, which programs give the same for all rows."""
    flat: NDArray[np.bool_] = np.ptp(values, axis=1) <= _tolerance(values[:, 0])
    return flat


def draw_probe(rows: Indices, rng: np.random.Generator) -> Indices:
    """Draw the rows, in random order, on which all populations' programs are compared."""
    n_rounds = -(-_MIN_PROBE_ROWS // len(rows))
    return np.concatenate([rng.permutation(rows)[:_MAX_PROBE_ROWS] for _ in range(n_rounds)])


def signature(program: NDArray[np.int32], probe_values: Floats) -> bytes:
    """Sum up where a column rises and falls along the probe.

    Columns that order the rows alike or in reverse, such as x, -x and sqrt(x), get one signature.
    """
    steps = np.diff(probe_values)
    tolerance = _tolerance(probe_values[1:])
    rises, falls = (steps > tolerance).tobytes(), (steps < -tolerance).tobytes()
    if rises == falls:  # The probe has missed the few rows that this program picks out.
        return program.tobytes()
    return blake2b(min(rises + falls, falls + rises)).digest()


def choose(populations: Sequence[Sequence[Candidate]], n_each: int) -> list[list[Candidate]]:
    """Keep each population's `n_each` first candidates that repeat no other.

    A column that several populations found goes to the one that ranks it highest.
    """
    turns = sorted(
        (rank, -candidate.fitness, population)
        for population, candidates in enumerate(populations)
        for rank, candidate in enumerate(candidates)
    )
    chosen: list[list[Candidate]] = [[] for _ in populations]
    taken = set()
    for rank, _, population in turns:
        candidate = populations[population][rank]
        has_room = len(chosen[population]) < (1 if candidate.is_spare else n_each)
        if has_room and candidate.signature not in taken:
            chosen[population].append(candidate)
            taken.add(candidate.signature)
    return chosen


def _tolerance(values: Floats) -> Floats:
    return _ROUNDING * np.maximum(1, np.abs(values))
