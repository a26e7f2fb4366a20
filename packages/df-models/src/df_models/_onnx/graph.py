"""Building an ONNX graph with Python's own operators."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"
OPSETS = {"": 20, ML_DOMAIN: 5}
"""The first with regular expressions, and the first with the compact form of trees."""
MOST_BYTES = 2**31 - 2**20
"""Protocol buffers end at 2 GiB."""

_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")
_BYTES_WORTH_SHARING = 64


class Graph:
    """The nodes and constants of one graph, in the order in which they are made."""

    def __init__(self, names: Iterator[str]) -> None:
        self.proto = onnx.GraphProto(name=next(names))
        self._names = names
        self._shared: dict[tuple[str, tuple[int, ...], bytes], Value] = {}
        self._n_bytes = 0

    @classmethod
    def avoiding(cls, taken: list[str]) -> "Graph":
        """Start a graph whose inner values have none of these names."""
        avoided = set(taken)
        return cls(name for number in count() if (name := f"_{number}") not in avoided)

    def inner(self) -> "Graph":
        """Start a graph that will be the body of one of this graph's nodes."""
        return Graph(self._names)

    def input(self, dtype: DTypeLike, shape: list[Any], name: str | None = None) -> "Value":
        """Declare an input. In `shape`, text or None is a size that varies."""
        value = Value(self, name or next(self._names), np.dtype(dtype))
        self.proto.input.append(helper.make_tensor_value_info(value.name, value.type, shape))
        return value

    def output(self, value: "Value", shape: list[Any], name: str | None = None) -> None:
        """Declare a value an output."""
        name = name or next(self._names)
        self.proto.node.append(helper.make_node("Identity", [value.name], [name]))
        self.proto.output.append(helper.make_tensor_value_info(name, value.type, shape))

    def constant(self, content: ArrayLike, dtype: DTypeLike | None = None) -> "Value":
        """Store an array in the graph."""
        array = np.asarray(content, dtype)
        if array.dtype == object or array.nbytes > _BYTES_WORTH_SHARING:
            return self._store(array)
        key = array.dtype.str, array.shape, array.tobytes()
        if key not in self._shared:
            self._shared[key] = self._store(array)
        return self._shared[key]

    def node(
        self, operator: str, inputs: list["Value"], dtypes: list[np.dtype[Any]], **attributes: Any
    ) -> list["Value"]:
        """Add a node, and return its outputs. An array among the attributes becomes a tensor."""
        outputs = [Value(self, next(self._names), dtype) for dtype in dtypes]
        node = self.proto.node.add(op_type=operator, name=operator + outputs[0].name)
        node.domain = ML_DOMAIN if operator in _ML_OPERATORS else ""
        node.input.extend(value.name for value in inputs)
        node.output.extend(value.name for value in outputs)
        for name, setting in attributes.items():
            if isinstance(setting, np.ndarray):
                setting = numpy_helper.from_array(setting)
            if isinstance(setting, list) and isinstance(setting[0], int):
                # onnx's helper would look at the type of each of millions of numbers.
                node.attribute.add(name=name, type=onnx.AttributeProto.INTS, ints=setting)
            else:
                node.attribute.append(helper.make_attribute(name, setting))
        self._grow(node.ByteSize())
        return outputs

    def _store(self, array: Any) -> "Value":
        value = Value(self, next(self._names), array.dtype)
        self._grow(array.nbytes)
        self.proto.initializer.append(numpy_helper.from_array(array, value.name))
        return value

    def _grow(self, n_bytes: int) -> None:
        self._n_bytes += n_bytes
        if self._n_bytes > MOST_BYTES:
            raise ValueError(
                "Cannot export this model: it needs more than the 2 GiB that an ONNX file can "
                "hold. Fit it with fewer trees or layers, or with a larger min_samples_leaf."
            )


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a graph. An array or a number beside it becomes a constant of its dtype."""

    graph: Graph
    name: str
    dtype: np.dtype[Any]

    @property
    def type(self) -> int:
        """ONNX's number for the dtype."""
        return int(helper.np_dtype_to_tensor_dtype(self.dtype))

    def like(self, other: "Value | ArrayLike") -> "Value":
        """Return a value as it is, and anything else as a constant of this dtype."""
        return other if isinstance(other, Value) else self.graph.constant(other, self.dtype)

    def apply(
        self,
        operator: str,
        *others: "Value | ArrayLike",
        gives: DTypeLike | None = None,
        **attributes: Any,
    ) -> "Value":
        """Apply an operator of one output. It `gives` this dtype, unless another is named."""
        dtype = self.dtype if gives is None else np.dtype(gives)
        return self.graph.node(operator, [self, *map(self.like, others)], [dtype], **attributes)[0]

    def cast(self, dtype: DTypeLike) -> "Value":
        """Convert to another dtype."""
        if self.dtype == dtype:
            return self
        return self.apply("Cast", gives=dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def take(self, indices: "Value | ArrayLike", axis: int = 0) -> "Value":
        """Pick along an axis, as numpy's `take` does."""
        return self.apply("Gather", self._integers(indices), axis=axis)

    def part(self, start: int, stop: "Value | int", axis: int) -> "Value":
        """Keep a run along an axis."""
        end = stop if isinstance(stop, Value) else [stop]
        return self.apply("Slice", *map(self._integers, ([start], end, [axis])))

    def reshape(self, shape: "Value | list[int]") -> "Value":
        """Change the shape. 0 keeps a size, and -1 is what remains."""
        return self.apply("Reshape", self._integers(shape))

    def with_axis(self, axis: int) -> "Value":
        """Insert an axis of size 1."""
        return self.apply("Unsqueeze", self._integers([axis]))

    def reduce(self, how: str, axis: int, *, keep: bool = True) -> "Value":
        """Take the "Sum" or the "Max" along an axis."""
        return self.apply(f"Reduce{how}", self._integers([axis]), keepdims=int(keep))

    def n_rows(self) -> "Value":
        """Return the first size, in a tensor of shape (1,)."""
        return self.apply("Shape", gives=np.int64, end=1)

    def equals(self, other: "Value | ArrayLike") -> "Value":
        """Compare cell by cell."""
        return self.apply("Equal", other, gives=bool)

    def is_nan(self) -> "Value":
        """Tell which cells are NaN."""
        return self.apply("IsNaN", gives=bool)

    def unless(self, condition: "Value", instead: "Value | ArrayLike") -> "Value":
        """Replace the cells where `condition` holds."""
        return condition.apply("Where", self.like(instead), self, gives=self.dtype)

    def _integers(self, content: "Value | ArrayLike") -> "Value":
        return content if isinstance(content, Value) else self.graph.constant(content, np.int64)

    def __add__(self, other: "Value | ArrayLike") -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: "Value | ArrayLike") -> "Value":
        return self.apply("Sub", other)

    def __mul__(self, other: "Value | ArrayLike") -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: "Value | ArrayLike") -> "Value":
        """Divide. Of integers, the fraction is cut off."""
        return self.apply("Div", other)

    def __mod__(self, other: "Value | ArrayLike") -> "Value":
        return self.apply("Mod", other)

    def __matmul__(self, other: "Value | ArrayLike") -> "Value":
        return self.apply("MatMul", other)

    def __abs__(self) -> "Value":
        return self.apply("Abs")

    def __lt__(self, other: "Value | ArrayLike") -> "Value":
        return self.apply("Less", other, gives=bool)

    def __gt__(self, other: "Value | ArrayLike") -> "Value":
        return self.apply("Greater", other, gives=bool)

    def __and__(self, other: "Value") -> "Value":
        return self.apply("And", other)

    def __or__(self, other: "Value") -> "Value":
        return self.apply("Or", other)

    def __invert__(self) -> "Value":
        return self.apply("Not")


def total(values: Iterable[Value]) -> Value:
    """Add tensors from first to last."""
    first, *others = values
    return sum(others, first)


def join(values: list[Value], axis: int = 1) -> Value:
    """Put tensors end to end; by default, columns side by side."""
    return values[0] if len(values) == 1 else values[0].apply("Concat", *values[1:], axis=axis)
