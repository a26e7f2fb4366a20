"""One column's cells, in a form that no longer depends on the library that held them."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from cascade_core._data.table import Kind
from cascade_core._data.values import as_seconds, is_missing, is_readable
from cascade_core._runtime.arrays import Floats


class Numbers(NamedTuple):
    """A column whose dtype says that it holds numbers, booleans or dates."""

    values: NDArray[Any]
    kind: Kind


class Levels(NamedTuple):
    """Any other column. Row i holds `levels[codes[i]]`, or is missing if its code is -1."""

    codes: NDArray[np.intp]
    levels: list[Any]
    categorical: bool = False
    """Whether the dtype insists that these are categories."""
    order: Sequence[Any] = ()
    """All the categories of an ordered dtype."""

    def spread(self, numbers: Sequence[float | None]) -> Floats:
        """Give each row the number of its level."""
        return np.array([*numbers, np.nan], np.float64)[self.codes]

    def counts(self) -> NDArray[np.intp]:
        """Count the rows of each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]


Cells = Numbers | Levels


def array_cells(values: NDArray[Any]) -> Cells:
    """Read a one-dimensional array."""
    match values.dtype.kind:
        case "b":
            return Numbers(values, "boolean")
        case "i" | "u" | "f":
            return Numbers(values, "number")
        case "M":
            return Numbers(as_seconds(values), "date")
        case "m":
            return Numbers(as_seconds(values), "number")
    return find_levels(values.tolist())


def pandas_cells(series: Any) -> Cells:
    """Read a pandas column. narwhals is slow on these, and knows no sparse or mixed ones."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) or hasattr(dtype, "fill_value"):
        return array_cells(np.asarray(series))
    if dtype.name != "category" and dtype.type is not str:
        return series_cells(nw.from_native(series.rename(""), series_only=True))
    codes, distinct = series.array.factorize()
    levels = _without_missing(codes, distinct.tolist())
    if dtype.name != "category":
        return levels
    return levels._replace(categorical=True, order=list(dtype.categories) if dtype.ordered else ())


def series_cells(series: nw.Series[Any]) -> Cells:
    """Read a column of any library that narwhals knows."""
    dtype = series.dtype
    if dtype == nw.Boolean:
        return Numbers(series.cast(nw.Float64).to_numpy(), "boolean")
    if dtype.is_float() or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        return _numeric_cells(series)
    if isinstance(dtype, nw.Datetime | nw.Duration):
        return array_cells(series.to_numpy())  # narwhals converts a zoned time to UTC.
    levels = find_levels(series.to_list())
    if dtype not in (nw.Categorical, nw.Enum):
        return levels
    return levels._replace(categorical=True, order=_declared_order(series))


def find_levels(cells: list[Any]) -> Levels:
    """Find the distinct values among Python objects."""
    types = set(map(type, cells))
    if refused := sorted(found.__name__ for found in types if not is_readable(found)):
        raise TypeError(f"each argument must be a string, a number or a date, not {refused[0]}")
    if not types.isdisjoint({bool, np.bool_}) and not types <= {bool, np.bool_, type(None)}:
        return _without_missing(np.arange(len(cells)), cells)  # A dict takes True for 1.
    code_of = dict(zip(dict.fromkeys(cells), count()))
    codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
    return _without_missing(codes, list(code_of))


def _numeric_cells(series: nw.Series[Any]) -> Cells:
    values = series.to_numpy()
    rounded = series.dtype.is_integer() and values.dtype.kind == "f" and (abs(values) > 2**53).any()
    # Gaps turn integers into floats, and long codes would then match no category.
    return find_levels(series.to_list()) if rounded else array_cells(values)


def _declared_order(series: nw.Series[Any]) -> Sequence[Any]:
    if isinstance(series.dtype, nw.Enum):
        return series.dtype.categories
    if series.implementation.is_pandas():  # An Arrow dictionary, which has no `.cat` in pandas.
        series = nw.from_arrow(series.to_frame(), backend="pyarrow").get_column(series.name)
    # Older polars calls every Categorical ordered, by first appearance.
    if series.implementation.is_polars() or not nw.is_ordered_categorical(series):
        return ()
    return series.cat.get_categories().to_list()


def _without_missing(codes: NDArray[np.intp], levels: list[Any]) -> Levels:
    present = [index for index, level in enumerate(levels) if not is_missing(level)]
    if len(present) == len(levels):
        return Levels(codes, levels)
    new_codes = np.full(len(levels) + 1, -1)
    new_codes[present] = np.arange(len(present))
    return Levels(new_codes[codes], [levels[index] for index in present])
