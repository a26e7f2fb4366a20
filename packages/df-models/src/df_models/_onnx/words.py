"""Finding a word or a pair of words in free text, as `cascade_core`'s tokens would have them."""

import re
from collections import defaultdict
from functools import cache

from cascade_core.toolkit import UNSPACED, tidy
from df_models._onnx.patterns import INVISIBLE, any_of

_LAST_CASED_LETTER = 0x1E943
_ACCENTS = r"\x{300}-\x{36f}"
_CLINGING = f"[{INVISIBLE}{_ACCENTS}]*"
"""What belongs to the character before it."""
_BREAK = rf"[^\pL\pN_{UNSPACED}{INVISIBLE}{_ACCENTS}]"
_LETTER = rf"(?:[^\PL{UNSPACED}]|[\pN_]){_CLINGING}"
_DOTTED_I = "\u0130"
"""In lower case it is an i and a dot, and the dot ends the word."""
_BETWEEN = f"(?:(?:(?:{_LETTER})?{_BREAK}|{_DOTTED_I}){_CLINGING})*"
"""A lone letter is no word, so it does not part a pair."""


def word_pattern(word: str) -> str:
    """Match any text that has this word, or these two in a row."""
    first, _, second = word.partition(" ")
    before = f"(?:.*(?:{_BREAK}|[{UNSPACED}{_DOTTED_I}]))?{_CLINGING}"
    start = ".*" if _is_sign(first) else before
    return f"(?s){start}{_up_to_second(first, second) if second else ''}{_to_end(second or first)}"


def _up_to_second(first: str, second: str) -> str:
    between = _BETWEEN + (f"(?:{_LETTER})?" if _is_sign(second) else "")
    if _is_sign(first):
        return _spelt(first) + between
    parted = _ending(first, _BREAK) + _CLINGING + between
    return f"(?:{parted}|{_spelt(first)})" if _is_sign(second) else parted


def _to_end(word: str) -> str:
    if _is_sign(word):
        return _spelt(word) + r"(?:[^\x{3099}\x{309a}].*)?"  # These would voice a kana.
    return _ending(word, f"(?:{_BREAK}|[{UNSPACED}]|$)") + ".*"


def _ending(word: str, end: str) -> str:
    last = _spelt(word[-1]) + end
    return _spelt(word[:-1]) + (f"(?:{last}|{_DOTTED_I})" if word[-1] == "i" else last)


def _spelt(word: str) -> str:
    forms = _other_forms()
    return "".join(any_of(letter + forms.get(letter, "")) + f"[{INVISIBLE}]*" for letter in word)


def _is_sign(word: str) -> bool:
    return bool(re.fullmatch(f"[{UNSPACED}]", word))


@cache
def _other_forms() -> dict[str, str]:
    """For each letter, the others that become it in tidied lower-case text."""
    forms = defaultdict(str, {"\u03c2": "\u03a3"})  # Sigma has two lower cases.
    for letter in map(chr, range(_LAST_CASED_LETTER + 1)):
        if letter.isalnum() and (lower := tidy(letter).lower()) != letter:
            forms[lower] += letter
    return dict(forms)
