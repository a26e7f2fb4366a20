"""How a package says what it saves, and how it upgrades what its older releases saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Saved:
    """A record or an estimator as a file has it, before it is checked and built.

    What it holds is built already, so an upgrade meets its parts in their present form.
    """

    cls: type
    fields: dict[str, Any]
    """A record's fields, or an estimator's parameters."""
    attributes: dict[str, Any] | None = None
    """An estimator's fitted attributes; None for a record, or an estimator that is not fitted."""

    def is_a(self, base: type) -> bool:
        """Tell whether it will be an instance of `base`, whichever package its own class is in."""
        return issubclass(self.cls, base)


@dataclass(frozen=True, kw_only=True)
class SavedState:
    """All that one package puts into model files. Files hold the classes' names.

    Attributes
    ----------
    package : str
        The name under which a file records the version.
    models : tuple of type
        Estimators that are saved whole. Each has a `check_state` method.
    parts : tuple of type
        Estimators that are only another's parameter or attribute.
    records : tuple of type
        Dataclasses and named tuples of fitted state. All their fields are saved.
    attributes : dict of type to dict
        The fitted attributes that a class and its subclasses save, with their types. No other is.
    upgrades : tuple of callables
        The first changes a `Saved` of version 1 into version 2, in place, and so on. Each sees
        every record and estimator of the file. To change what a release saved, add one.
    former_attributes : tuple of str
        Arrays that only older versions saved. A model keeps those that its file has.
    """

    package: str
    models: tuple[type, ...] = ()
    parts: tuple[type, ...] = ()
    records: tuple[type, ...] = ()
    attributes: Mapping[type, Mapping[str, Any]] = field(default_factory=dict)
    upgrades: tuple[Callable[[Saved], None], ...] = ()
    former_attributes: tuple[str, ...] = ()

    @property
    def version(self) -> int:
        """The version that this release writes."""
        return 1 + len(self.upgrades)
