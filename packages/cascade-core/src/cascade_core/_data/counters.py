"""Columns that count the rows. In a sorted table they tell the target, and nothing of new rows."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row|unnamed: 0)|.*[a-z](ID|Id)")
_FEWEST_ROWS = 20


def counts_rows(name: str, values: NDArray[Any]) -> bool:
    """Tell whether a column has distinct whole numbers that only number the rows.

    They do if they mostly go up or down by one from row to row, if they are 1 to n in any order, or
    if their name says so.
    """
    first = values[:_FEWEST_ROWS].tolist()
    if len(set(first)) < _FEWEST_ROWS or any(value % 1 for value in first):  # Nearly always.
        return False
    distinct = np.unique(values)
    if len(distinct) < len(values) or (values % 1 != 0).any():
        return False
    steps = np.diff(values.astype(np.float64))
    is_run = max(np.mean(steps == 1), np.mean(steps == -1)) > 0.5
    is_shuffled_run = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(values) - 1
    return bool(is_run or is_shuffled_run or _ID_NAME.fullmatch(name))
