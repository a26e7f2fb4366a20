"""Building a model from its JSON form, which may have been written by anyone."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from df_models.model_file.arrays import ArrayReader, check_shape
from df_models.model_file.limits import ModelFileError, check_depth, check_dict_size
from df_models.model_file.registry import ESTIMATORS, RECORDS
from df_models.model_file.schema import check_attributes, check_fields


class Reader:
    """The reverse of `Writer`. `fitted` gathers the estimators whose state is yet to be checked."""

    def __init__(self, arrays: ArrayReader) -> None:
        self.fitted: list[Any] = []
        self._arrays = arrays

    def build(self, node: Any, depth: int = 1) -> Any:
        """Return the value that a piece of JSON describes."""
        check_depth(depth)
        match node:
            case list():
                return [self.build(item, depth + 1) for item in node]
            case dict() if len(node) != 1:
                raise ModelFileError("a value must have exactly one tag")
            case {"record": [str(name), dict(fields)]}:
                return self._record(_look_up(RECORDS, name), self._named(fields, depth))
            case {"estimator": [str(name), dict(parameters), *state]}:
                estimator = _look_up(ESTIMATORS, name)(**self._named(parameters, depth))
                return self._restore(estimator, *state, depth=depth) if state else estimator
            case {"array": [str(dtype), shape]}:
                return self._arrays.read(dtype, shape)
            case dict():
                ((tag, arguments),) = node.items()
                return _look_up(_BUILDERS, tag)(*self.build(list(arguments), depth))
        return node

    def _named(self, nodes: dict[str, Any], depth: int) -> dict[str, Any]:
        return {name: self.build(node, depth + 1) for name, node in nodes.items()}

    def _record(self, cls: type, fields: dict[str, Any]) -> Any:
        check_fields(cls, fields)
        return cls(**fields)

    def _restore(self, estimator: Any, state: dict[str, Any], *, depth: int) -> Any:
        attributes = self._named(state, depth)
        check_attributes(type(estimator), attributes)
        vars(estimator).update(attributes)
        self.fitted.append(estimator)
        return estimator


def _look_up(table: dict[str, Any], name: str) -> Any:
    if name not in table:
        raise ModelFileError(f"it names the unknown type {name[:80]!r}")
    return table[name]


def _dict(*pairs: tuple[Any, Any]) -> dict[Any, Any]:
    check_dict_size(len(pairs))
    return dict(pairs)


def _objects(kind: str, shape: list[int], items: list[Any]) -> NDArray[Any]:
    check_shape(shape)
    if kind not in ("O", "T") or not all(isinstance(x, str | int | float) for x in items):
        raise ModelFileError("an array of objects may hold text and numbers only")
    return np.array(items, kind).reshape(shape)


def _random_state(key: Any, position: int, has_gauss: int, gauss: float) -> np.random.RandomState:
    # numpy would read outside the key.
    if np.shape(key) != (624,) or not 0 <= position <= len(key):
        raise ModelFileError("a random state is not valid")
    generator = np.random.RandomState(0)
    generator.set_state(("MT19937", key, position, has_gauss, gauss))
    return generator


_BUILDERS: dict[str, Callable[..., Any]] = {
    "bytes": bytes.fromhex,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "dict": _dict,
    "float": float,
    "objects": _objects,
    "random_state": _random_state,
    "scalar": lambda array: array.reshape(())[()],
    "timedelta": timedelta,
    "tuple": lambda *items: items,
}
