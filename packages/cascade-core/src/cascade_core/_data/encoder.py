"""The one way from a user's table to a matrix of numbers."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from cascade_core._data.cells import Cells
from cascade_core._data.columns import describe_column, encode_column
from cascade_core._data.containers import Source, is_matrix, open_table
from cascade_core._data.table import Column, Kind, Table
from cascade_core._runtime.arrays import Matrix
from cascade_core._runtime.checks import require

_NAMES_SHOWN = 10


class TableEncoder(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turn a table into a matrix of numbers, with one column for each column that is kept.

    It takes pandas, polars and Arrow tables, arrays, lists of rows and sparse matrices. Numeric
    arrays pass through without a copy, and sparse input stays sparse.

    - Categories become indices: sorted, or in the order of an ordered dtype.
    - Dates become seconds since 1970; one without a time zone counts as UTC.
    - Missing cells, blank text and unseen categories become NaN. Infinities are refused.
    - Text that is all numbers, or all ISO dates, is read as such. If nearly all of it is, the
      stray cell is refused. Zero-padded codes such as ``007`` are categories.
    - Text that differs in nearly every row is left out, with a warning.

    A column with a categorical dtype is always kept, as categories. After a fit on a DataFrame,
    the columns of a DataFrame are matched by name and extra ones are ignored. Otherwise they are
    matched by position.

    Attributes
    ----------
    columns_ : tuple of Column
        What each column of the matrix stands for.
    dropped_ : tuple of str
        The names of the columns that were left out.
    n_features_in_ : int
        The number of columns in the training table.
    feature_names_in_ : ndarray of str
        Their names, if all were strings.

    Examples
    --------
    >>> TableEncoder().fit([[1.5, "red"], [2, "blue"]]).transform([[None, "red"], [3, "pink"]])
    array([[nan,  1.],
           [ 3., nan]])
    """

    columns_: tuple[Column, ...]
    dropped_: tuple[str, ...]
    n_features_in_: int
    _by_name: bool
    _takes_numbers: bool
    """Whether a matrix of numbers needs no encoding."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what each column is. `y` is ignored."""
        self._learn(X)
        return self

    def transform(self, X: Any) -> Matrix:
        """Return the matrix of `X`, of shape (n_rows, len(columns_))."""
        check_is_fitted(self, "columns_")
        return self._encode(X, self)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return the names of the columns that are kept."""
        names: NDArray[Any] = super().get_feature_names_out(input_features)
        return names[[column.position for column in self.columns_]]

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, perhaps read from a file, is consistent."""
        positions = [column.position for column in self.columns_]
        width = len(positions) + len(self.dropped_)
        require(positions and width == self.n_features_in_, "the table's columns do not add up")
        in_order = (
            positions == sorted(set(positions)) and 0 <= positions[0] <= positions[-1] < width
        )
        require(in_order, "the table's columns are out of order")
        require(hasattr(self, "_by_name"), "the encoder is not whole")
        require(not (self._takes_numbers and self.dropped_), "a matrix has columns left out")
        names = getattr(self, "feature_names_in_", None)
        require(names is None or np.shape(names) == (width,), "the column names do not add up")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _learn(self, X: Any) -> Table:
        """Fit, and return the encoded table, so that each column is read only once."""
        for name in ("columns_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if isinstance(X, Table):
            _of_width(X, len(X.columns))
            self.columns_ = tuple(replace(c, position=at) for at, c in enumerate(X.columns))
            self.dropped_, self.n_features_in_ = (), len(X.columns)
            self._by_name, self._takes_numbers = False, True
            return X
        source = open_table(X)
        names = [str(label) for label in source.labels or ()]
        _refuse_duplicates(names, names)
        names = names or [f"x{position}" for position in range(source.shape[1])]
        values, columns = _learn_columns(source, names)
        _refuse_infinities(values, columns)
        kept = {column.name for column in columns}
        self.dropped_ = tuple(name for name in names if name not in kept)
        if self.dropped_:
            message = f"Left out, as text that differs in nearly every row: {list(self.dropped_)}."
            warnings.warn(message, UserWarning, stacklevel=4)
        if source.labels and all(isinstance(label, str) for label in source.labels):
            self.feature_names_in_ = np.array(names, dtype=object)
        self.columns_, self.n_features_in_ = columns, len(names)
        self._by_name = source.labels is not None
        numeric = all(column.kind in ("number", "boolean") for column in columns)
        self._takes_numbers = numeric and not self.dropped_
        return Table(values, columns)

    def _encode(self, X: Any, owner: Any) -> Matrix:
        if isinstance(X, Table):
            return _of_width(X, len(self.columns_)).values
        if self._takes_numbers and is_matrix(X) and X.shape[1] == self.n_features_in_:
            values = X
        else:
            source = open_table(X)
            values = self._gather(source, self._locate(source, owner))
        _refuse_infinities(values, self.columns_)
        return values

    def _locate(self, source: Source, owner: Any) -> list[int]:
        """Return where each kept column stands in `source`."""
        if self._by_name and source.labels is not None:
            return self._locate_names([str(label) for label in source.labels])
        if source.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {source.shape[1]} features, but {type(owner).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return [column.position for column in self.columns_]

    def _locate_names(self, names: list[str]) -> list[int]:
        wanted = [column.name for column in self.columns_]
        position_of = {name: position for position, name in enumerate(names)}
        if missing := [name for name in wanted if name not in position_of]:
            unseen = position_of.keys() - {*wanted, *self.dropped_}
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                + _listing("Feature names unseen at fit time", unseen)
                + _listing("Feature names seen at fit time, yet now missing", missing)
            )
        if len(position_of) < len(names):
            _refuse_duplicates(names, wanted)
        return [position_of[name] for name in wanted]

    def _gather(self, source: Source, positions: list[int]) -> Matrix:
        if self._takes_numbers and source.matrix is not None:
            whole = positions == list(range(source.shape[1]))
            return source.matrix if whole else source.matrix[:, positions]
        parts = [
            _encode_part(source, column, _read(source, position, column.name))
            for column, position in zip(self.columns_, positions, strict=True)
        ]
        return _side_by_side(source, parts)


def learn_table(X: Any) -> tuple[TableEncoder, Table]:
    """Return the encoder of a training table, and the encoded table. A `Table` passes as it is."""
    # A model needs a matrix whatever scikit-learn's global `transform_output` says.
    encoder = TableEncoder().set_output(transform="default")
    return encoder, encoder._learn(X)


class ReadsTables:
    """A mixin for an estimator whose `fit` sets `encoder_`, from `learn_table`."""

    encoder_: TableEncoder

    @property
    def n_features_in_(self) -> int:
        """The number of columns in the training table."""
        return self.encoder_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """Their names, if all were strings."""
        return self.encoder_.feature_names_in_

    def _read_table(self, X: Any) -> Matrix:
        """Check that the estimator is fitted, and encode `X` as its training table was."""
        if not self.__sklearn_is_fitted__():  # scikit-learn's check costs more than encoding a row.
            check_is_fitted(self)
        return self.encoder_._encode(X, self)

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError


def _of_width(table: Table, width: int) -> Table:
    """Refuse a table of another width, which the kernels would read out of bounds."""
    shape = table.values.shape
    if len(shape) != 2 or not shape[1] == len(table.columns) == width:
        raise ValueError(
            f"The Table must have {width} columns; it describes {len(table.columns)}, and its "
            f"values have shape {shape}."
        )
    return table


def _learn_columns(source: Source, names: list[str]) -> Table:
    if source.matrix is not None:
        kind: Kind = "boolean" if source.matrix.dtype == bool else "number"
        return Table(source.matrix, tuple(Column(name, kind, at) for at, name in enumerate(names)))
    columns, parts = [], []
    for position, name in enumerate(names):
        cells = _read(source, position, name)
        if column := describe_column(name, position, cells):
            columns.append(column)
            parts.append(_encode_part(source, column, cells))
    if not columns:
        raise ValueError(f"X has only text that differs in nearly every row: {names}.")
    return Table(_side_by_side(source, parts), tuple(columns))


def _read(source: Source, position: int, name: str) -> Cells:
    try:
        return source.cells(position)
    except TypeError as error:
        raise TypeError(f"Column {name!r} cannot be read: {error}.") from error


def _encode_part(source: Source, column: Column, cells: Cells) -> Any:
    numbers = encode_column(column, cells)
    return sparse.csr_array(numbers[None], dtype=np.float64) if source.is_sparse else numbers


def _side_by_side(source: Source, parts: list[Any]) -> Matrix:
    if source.is_sparse:
        return sparse.csr_array(sparse.vstack(parts).T)
    return np.array(parts, np.float64).T


def _refuse_infinities(values: Matrix, columns: Sequence[Column]) -> None:
    is_dense = isinstance(values, np.ndarray)
    if values.dtype.kind == "f" and (found := np.isinf(values if is_dense else values.data)).any():
        at = found.any(axis=0).argmax() if is_dense else values.indices[found].min()
        raise ValueError(
            f"Column {columns[at].name!r} contains infinity. Give a finite number, or NaN for a "
            "missing value."
        )


def _refuse_duplicates(names: list[str], wanted: list[str]) -> None:
    counts = Counter(names)
    if repeated := sorted({name for name in wanted if counts[name] > 1}):
        raise ValueError(f"X has more than one column of each of these names: {repeated}.")


def _listing(title: str, names: Iterable[str]) -> str:
    lines = [f"- {name}\n" for name in sorted(names)]
    if len(lines) > _NAMES_SHOWN:
        lines[_NAMES_SHOWN:] = [f"- and {len(lines) - _NAMES_SHOWN} more\n"]
    return "".join([f"{title}:\n", *lines]) if lines else ""
