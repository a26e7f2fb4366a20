"""The steps that local improvement may take at any node of a program.

A step is a pattern that takes the place of a subtree. `(MUL, OLD, NEW)` multiplies that subtree by
a partner, which is a column or a short formula. A step is open only if all its operators are.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cascade_core.toolkit import Floats, Indices
from gp_features._programs import nodes
from gp_features._programs.nodes import (
    ABS,
    ADD,
    COS,
    EXP,
    LN,
    MUL,
    NEG,
    POWER,
    QUOTIENT,
    SIN,
    SQRT,
    SQUARE,
    SUB,
    Programs,
    arity,
    pad,
)

# The holes in a pattern: the subtree, its first and last argument, the partner, and a constant.
OLD, FIRST, LAST, NEW, K = range(-5, 0)
# What a step's constant is a multiple of. SPREADS is the subtree's spread over the partner's.
ONE, SPREAD, PER_SPREAD, MIDDLE, SPREADS, SQUARED_SPREADS = range(6)

BOWL = (SQUARE, SUB, OLD, K)

_BOTH_SIGNS = (1.0, -1.0)
_RESCALINGS = (-1.0, 0.5, 0.7, 0.85, 0.93, 1.07, 1.2, 1.4, 2.0)
_WEIGHTS = (-1.0, -0.4, 0.4, 1.0)
# Either guarded operator does where the other is not to be had.
_STAND_INS = {QUOTIENT: nodes.RATIO, LN: nodes.LOG}


class _Step(NamedTuple):
    pattern: tuple[int, ...]
    chance: float = 1.0
    unit: int = ONE
    multiples: tuple[float, ...] = (1.0,)


class Steps(NamedTuple):
    """Patterns, how often each is tried, and its constant as a multiple of a unit."""

    patterns: Programs
    chances: Floats
    units: Indices
    multiples: Floats

    def matching(self, pattern: tuple[int, ...]) -> Indices:
        """List the steps of one pattern."""
        return np.flatnonzero(
            [tuple(filter(None, own)) == pattern for own in self.patterns.tolist()]
        )

    def plain_joins(self) -> Indices:
        """List the steps that put one operator over the subtree and its partner."""
        has_one_operator = (self.patterns > 0).sum(axis=1) == 1
        return np.flatnonzero(has_one_operator & (self.patterns == OLD).any(axis=1))


_ALONE = (
    _Step((FIRST,)),
    _Step((LAST,)),
    _Step((K,), unit=MIDDLE, multiples=_RESCALINGS),  # The one step at a constant.
    _Step((MUL, K, OLD), multiples=(-1.0, 0.5, 0.75, 1.5, 2.0, 4.0)),
    _Step((POWER, OLD, K), multiples=(0.3, 0.75, 1.5)),
    _Step((QUOTIENT, K, OLD)),
    _Step((ADD, OLD, K), multiples=_BOTH_SIGNS),
    _Step((ADD, OLD, K), unit=SPREAD, multiples=(-1.0, 1.0, 3.0)),
    _Step((SUB, OLD, K), unit=MIDDLE),
    _Step(BOWL, unit=MIDDLE),
    _Step((EXP, MUL, K, OLD), multiples=(-1.0,)),
    _Step((EXP, MUL, K, OLD), unit=PER_SPREAD, multiples=(-0.5, 0.5)),
)
# Most of these take two steps at once, since the first alone would change no row's rank.
_WITH_A_PARTNER = (
    _Step((NEW,), 0.7),
    _Step((ADD, OLD, MUL, K, NEW), 0.5, SPREADS, _WEIGHTS),
    _Step((QUOTIENT, OLD, ADD, NEW, K), 0.1),
    _Step((QUOTIENT, OLD, ADD, OLD, NEW), 0.3),
    _Step((QUOTIENT, MUL, OLD, NEW, ADD, OLD, NEW), 0.2),
    _Step((QUOTIENT, SUB, OLD, NEW, ADD, OLD, NEW), 0.1),
    _Step((ADD, SQUARE, OLD, SQUARE, NEW), 0.5),
    _Step((SUB, SQUARE, OLD, SQUARE, NEW), 0.1),
    _Step((ADD, SQUARE, OLD, MUL, K, SQUARE, NEW), 0.1, SQUARED_SPREADS),
    _Step((ADD, ABS, OLD, ABS, NEW), 0.2),
    _Step((MUL, NEW, EXP, MUL, K, OLD), 0.1, ONE, _BOTH_SIGNS),
    _Step((MUL, NEW, EXP, MUL, K, OLD), 0.05, PER_SPREAD, _BOTH_SIGNS),
    *(_Step((join, OLD, SQUARE, NEW), 0.2) for join in (ADD, SUB, MUL, QUOTIENT)),
    *(_Step((join, OLD, SQRT, NEW), 0.3) for join in (MUL, QUOTIENT)),
    *(_Step((join, ABS, OLD, NEW), 0.2) for join in (MUL, QUOTIENT)),
    *(_Step((MUL, OLD, shape, NEW), 0.05) for shape in (ABS, LN, SIN, COS)),
    _Step((MUL, NEW, LN, OLD), 0.05),
)
_COMMUTATIVE = (ADD, MUL, nodes.MIN, nodes.MAX)
_SELDOM = (nodes.MIN, nodes.MAX)
_NOT_ALONE = (POWER, NEG)


@lru_cache(maxsize=8)
def open_steps(operators: tuple[int, ...]) -> tuple[Steps, Steps]:
    """Give the steps without a partner, and those with one."""
    steps = [*_ALONE, *_WITH_A_PARTNER, *_single_operators(operators)]
    stand_ins = {node: other for node, other in _STAND_INS.items() if node not in operators}
    steps = [s._replace(pattern=tuple(stand_ins.get(n, n) for n in s.pattern)) for s in steps]
    steps = [step for step in steps if all(n < 0 or n in operators for n in step.pattern)]
    return (
        _pack([step for step in steps if NEW not in step.pattern]),
        _pack([step for step in steps if NEW in step.pattern]),
    )


def _single_operators(operators: Sequence[int]) -> Iterator[_Step]:
    for node in dict.fromkeys(operators):
        if node in _NOT_ALONE:
            continue
        if arity(node) == 1:
            yield _Step((node, OLD))
            continue
        yield _Step((node, OLD, *[NEW] * (arity(node) - 1)), 0.2 if node in _SELDOM else 1.0)
        if node not in (*_COMMUTATIVE, SUB):
            yield _Step((node, *[NEW] * (arity(node) - 1), OLD), 0.5)
        if arity(node) == 2:
            yield _Step((node, FIRST, LAST))
        if arity(node) == 3:
            yield _Step((node, FIRST, LAST, NEW))


def _pack(steps: Sequence[_Step]) -> Steps:
    each = [(step, multiple) for step in steps for multiple in step.multiples]
    return Steps(
        pad([step.pattern for step, _ in each]),
        np.array([step.chance for step, _ in each]),
        np.array([step.unit for step, _ in each], np.int64),
        np.array([multiple for _, multiple in each]),
    )
