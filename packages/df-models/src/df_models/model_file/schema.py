"""What the fields of a saved class are, and whether values fit their annotations."""

import inspect
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from cascade_core import Step
from df_models.model_file.limits import ModelFileError
from df_models.model_file.registry import FORMER_ATTRIBUTES, RECORDS, saved_attributes

_SCALAR_TYPES: dict[type, tuple[type, ...]] = {
    bool: (bool, np.bool_),
    int: (int, np.integer),
    float: (float, int, np.floating, np.integer),
}


@cache
def argument_names(cls: type) -> tuple[str, ...]:
    """Return a record's fields, or an estimator's parameters."""
    return tuple(inspect.signature(cls).parameters)


def check_fields(cls: type, fields: Mapping[str, Any]) -> None:
    """Refuse anything but all the fields of a record, each of its annotated type."""
    if wrong := fields.keys() ^ argument_names(cls):
        raise ModelFileError(f"{cls.__name__} has missing or unknown fields: {sorted(wrong)}")
    _check_types(cls, fields, _annotations(cls))


def check_attributes(cls: type, attributes: Mapping[str, Any]) -> None:
    """Refuse fitted attributes that an estimator does not save, or that have the wrong type."""
    types = saved_attributes(cls) | FORMER_ATTRIBUTES
    if unknown := attributes.keys() - types.keys():
        raise ModelFileError(f"{cls.__name__} has unknown attributes: {sorted(unknown)}")
    _check_types(cls, attributes, types)


def conforms(value: Any, annotation: Any) -> bool:
    """Tell whether a value is of the annotated type. Arrays are left to their owners' checks."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return True
    if annotation is Step:
        return type(value) in RECORDS.values() and hasattr(value, "sources")
    if origin is None:
        return isinstance(value, _SCALAR_TYPES.get(annotation, annotation))
    if origin in (Union, UnionType):
        return any(conforms(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if hasattr(origin, "__value__"):  # An alias made by a `type` statement.
        return conforms(value, origin.__value__)
    return isinstance(value, origin) and (origin is np.ndarray or _items_conform(value, arguments))


def _items_conform(items: Any, arguments: tuple[Any, ...]) -> bool:
    if isinstance(items, dict):
        return all(_items_conform(pair, arguments) for pair in items.items())
    if isinstance(items, tuple) and ... not in arguments and len(arguments) > 1:
        return len(items) == len(arguments) and all(map(conforms, items, arguments))
    return all(conforms(item, arguments[0]) for item in items)


def _check_types(cls: type, values: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if not conforms(value, types.get(name, Any)):
            raise ModelFileError(f"{cls.__name__}.{name} has the wrong type")


@cache
def _annotations(cls: type) -> dict[str, Any]:
    return get_type_hints(cls)
