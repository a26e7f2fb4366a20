"""Describing a model as JSON values and a list of arrays."""

import math
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from df_models.model_file.arrays import check_shape, stored_dtype
from df_models.model_file.limits import ModelFileError, check_depth, check_dict_size
from df_models.model_file.registry import ESTIMATORS, RECORDS, saved_attributes
from df_models.model_file.schema import (
    argument_names,
    check_attributes,
    check_fields,
)

_ESTIMATOR_NAMES = {cls: name for name, cls in ESTIMATORS.items()}
_RECORD_NAMES = {cls: name for name, cls in RECORDS.items()}

Place = tuple[str, ...]
"""The steps that lead to a value, for error messages."""


class Writer:
    """Turns values into JSON. Whatever JSON lacks becomes `{tag: [arguments]}`.

    `arrays` gathers the arrays in the order in which the JSON mentions them, and `fitted` the
    estimators whose state is saved.
    """

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        self.fitted: list[Any] = []

    def describe(self, value: Any, place: Place) -> Any:
        """Return the JSON form of a value, or raise ModelFileError if a file cannot hold it."""
        check_depth(len(place))
        if isinstance(value, np.generic):
            return {"scalar": [self._array(np.asarray(value), (*place, ""))]}
        if value is None or isinstance(value, int | str):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": [repr(value)]}
        if type(value) in _RECORD_NAMES:
            return self._record(value, place)
        if type(value) in _ESTIMATOR_NAMES:
            return self._estimator(value, place)
        if isinstance(value, list | tuple | dict):
            return self._collection(value, place)
        if hasattr(value, "__array__"):
            return self._array(np.asarray(value), place)
        return self._other(value, place)

    def _record(self, record: Any, place: Place) -> Any:
        cls: type = type(record)
        fields = {name: getattr(record, name) for name in argument_names(cls)}
        described = self._named(fields, place)
        check_fields(cls, fields)
        return {"record": [_RECORD_NAMES[cls], described]}

    def _estimator(self, estimator: Any, place: Place) -> Any:
        cls: type = type(estimator)
        parameters = {name: getattr(estimator, name) for name in argument_names(cls)}
        parts = [_ESTIMATOR_NAMES[cls], self._named(parameters, place)]
        # An estimator that is another's parameter is only a recipe, even if it was once fitted.
        if len(place) == 1 or place[-1].endswith("_"):
            names = [name for name in saved_attributes(cls) if hasattr(estimator, name)]
            state = {name: getattr(estimator, name) for name in names}
            parts.append(self._named(state, place))
            check_attributes(cls, state)
            self.fitted.append(estimator)
        return {"estimator": parts}

    def _named(self, values: Mapping[str, Any], place: Place) -> dict[str, Any]:
        return {name: self.describe(value, (*place, f".{name}")) for name, value in values.items()}

    def _collection(self, items: Any, place: Place) -> Any:
        if isinstance(items, dict):
            check_dict_size(len(items))
            return {"dict": self._collection(list(items.items()), place)}
        described = [self.describe(item, (*place, f"[{at}]")) for at, item in enumerate(items)]
        return described if isinstance(items, list) else {"tuple": described}

    def _array(self, array: NDArray[Any], place: Place) -> Any:
        shape = list(array.shape)
        check_shape(shape)
        if array.dtype.kind in "OT":
            items = self.describe(array.ravel().tolist(), (*place, ""))
            return {"objects": [array.dtype.kind, shape, items]}
        if (dtype := stored_dtype(array)) is None:
            raise _refusal(place, f"an array of {array.dtype}")
        self.arrays.append(array)
        return {"array": [dtype, shape]}

    def _other(self, value: Any, place: Place) -> Any:
        if isinstance(value, np.random.RandomState):
            state = value.get_state(legacy=False)
            if state["bit_generator"] == "MT19937":
                return {"random_state": self.describe(list(value.get_state())[1:], place)}
        if isinstance(value, date):
            return {"datetime" if isinstance(value, datetime) else "date": [value.isoformat()]}
        if isinstance(value, timedelta):
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        if isinstance(value, bytes):
            return {"bytes": [value.hex()]}
        raise _refusal(place, f"a {type(value).__name__}")


def _refusal(place: Place, what: str) -> ModelFileError:
    return ModelFileError(
        f"{''.join(place)} is {what}, which a model file cannot hold: it holds data only, and no "
        "code or other libraries' estimators. Use pickle or joblib for this model"
    )
