"""The target columns of a file: class labels as they were typed, or a model's own."""

import logging
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from cascade_core.toolkit import (
    NO_TEXT,
    NO_VALUE,
    SPREADSHEET_ERRORS,
    Levels,
    judge_target,
    number_in,
    tidy,
)
from df_models._data_files.located import FileColumn
from df_models._data_files.source import listed

log = logging.getLogger(__name__)


class QuantityError(ValueError):
    """What was to be read as classes looks like a quantity."""


def read_labels(column: FileColumn) -> Levels:
    """Return the labels as text; 007 and NA are labels like any other."""
    labels = column.text(SPREADSHEET_ERRORS)
    for label in sorted(NO_TEXT.intersection(labels.levels)):
        log.warning(
            f"{column.path}: {label!r} in column {column.name!r} is taken as a class. "
            f"If it means no label, pass --missing {label!r}."
        )
    first_spelling: dict[str, str] = {}
    for label in labels.levels:
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if len(plain) > 1 and (other := first_spelling.setdefault(plain, label)) != label:
            log.warning(f"{column.path}: {other!r} and {label!r} are taken as two classes.")
    return labels


def refuse_quantity(column: FileColumn) -> None:
    """Raise QuantityError if a classifier's target looks like a quantity."""
    labels = column.text(NO_VALUE)
    values: list[Any] = list(map(number_in, labels.levels))
    if values and None not in values and judge_target(values, labels.counts()) != "classes":
        raise QuantityError(
            f"{column.path}: column {column.name!r} holds {len(values)} different numbers, so it "
            "looks like a quantity. To predict it, use `dforest fit --model gcforest-regressor`. "
            f"If the numbers are classes, pass --text {column.name!r}."
        )


def refuse_second_header(target: FileColumn, features: Sequence[FileColumn]) -> None:
    """Raise ValueError if the first row has a class of its own, and only words of its own."""

    def begins_with_own_word(column: FileColumn) -> bool:
        cells = column.text()
        first = cells.codes[0]
        return first < 0 or (cells.counts()[first] == 1 and number_in(cells.levels[first]) is None)

    labels = target.text()
    is_only_rare_class = np.flatnonzero(labels.counts() == 1).tolist() == [labels.codes[0]]
    if is_only_rare_class and len(labels.levels) > 2 and all(map(begins_with_own_word, features)):
        raise ValueError(
            f"{target.path}, line {target.lines[0]} looks like a second row of column names: "
            f"{labels.levels[labels.codes[0]]!r} is no other row's class. Remove the line."
        )


def as_classes(column: FileColumn, classes: Sequence[object]) -> Levels:
    """Return a test file's labels as a model's own, which need not be text."""
    labels = read_labels(column)
    if isinstance(classes[0], str):
        spelling = {tidy(str(name)): name for name in classes} | {name: name for name in classes}
        return labels.renamed(lambda label: spelling.get(label, label))
    own = labels.renamed(lambda label: _as_class(label, type(classes[0])))
    column.refuse(
        (labels.codes >= 0) & (own.codes < 0),
        f"{{cell}} is not a label like the model's: {listed(classes)}.",
    )
    return own


def _as_class(label: str, of_type: type) -> object:
    if of_type is bool:
        return {"true": True, "false": False}.get(label.lower())
    number = number_in(label)
    if number is None or of_type is float:
        return number
    if of_type is not int or not number.is_integer():
        return None
    return int(label) if label.isdecimal() else int(number)  # A float would round a long code.
