"""What is saved of the reading of a table, and how that of release 0.1 is upgraded."""

from typing import Any

import numpy as np

from cascade_core._constructors.columns.calendar import Calendar
from cascade_core._constructors.columns.categories import CategoryStatistics
from cascade_core._data.date_spellings import USUAL_FIRST_YEAR
from cascade_core._data.drift import unmeasured_gaps
from cascade_core._data.encoder import ReadsTables, TableEncoder
from cascade_core._data.table import Column
from cascade_core._runtime.saving import Saved

RECORDS = (Calendar, CategoryStatistics, Column)
ATTRIBUTES: dict[type, dict[str, Any]] = {
    TableEncoder: {
        "columns_": tuple[Column, ...],
        "dropped_": tuple[str, ...],
        "n_features_in_": int,
        "feature_names_in_": np.ndarray,
        "_by_name": bool,
        "_takes_numbers": bool,
        "_usual_gaps": np.ndarray,
    },
    ReadsTables: {"encoder_": TableEncoder},
}


def upgrade_encoder(saved: Saved) -> None:
    """Change the table's part of a record or an estimator from version 1 into version 2."""
    if saved.is_a(ReadsTables) and saved.attributes is not None:
        for name in ("n_features_in_", "feature_names_in_"):  # Now asked of the encoder.
            saved.attributes.pop(name, None)
    if saved.is_a(Column):
        first_year = USUAL_FIRST_YEAR if saved.fields.get("kind") == "date" else None
        saved.fields.update(word=None, convention=None, first_year=first_year, missing=())
    if saved.is_a(TableEncoder) and saved.attributes is not None:
        width = sum(len(saved.attributes.get(name, ())) for name in ("columns_", "dropped_"))
        saved.attributes["_usual_gaps"] = unmeasured_gaps(width)
