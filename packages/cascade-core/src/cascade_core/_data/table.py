"""A table as the models see it: a matrix of numbers, and what each of its columns stands for."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from cascade_core._runtime.arrays import Matrix

Kind: TypeAlias = Literal["number", "boolean", "category", "date", "text", "empty"]
Convention: TypeAlias = Literal["point", "comma", "day-first", "month-first"]
"""Which of two meanings text such as 1,234 or 01/02/2024 has."""


@dataclass(frozen=True)
class Column:
    """What one column of a matrix stands for.

    Attributes
    ----------
    name : str
        The user's name for it, or ``x0``, ``x1``, ... for an array.
    kind : {"number", "boolean", "category", "date", "text", "empty"}
        A date is in seconds since 1970, UTC. A duration or time of day is a number of seconds.
        Free text has a column for each word. A column that was empty in training is always NaN.
    position : int
        Where it stands in the user's table.
    categories : tuple of str
        For a category column, whose cells are indices into this.
    word : str or None
        For text: the cells are 1 where the text has this word or pair of words, and 0 elsewhere.
    convention : {"point", "comma", "day-first", "month-first"} or None
        The decimal mark or the order of dates, if the training cells were text that showed it.
    first_year : int or None
        For dates: a two-digit year is one of the hundred years from this one. None if the training
        dates span more, so that two digits cannot tell.
    missing : tuple of str
        Further spellings of a missing cell, which the command line was given in training.
    """

    name: str
    kind: Kind
    position: int
    categories: tuple[str, ...] = ()
    word: str | None = None
    convention: Convention | None = None
    first_year: int | None = None
    missing: tuple[str, ...] = ()


class Table(NamedTuple):
    """A table that is already encoded and checked. Estimators take it as it is."""

    values: Matrix
    columns: tuple[Column, ...]


def numbered_columns(n: int, prefix: str = "x") -> tuple[Column, ...]:
    """Describe `n` numeric columns that have no names of their own."""
    return tuple(Column(f"{prefix}{position}", "number", position) for position in range(n))
