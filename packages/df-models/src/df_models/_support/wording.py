"""Names that come from the user, made fit for tables and plots."""

from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Spell out line breaks and other control characters, which would wreck a layout."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def shortened(text: str, length: int) -> str:
    """Cut a long text down to `length` letters, of which the last says so."""
    return text if len(text) <= length else text[: length - 1] + "…"


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Lay rows out under a ruled header, names to the left and figures to the right."""
    header, *body = ([printable(cell) for cell in row] for row in rows)
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        for name, *figures in (header, rule, *body)
    )
