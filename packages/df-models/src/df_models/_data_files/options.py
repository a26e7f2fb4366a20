"""What a user can say about a file, where the file itself does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Each field is the command-line option of the same name."""

    delimiter: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What columns are for. Each field is the command-line option of the same name."""

    target: Sequence[str]
    weights: str | None = None
    groups: str | None = None
    time: str | None = None
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    keep: Sequence[str] = ()

    @property
    def beside_features(self) -> list[str]:
        """The columns that are read, but not as features. The targets come first."""
        return [*self.target, *filter(None, [self.weights, self.groups])]

    @property
    def not_features(self) -> list[str]:
        """The columns that the model must not learn from."""
        return [*self.beside_features, *self.ignore]
