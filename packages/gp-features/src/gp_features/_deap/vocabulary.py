"""The names of one fit's nodes, for turning the user's trees into programs and back."""

import math
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

from cascade_core import Column
from gp_features._deap.primitives import argument_names, is_primitive_set, read_primitives
from gp_features._deap.randomness import seeded
from gp_features._formulas.expression import Leaf, express, leaves_of
from gp_features._programs.nodes import FIRST_TERMINAL, Programs, arity
from gp_features._programs.operators import OPERATORS
from gp_features._programs.terminals import IS_MISSING, Terminals
from gp_features._programs.trees import Tree

_EPHEMERAL_DRAWS = 100


class Vocabulary:
    """The operators and the leaves that a fit knows."""

    def __init__(self, operators: Any, terminals: Terminals, columns: Sequence[Column]) -> None:
        self.terminals, self.columns = terminals, columns
        self.primitives = read_primitives(operators)
        self.arguments = argument_names(operators, columns)
        self._own = {primitive.node: primitive for primitive in self.primitives}
        self._operators = OPERATORS | {each.name: each.node for each in self.primitives}
        is_set = is_primitive_set(operators)
        self._kind: type = operators.ret if is_set else object
        context = operators.context if is_set else {}
        self._constants = {name: n for name, n in context.items() if isinstance(n, Real)}
        self._set_arguments = dict(enumerate(operators.arguments if is_set else ()))
        self._set_terminals = [
            terminal
            for terminal in (operators.terminals[self._kind] if is_set else ())
            if isinstance(terminal, type) or terminal.value not in operators.arguments
        ]

    @cached_property
    def leaves(self) -> list[Leaf]:
        """What each terminal reads."""
        return leaves_of(self.terminals, self.columns, self.arguments)

    def operator(self, name: str, n_arguments: int) -> int:
        """Find an operator's node."""
        if name not in self._operators or arity(self._operators[name]) != n_arguments:
            raise ValueError(
                f"there is no operator {name!r} of {n_arguments} arguments. For a function of your "
                "own, pass its PrimitiveSet as operators"
            )
        return self._operators[name]

    def leaf(self, value: Any) -> Tree:
        """Find a number, or a column by its name, its argument or the code of a terminal."""
        if isinstance(value, str) and value in self._leaves_by_name:
            return self._leaves_by_name[value]
        value = self._constants.get(value, value) if isinstance(value, str) else value
        if not isinstance(value, Real) or not math.isfinite(value):
            raise ValueError(f"{value!r} is neither a finite number nor a column of X")
        return Tree.constant(float(value))

    def constants(self, seed: int) -> list[int]:
        """Give the nodes of the constants in the user's set; of an ephemeral one, many draws."""
        found = []
        for terminal in self._set_terminals:
            if isinstance(terminal, type):
                with seeded(seed):
                    found += [terminal().value for _ in range(_EPHEMERAL_DRAWS)]
            else:
                found += [terminal.value] * _EPHEMERAL_DRAWS
        try:
            return [self.leaf(value).node for value in found]
        except ValueError as error:
            raise ValueError(f"A terminal of operators cannot be used: {error}.") from error

    def from_deap(self, tree: Sequence[Any]) -> list[int]:
        """Give a DEAP tree's nodes."""
        return [
            self.operator(each.name, each.arity) if each.arity else self.leaf(each.value).node
            for each in tree
        ]

    def to_deap(self, program: Programs) -> Any:
        """Give a program as a DEAP tree."""
        from gp_features._formulas.deap_tree import to_deap

        return to_deap(express(Tree.of(program), self.leaves, self._own), self._kind)

    @cached_property
    def _leaves_by_name(self) -> dict[str, Tree]:
        """Name the terminals. A column's name means its value, or its most frequent level."""
        from gp_features._formulas.deap_tree import leaf_code

        by_column = [Tree.constant(0)] * len(self.columns)  # For those with no terminal.
        by_code = {}
        for place, leaf in reversed(list(enumerate(self.leaves))):
            tree = Tree(FIRST_TERMINAL + place)
            by_code[leaf_code(leaf)] = by_code[leaf.unscaled(leaf.column.name)] = tree
            if leaf.terminal.kind != IS_MISSING:
                by_column[self.terminals.column[place]] = tree
        namings = (
            [f"ARG{column.position}" for column in self.columns],
            [self._set_arguments.get(column.position, "") for column in self.columns],
            [column.name for column in self.columns],
            self.arguments,
        )
        return by_code | {
            name: tree for names in namings for name, tree in zip(names, by_column, strict=True)
        }
