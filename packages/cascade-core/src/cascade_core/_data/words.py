"""Free text: telling it from names and codes, and turning it into a column for each useful word."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import bdtrc
from sklearn.feature_extraction.text import CountVectorizer

from cascade_core._data.cells import Levels
from cascade_core._data.targets import Targets
from cascade_core._data.values import spell, tidy
from cascade_core._runtime.arrays import Floats

FEWEST_ROWS = 3
"""What fewer rows say is not kept: it teaches nothing, and might tell who they are."""

UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"  # Chinese and Japanese, where each sign counts as a word.
WORD = rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}"
"""A word of lower-cased text. Saved models hold words that it found, so it must not change."""
_SPACED_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]*[^\W\d{UNSPACED}]\S*")

_MOST_WORDS = 300
_COMMONEST = 3  # Kept whatever the targets are.
_FALSE_SHARE = 0.1
_CELLS_TO_LOOK_AT = 500
_LETTERS_TO_LOOK_AT = 300


def is_prose(levels: Sequence[str]) -> bool:
    """Tell phrases from names, which are short for the capitals that they have."""
    sample = sorted(levels)[:: 1 + len(levels) // _CELLS_TO_LOOK_AT]
    words = [word for level in sample for word in _SPACED_WORD.findall(level[:_LETTERS_TO_LOOK_AT])]
    if 2 * sum(map(str.islower, words)) > len(words):
        fewest_words = 2.5
    else:
        fewest_words = 6 if sum(map(str.istitle, words)) > 0.7 * len(words) else 3.5
    return len(words) >= fewest_words * len(sample)


def choose_words(cells: Levels, targets: Targets | None) -> list[str]:
    """Return, in alphabetical order, the commonest words and those that go with some targets.

    Two words in a row count as a word too, so that "no damage" differs from "damage".
    Hundreds of idle words would crowd the other columns out of the trees and of the distances.
    """
    vectoriser = _vectoriser()
    if not any(map(vectoriser.build_analyzer(), cells.levels)):
        return []
    in_levels = vectoriser.fit_transform(cells.levels)
    n_rows = cells.counts() @ in_levels
    (known,) = np.nonzero((n_rows >= FEWEST_ROWS) & (n_rows < len(cells.codes)))
    ranked = known[np.argsort(-n_rows[known], kind="stable")]
    if targets is not None and len(known):
        (rows,) = np.nonzero((cells.codes >= 0) & (targets.weights > 0))
        chances = _chances(in_levels[:, known][cells.codes[rows]], _outcomes(targets.take(rows)))
        order = np.argsort(chances, kind="stable")
        # Benjamini and Hochberg's rule. It passes hardly any noise, so it leaks hardly any labels.
        passes = chances[order] <= _FALSE_SHARE * np.arange(1, len(order) + 1) / len(order)
        n_telling = np.flatnonzero(passes).max(initial=-1) + 1
        ranked = np.concatenate([ranked[:_COMMONEST], known[order[:n_telling]]])
    return list(vectoriser.get_feature_names_out()[np.unique(ranked[:_MOST_WORDS])])


def _outcomes(targets: Targets) -> sparse.csr_array:
    """Mark each row's class or, for each output, whether it is among the lowest or the highest."""
    if targets.is_regression and len(targets.labels):
        low, high = np.quantile(targets.numbers, [1 / 3, 2 / 3], axis=1, keepdims=True)
        sides = [
            targets.numbers <= low,
            targets.numbers < high,
            targets.numbers >= high,
            targets.numbers > low,
        ]
        return sparse.csr_array(np.vstack(sides).T, dtype=np.int64)
    return sparse.eye_array(targets.n_outputs, dtype=np.int64, format="csr")[targets.labels]


def _chances(words: sparse.csr_array, outcomes: sparse.csr_array) -> Floats:
    """Return how likely it is, for each word, that it meets some outcome so often by chance."""
    met = sparse.coo_array(words.T @ outcomes)
    shares = outcomes.sum(axis=0)[met.col] / outcomes.shape[0]
    tails = bdtrc(met.data - 1, np.ravel(words.sum(axis=0))[met.row], shares)
    least = np.ones(words.shape[1])
    np.minimum.at(least, met.row, tails)
    return least * int(outcomes.shape[1])


def _vectoriser(words: Sequence[str] | None = None) -> CountVectorizer:
    return CountVectorizer(token_pattern=WORD, ngram_range=(1, 2), binary=True, vocabulary=words)


class WordFinder:
    """Finds a fixed list of words in any text."""

    def __init__(self, words: Sequence[str]) -> None:
        self._vectoriser = _vectoriser(words).fit([])

    def find(self, cells: Levels) -> NDArray[np.uint8]:
        """Return 1 or 0 for each row and word. A missing cell has no words."""
        texts = [tidy(spell(level)) for level in cells.levels]
        return np.asarray(
            self._vectoriser.transform([*texts, ""]).astype(np.uint8).toarray()[cells.codes]
        )
