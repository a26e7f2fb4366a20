"""Pieces of regular expressions, in the RE2 syntax that ONNX has.

ONNX cannot tidy a string, and changes its case only with a locale that a server may lack. So a
pattern lists the spellings that Python would have made alike.
"""

import unicodedata
from collections.abc import Iterable
from functools import cache

from cascade_core.toolkit import tidy
from df_models._onnx.graph import Value

INVISIBLE = r"\x{200b}\x{feff}"
"""For a character class: what `tidy` removes."""
SPACE = r"\pZ\t-\r\x1c-\x1f\x{85}"
"""For a character class: what Python calls white space."""


def literal(text: str) -> str:
    """Match just this text."""
    return "".join(
        letter if letter.isalnum() or letter == " " else rf"\x{{{ord(letter):x}}}"
        for letter in text
    )


def either(patterns: Iterable[str]) -> str:
    """Match any of the patterns."""
    distinct = list(dict.fromkeys(patterns))
    return distinct[0] if len(distinct) == 1 else f"(?:{'|'.join(distinct)})"


@cache
def any_of(letters: str) -> str:
    """Match one of the letters, whether its accents are stored with it or after it."""
    distinct = list(dict.fromkeys(letters))
    whole = literal("".join(distinct))
    apart = (unicodedata.normalize("NFD", letter) for letter in distinct)
    others = [literal(spelling) for spelling in apart if spelling not in distinct]
    return either([whole if len(distinct) == 1 else f"[{whole}]", *others])


def tidied_to(names: Iterable[str]) -> list[str]:
    """Return a pattern for the text that `tidy` makes one of these names, if there can be any."""
    spellings = [
        "".join(any_of(" \xa0\u202f" if letter == " " else letter) for letter in name)
        for name in names
        if name == tidy(name)
    ]
    padding = f"[{SPACE}{INVISIBLE}]*"
    return [rf"{padding}{either(spellings)}{padding}[\x00{INVISIBLE}]*"] if spellings else []


def matches(texts: Value, pattern: str) -> Value:
    """Tell which texts match the pattern as a whole."""
    return texts.apply("RegexFullMatch", gives=bool, pattern=pattern)
