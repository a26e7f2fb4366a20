"""Finding a category's code: by its spelling, and else as GOLD finds Gold and 7 finds 007."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from decimal import Decimal

import numpy as np

from cascade_core.toolkit import category_meaning
from df_models._onnx.graph import Value, total
from df_models._onnx.patterns import SPACE, any_of, either, matches, tidied_to

_LETTERS_IN_A_PATTERN = 4000  # RE2 limits the size of an expression.
_TO_FULL_WIDTH = 0xFEE0
_FOLDED_INTO_TWO = {"ss": "\xdf", "i\u0307": "\u0130"}
"""RE2 ignores case only where one letter becomes one."""
_TRUTHS = {Decimal(0): ["false"], Decimal(1): ["true"]}
_NO_TEXT = r"[^\s\S]"


def category_codes(categories: tuple[str, ...], cells: Value) -> Value:
    """Return the code of each cell (rows, 1) as a double, or NaN."""
    code_of = {name: code for code, name in enumerate(categories) if name.strip()}
    if not code_of:
        return _nothing_like(cells)
    # Codes count from 1 here, so that 0 is for none.
    numbers = cells.apply(
        "LabelEncoder",
        gives=np.int64,
        keys_strings=list(code_of),
        values_int64s=[code + 1 for code in code_of.values()],
        default_int64=0,
    )
    is_unknown = (numbers.equals(0) & ~cells.equals("")).reshape([-1])
    rows = is_unknown.apply("NonZero", gives=np.int64).reshape([-1])
    found = _in_other_spellings(code_of, cells.take(rows))
    numbers = numbers.apply("ScatterND", rows.with_axis(1), found)
    return (numbers - 1).cast(np.float64).unless(numbers.equals(0), np.nan)


def _nothing_like(cells: Value) -> Value:
    return cells.graph.constant(np.nan).apply("Expand", cells.apply("Shape", gives=np.int64))


def _in_other_spellings(code_of: dict[str, int], cells: Value) -> Value:
    """Return codes from 1. One pattern for each binary digit tells many categories apart."""
    meanings = {name: category_meaning(name) for name in code_of}
    counts = Counter(meanings.values())
    # Where training had several spellings of one meaning, it told them apart.
    loose = {name: _meaning(meaning) for name, meaning in meanings.items() if counts[meaning] == 1}

    def is_among(names: list[str]) -> Value:
        names = [name for name in names if len(name) <= _LETTERS_IN_A_PATTERN]
        patterns = tidied_to(names)
        if alike := [loose[name] for name in names if name in loose]:
            patterns.append(f"[{SPACE}]*(?i:{either(alike)})[{SPACE}]*")
        return matches(cells, either(patterns or [_NO_TEXT])).cast(np.int64)

    def find(names: list[str]) -> Value:
        digits = [2**power for power in range(len(names).bit_length())]
        places = total(
            is_among([name for place, name in enumerate(names, start=1) if place & digit]) * digit
            for digit in digits
        )
        numbers = np.zeros(2 * digits[-1], np.int64)
        numbers[1 : len(names) + 1] = [code_of[name] + 1 for name in names]
        return places.like(numbers).take(places)

    first, *others = map(find, _in_runs(list(code_of)))
    return first.apply("Max", *others)


def _in_runs(names: list[str]) -> Iterator[list[str]]:
    start = n_letters = 0
    for stop, name in enumerate(names, start=1):
        n_letters += len(name)
        if n_letters >= _LETTERS_IN_A_PATTERN or stop == len(names):
            yield names[start:stop]
            start, n_letters = stop, 0


def _meaning(meaning: Hashable) -> str:
    """Match the spellings of a number or of folded text, given that case is ignored."""
    if isinstance(meaning, str):
        return f"[{SPACE}]+".join(map(_word, meaning.split()))
    number = Decimal(str(meaning))
    if number.is_nan():
        return _NO_TEXT
    sign = "[+-]?" if number == 0 else "-" if number < 0 else r"\+?"
    if number.is_infinite():
        return sign + "inf(?:inity)?"
    whole, _, fraction = format(number.copy_abs(), "f").partition(".")
    whole, fraction = whole.lstrip("0"), fraction.rstrip("0")
    digits = f"0*{whole}" + (rf"\.{fraction}0*" if fraction else r"(?:\.0*)?")
    if number == 0:
        digits = r"(?:0+(?:\.0*)?|\.0+)"
    return either([sign + digits, *_TRUTHS.get(number, [])])


def _word(word: str) -> str:
    return "".join(map(_letter, re.findall("|".join([*_FOLDED_INTO_TWO, "."]), word)))


def _letter(letter: str) -> str:
    if letter in _FOLDED_INTO_TWO:
        return either(["".join(map(_letter, letter)), _FOLDED_INTO_TWO[letter]])
    if "!" <= letter <= "~":
        return any_of(letter + chr(ord(letter) + _TO_FULL_WIDTH))
    return any_of(letter)
