"""A program as a tree of named parts, from which its text, SymPy and DEAP forms are written."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from cascade_core import Column
from gp_features._programs.nodes import FIRST_CONSTANT, FIRST_TERMINAL, constant_value
from gp_features._programs.operators import Primitive, by_node
from gp_features._programs.terminals import (
    IS_LEVEL,
    IS_MISSING,
    NUMBER_WITH_GAPS,
    Terminal,
    Terminals,
)
from gp_features._programs.trees import Tree


class Leaf(NamedTuple):
    """A column of the user's table, and how it is read."""

    column: Column
    terminal: Terminal
    argument: str = ""
    """The column's name in a DEAP tree."""

    @property
    def level(self) -> str:
        """The category that an indicator looks for."""
        return self.column.categories[int(self.terminal.reference)]

    @property
    def name(self) -> str:
        """The column's name, in backticks unless it is an identifier."""
        name = self.column.name
        return name if name.isidentifier() else "`" + name.replace("`", "``") + "`"

    def unscaled(self, cell: str) -> str:
        """Write what is read of `cell`, before any shift or scale."""
        if self.terminal.kind == IS_MISSING:
            return f"missing({cell})"
        if self.terminal.kind == IS_LEVEL:
            return f"({cell} == {self.level!r})"
        if self.terminal.kind == NUMBER_WITH_GAPS:
            return f"fill({cell}, {in_full(self.terminal.reference)})"
        return cell


class Call(NamedTuple):
    """An operator and its arguments."""

    operator: int
    arguments: tuple["Expression", ...]
    primitive: Primitive | None = None
    """The user's own name and function for the operator, if any."""

    @property
    def name(self) -> str:
        """The operator's name."""
        return (self.primitive or by_node(())[self.operator]).name


Expression: TypeAlias = Call | Leaf | float


def in_full(number: float) -> str:
    """Write a number with all its digits, and no more."""
    return repr(number).removesuffix(".0")


def leaves_of(
    terminals: Terminals, columns: Sequence[Column], arguments: Sequence[str]
) -> list[Leaf]:
    """Give each terminal its column, and that column's name in a DEAP tree."""
    return [
        Leaf(columns[column], Terminal(*fields), arguments[column])
        for column, *fields in zip(*(field.tolist() for field in terminals), strict=True)
    ]


def express(tree: Tree, leaves: Sequence[Leaf], own: Mapping[int, Primitive]) -> Expression:
    """Name a program's parts: `leaves` stand for the terminals, `own` for the user's operators."""
    if tree.node >= FIRST_TERMINAL:
        return leaves[tree.node - FIRST_TERMINAL]
    if tree.node >= FIRST_CONSTANT:
        return constant_value(tree.node)
    arguments = tuple(express(argument, leaves, own) for argument in tree.arguments)
    return Call(tree.node, arguments, own.get(tree.node))
