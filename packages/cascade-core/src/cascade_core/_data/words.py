"""Free text: telling it from names and codes, and turning it into a column for each common word."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from cascade_core._data.cells import Levels
from cascade_core._data.values import spell, tidy

FEWEST_ROWS = 3
"""What fewer rows say is not kept: it teaches nothing, and might tell who they are."""

_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"  # Chinese and Japanese, where each sign counts as a word.
WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"
"""A word of lower-cased text. Saved models hold words that it found, so it must not change."""
_SPACED_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]*[^\W\d{_UNSPACED}]\S*")

_MOST_WORDS = 300
_CELLS_TO_LOOK_AT = 500


def is_prose(levels: Sequence[str]) -> bool:
    """Tell phrases from names, which are short for the capitals that they have."""
    sample = sorted(levels)[:: 1 + len(levels) // _CELLS_TO_LOOK_AT]
    words = [word for level in sample for word in _SPACED_WORD.findall(level)]
    if 2 * sum(map(str.islower, words)) > len(words):
        fewest_words = 2.5
    else:
        fewest_words = 6 if sum(map(str.istitle, words)) > 0.7 * len(words) else 3.5
    return len(words) >= fewest_words * len(sample)


def choose_words(cells: Levels) -> list[str]:
    """Return the words that most rows use, in alphabetical order."""
    vectoriser = CountVectorizer(token_pattern=WORD, binary=True)
    if not any(map(vectoriser.build_analyzer(), cells.levels)):
        return []
    n_rows = cells.counts() @ vectoriser.fit_transform(cells.levels)
    telling = np.flatnonzero((n_rows >= FEWEST_ROWS) & (n_rows < len(cells.codes)))
    chosen = telling[np.argsort(-n_rows[telling], kind="stable")[:_MOST_WORDS]]
    return list(vectoriser.get_feature_names_out()[np.sort(chosen)])


class WordFinder:
    """Finds a fixed list of words in any text."""

    def __init__(self, words: Sequence[str]) -> None:
        self._vectoriser = CountVectorizer(
            token_pattern=WORD, binary=True, vocabulary=words, dtype=np.uint8
        ).fit([])

    def find(self, cells: Levels) -> NDArray[np.uint8]:
        """Return 1 or 0 for each row and word. A missing cell has no words."""
        texts = [tidy(spell(level)) for level in cells.levels]
        return np.asarray(self._vectoriser.transform([*texts, ""]).toarray()[cells.codes])
