"""A program as nested tuples, for the code that rewrites one."""

from collections.abc import Iterator
from typing import NamedTuple

from gp_features._programs.nodes import Programs, arity, constant_nodes


class Tree(NamedTuple):
    """A node and its arguments."""

    node: int
    arguments: tuple["Tree", ...] = ()

    @classmethod
    def of(cls, program: Programs) -> "Tree":
        """Read one row of programs."""
        return _read(iter(program.tolist()))

    @classmethod
    def constant(cls, value: float) -> "Tree":
        """Make the leaf of a number."""
        return cls(int(constant_nodes(value)))

    def nodes(self) -> list[int]:
        """List the nodes in prefix order."""
        return [self.node, *(node for argument in self.arguments for node in argument.nodes())]

    def depth(self) -> int:
        """Count the most operators between the root and a leaf."""
        return max((1 + argument.depth() for argument in self.arguments), default=0)


def call(operator: int, *arguments: Tree) -> Tree:
    """Apply an operator."""
    return Tree(operator, arguments)


def _read(rest: Iterator[int]) -> Tree:
    node = next(rest)
    return Tree(node, tuple(_read(rest) for _ in range(arity(node))))
