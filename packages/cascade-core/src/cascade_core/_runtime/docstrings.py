"""Complete docstrings for estimators, from text that is written once."""

import inspect
import re
from typing import Any

_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+).*(?:\n(?: .*)?)*", re.MULTILINE)
_INHERITED = ("Parameters", "Attributes")


class InheritsDocs:
    """A mixin that adds its bases' Parameters and Attributes to each subclass's docstring.

    So a class describes only what it adds or changes, and `help` still shows everything.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not cls.__doc__:
            return
        summary, own = _split(cls.__doc__)
        lineage = [_split(base.__doc__ or "")[1] for base in cls.__mro__]
        merged = {}
        for title in _INHERITED:
            entries: dict[str, str] = {}
            for sections in lineage:
                for entry in _ENTRY.finditer(sections.get(title, "")):
                    entries.setdefault(entry[1], entry[0].rstrip())
            merged[title] = "\n".join(entries.values())
        parts = [
            f"{title}\n{'-' * len(title)}\n{text}"
            for title, text in (merged | own | merged).items()
            if text
        ]
        cls.__doc__ = "\n\n".join([summary, *parts]) + "\n"


def _split(docstring: str) -> tuple[str, dict[str, str]]:
    """Return the text before the first section, and each section's text under its title."""
    summary, *rest = (part.rstrip() for part in _SECTION.split(inspect.cleandoc(docstring)))
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))
