"""A program as a tree of named parts, from which its text and its SymPy form are both written."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from cascade_core import Column
from gp_features._programs.nodes import FIRST_CONSTANT, FIRST_TERMINAL, arity, constant_value
from gp_features._programs.terminals import Terminal


class Leaf(NamedTuple):
    """A column of the user's table, and how it is read."""

    column: Column
    terminal: Terminal

    @property
    def level(self) -> str:
        """The category that an indicator looks for."""
        return self.column.categories[int(self.terminal.reference)]


class Call(NamedTuple):
    """An operator and its arguments."""

    operator: int
    arguments: tuple["Expression", ...]


Expression: TypeAlias = Call | Leaf | float


def parse(program: Iterator[int], leaves: Sequence[Leaf]) -> Expression:
    """Read one expression from a program's nodes; `leaves` stand for the terminals."""
    node = next(program)
    if node >= FIRST_TERMINAL:
        return leaves[node - FIRST_TERMINAL]
    if node >= FIRST_CONSTANT:
        return constant_value(node)
    return Call(node, tuple(parse(program, leaves) for _ in range(arity(node))))
