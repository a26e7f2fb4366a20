"""A table as the models see it: a matrix of numbers, and what each of its columns stands for."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from cascade_core._runtime.arrays import Matrix

Kind: TypeAlias = Literal["number", "boolean", "category", "date"]


@dataclass(frozen=True)
class Column:
    """What one column of a matrix stands for.

    Attributes
    ----------
    name : str
        The user's name for it, or ``x0``, ``x1``, ... for an array.
    kind : {"number", "boolean", "category", "date"}
        A date is in seconds since 1970, UTC. A duration or time of day is a number of seconds.
    position : int
        Where it stands in the user's table.
    categories : tuple of str
        For a category column, whose cells are indices into this.
    """

    name: str
    kind: Kind
    position: int
    categories: tuple[str, ...] = ()


class Table(NamedTuple):
    """A table that is already encoded and checked. Estimators take it as it is."""

    values: Matrix
    columns: tuple[Column, ...]


def numbered_columns(n: int, prefix: str = "x") -> tuple[Column, ...]:
    """Describe `n` numeric columns that have no names of their own."""
    return tuple(Column(f"{prefix}{position}", "number", position) for position in range(n))
