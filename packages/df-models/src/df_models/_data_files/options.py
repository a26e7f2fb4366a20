"""What a user can say about a file, where the file itself does not."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Each field is the command-line option of the same name."""

    delimiter: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What columns are for. Each field is the command-line option of the same name."""

    target: Sequence[str]
    weights: str | None = None
    groups: str | None = None
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()

    @property
    def not_features(self) -> list[str]:
        """The columns that the model must not learn from."""
        return [*self.target, *self.ignore, *filter(None, [self.weights, self.groups])]
