"""One column's cells, in a form that no longer depends on the library that held them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from cascade_core._data.table import Convention, Kind
from cascade_core._data.values import as_seconds, is_missing, is_readable
from cascade_core._runtime.arrays import Floats


class Numbers(NamedTuple):
    """A column of numbers, booleans or dates: by its dtype, or because its text was read so."""

    values: NDArray[Any]
    kind: Kind
    convention: Convention | None = None

    def take(self, rows: NDArray[np.intp]) -> "Numbers":
        """Return some of the rows."""
        return self._replace(values=self.values[rows])


class Levels(NamedTuple):
    """Any other column. Row i holds `levels[codes[i]]`, or is missing if its code is -1."""

    codes: NDArray[np.intp]
    levels: list[Any]
    categorical: bool = False
    """Whether the dtype insists that these are categories."""
    order: Sequence[Any] = ()
    """All the categories of an ordered dtype."""
    are_words: bool = False
    """Whether these are known to be no numbers or dates, even if some of the rows look so."""

    def spread(self, numbers: Sequence[float] | Floats) -> Floats:
        """Give each row the number of its level."""
        return np.concatenate([numbers, [np.nan]])[self.codes]

    def rows_of(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return the rows whose level is chosen."""
        return np.flatnonzero(np.append(chosen, False)[self.codes])

    def take(self, rows: NDArray[np.intp]) -> "Levels":
        """Return some of the rows, with only the levels that they have."""
        used, codes = np.unique(np.append(self.codes[rows], -1), return_inverse=True)
        return self._replace(codes=codes[:-1] - 1, levels=[self.levels[at] for at in used[1:]])

    def renamed(self, rename: Callable[[Any], Any]) -> "Levels":
        """Give each level a new value, or None to make it missing. Equal ones become one level."""
        new = find_levels(list(map(rename, self.levels)))
        return self._replace(codes=np.append(new.codes, -1)[self.codes], levels=new.levels)

    def counts(self) -> NDArray[np.intp]:
        """Count the rows of each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]


Cells = Numbers | Levels


def cells_of(column: Any) -> Cells:
    """Read a list, or a column of polars or Arrow."""
    if isinstance(column, list):
        return find_levels(column)
    return series_cells(nw.from_native(column, series_only=True))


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
    if dtype == nw.Date:
        series = series.cast(dtype := nw.Datetime("ms"))
    if isinstance(dtype, nw.Datetime | nw.Duration):
        return array_cells(series.to_numpy())  # narwhals converts a zoned time to UTC.
    # Arrow makes a list of strings far faster by way of numpy.
    levels = find_levels(series.to_numpy().tolist() if dtype == nw.String else series.to_list())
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
    code_of = defaultdict[Any, int](count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
    if types == {str} and all(map(str.strip, code_of)):
        return Levels(codes, list(code_of))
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
