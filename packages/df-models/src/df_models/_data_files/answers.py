"""The target columns of a file: class labels as they were typed, or numbers."""

import logging
from collections import Counter
from collections.abc import Sequence

import polars as pl

from cascade_core.toolkit import judge_target
from df_models._data_files.located import NO_TEXT, NO_VALUE, SPREADSHEET_ERRORS, Cells
from df_models._data_files.source import listed
from df_models._data_files.spellings import number_readings

log = logging.getLogger(__name__)


def read_labels(cells: Cells) -> pl.Series:
    """Return the labels as text; 007 and NA are labels like any other."""
    labels = cells.without(SPREADSHEET_ERRORS).text()
    for label in sorted(NO_TEXT.intersection(labels.unique())):
        log.warning(
            f"{cells.path}: {label!r} in column {cells.name!r} is taken as a class. "
            f"If it means no label, pass --missing {label!r}."
        )
    return labels


def refuse_quantity(cells: Cells) -> None:
    """Raise ValueError if a classifier's target looks like a quantity."""
    counts = Counter(cells.without(NO_VALUE).text().drop_nulls())
    readings = [number_readings(label) for label in counts]
    if not readings or not all(readings):
        return
    values = [min(reading.values()) for reading in readings]
    if judge_target(values, list(counts.values())) != "classes":
        raise ValueError(
            f"{cells.path}: column {cells.name!r} holds {len(counts)} different numbers, so it "
            "looks like a quantity. To predict it, use `dforest fit --model gcforest-regressor`. "
            f"If the numbers are classes, pass --text {cells.name!r}."
        )


def as_classes(cells: Cells, classes: Sequence[object]) -> pl.Series:
    """Return a test file's labels as a model's own, which need not be text."""
    labels = read_labels(cells)
    if isinstance(classes[0], str):
        return labels
    own = pl.Series(classes)
    if own.dtype == pl.Boolean:
        typed = labels.str.to_lowercase().replace_strict({"true": 1, "false": 0}, default=None)
    else:
        typed = labels.cast(pl.Float64, strict=False)
    converted = typed.cast(own.dtype, strict=False)
    cells.refuse(
        labels.is_not_null() & (converted.is_null() | (converted.cast(pl.Float64) != typed)),
        f"{{cell}} is not a label like the model's: {listed(classes)}.",
    )
    return converted
