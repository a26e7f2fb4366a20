"""Building a model from its JSON form, which may have been written by anyone."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Saved
from df_models.model_file.arrays import ArrayReader, check_shape
from df_models.model_file.limits import ModelFileError, check_depth, check_dict_size
from df_models.model_file.registry import ESTIMATORS, RECORDS
from df_models.model_file.schema import check_attributes, check_fields


class Reader:
    """The reverse of `Writer`. `fitted` gathers the estimators whose state is yet to be checked."""

    def __init__(self, arrays: ArrayReader, upgrades: Sequence[Callable[[Saved], None]]) -> None:
        self.fitted: list[Any] = []
        self._arrays = arrays
        self._upgrades = upgrades

    def build(self, node: Any, depth: int = 1) -> Any:
        """Return the value that a piece of JSON describes."""
        check_depth(depth)
        match node:
            case list():
                return [self.build(item, depth + 1) for item in node]
            case dict() if len(node) != 1:
                raise ModelFileError("a value must have exactly one tag")
            case {"record": [str(name), dict(fields)]}:
                return self._record(Saved(_look_up(RECORDS, name), self._named(fields, depth)))
            case {"estimator": [str(name), dict(parameters), *state]} if len(state) < 2:
                parts = [self._named(part, depth) for part in (parameters, *state)]
                return self._estimator(Saved(_look_up(ESTIMATORS, name), *parts))
            case {"array": [str(dtype), shape]}:
                return self._arrays.read(dtype, shape)
            case dict():
                ((tag, arguments),) = node.items()
                return _look_up(_BUILDERS, tag)(*self.build(list(arguments), depth))
        return node

    def _named(self, nodes: dict[str, Any], depth: int) -> dict[str, Any]:
        return {name: self.build(node, depth + 1) for name, node in nodes.items()}

    def _record(self, saved: Saved) -> Any:
        for upgrade in self._upgrades:
            upgrade(saved)
        check_fields(saved.cls, saved.fields)
        return saved.cls(**saved.fields)

    def _estimator(self, saved: Saved) -> Any:
        for upgrade in self._upgrades:
            upgrade(saved)
        estimator = saved.cls(**saved.fields)
        if saved.attributes is not None:
            check_attributes(type(estimator), saved.attributes)
            vars(estimator).update(saved.attributes)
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
