"""The one way from a user's table to a matrix of numbers."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from cascade_core._data.containers import CellTable, Source, is_matrix, open_new_rows, open_table
from cascade_core._data.counters import counts_rows
from cascade_core._data.drift import MISSING, DriftWarning, Gaps, unmeasured_gaps
from cascade_core._data.labels import read_targets
from cascade_core._data.matrices import MatrixLayout, count_missing, learn_matrix, used_columns
from cascade_core._data.table import Column, Table
from cascade_core._data.targets import Targets
from cascade_core._data.values import name_key
from cascade_core._runtime.arrays import Floats, Matrix
from cascade_core._runtime.checks import check_weights, require, require_array

_NAMES_SHOWN = 10


class TableEncoder(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turn a table into a matrix of numbers.

    It takes pandas, polars and Arrow tables, arrays, lists of rows and sparse matrices. Numeric
    arrays pass through without a copy, and sparse input stays sparse.

    - Categories become indices: sorted, or in the order of an ordered dtype. Later they are also
      known in another letter case, as ``3.0`` for ``3`` and as ``7`` for ``007``. Of more
      than 50 unordered ones, those that only one row has count as missing.
    - Dates become seconds since 1970; one without a time zone counts as UTC.
    - Free text becomes a column of 1 and 0 for each of its commonest words and pairs of words.
      Inside a model, those that go with the target are kept instead.
    - Missing cells, markers such as ``NA`` and unseen categories become NaN. Far more of them than
      in training give a `DriftWarning`. Infinities are refused.
    - Text that is all numbers or all dates is read as such, also as ``$1,200``, ``1,5``, ``9:30``
      or ``31/10/2021``. If nearly all of it is, the stray cell is refused. Zero-padded codes such
      as ``007`` are categories, and so are a few codes among which a word recurs.
    - Identifiers and names, which differ in nearly every row, are left out with a warning.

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
    _usual_gaps: Floats
    """Of shape (2, n_features_in_): the shares of missing and of unknown cells to expect."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what each column is. `y` is ignored."""
        self._learn(X)
        return self

    def transform(self, X: Any) -> Matrix:
        """Return the matrix of `X`, of shape (n_rows, len(columns_))."""
        check_is_fitted(self, "columns_")
        return self._encode(X, self)

    def transform_batch(self, X: Any) -> tuple[Table, Gaps]:
        """Encode one batch of many, with no warning. Add up their gaps, for `describe_drift`."""
        check_is_fitted(self, "columns_")
        values, gaps = self._encode_with_gaps(X, self)
        return Table(values, self.columns_), gaps

    def describe_drift(self, gaps: Gaps) -> str | None:
        """Say which columns have many more missing or unknown cells than in training, if any do."""
        return gaps.describe(self._usual_gaps, self.columns_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return the names of the matrix's columns. That of a word is such as ``note: leak``."""
        given = super().get_feature_names_out(input_features)
        names = [given[c.position] + (f": {c.word}" if c.word else "") for c in self.columns_]
        return np.array(names, dtype=object)

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, perhaps read from a file, is consistent."""
        positions = [column.position for column in self.columns_]
        width, n_named = self.n_features_in_, len(set(positions)) + len(self.dropped_)
        require({"_by_name", "_takes_numbers"} <= vars(self).keys(), "the encoder is not whole")
        adds_up = n_named == width or (self._takes_numbers and not self._by_name)
        require(positions and adds_up, "the table's columns do not add up")
        in_order = positions == sorted(positions) and 0 <= positions[0] <= positions[-1] < width
        require(in_order, "the table's columns are out of order")
        n_names = len({column.name for column in self.columns_})
        is_clear = n_names == len(set(positions)) or not self._by_name
        require(is_clear, "the table's columns share a name")
        n_at = Counter(positions)
        distinct = {(c.position, c.word) for c in self.columns_ if c.word or n_at[c.position] == 1}
        are_words = all((c.kind == "text") == bool(c.word) for c in self.columns_)
        require(are_words and len(distinct) == len(positions), "the table's words do not add up")
        usual: Any = getattr(self, "_usual_gaps", None)
        require_array("the usual gaps", usual, np.float64, 2, width)
        require(0 <= np.min(usual) <= np.max(usual) <= 1, "the usual gaps are no shares")
        is_whole = not self.dropped_ and len(positions) == n_named
        require(is_whole or not self._takes_numbers, "a matrix has columns left out")
        names = getattr(self, "feature_names_in_", None)
        require(names is None or np.shape(names) == (width,), "the column names do not add up")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _learn(self, X: Any, targets_of: Callable[[int], Targets] | None = None) -> Table:
        """Fit, and return the encoded table, so that each column is read only once."""
        for name in ("columns_", "feature_names_in_", "_layout"):
            self.__dict__.pop(name, None)
        if isinstance(X, Table):
            _of_width(X, len(X.columns))
            self.columns_ = tuple(replace(c, position=at) for at, c in enumerate(X.columns))
            self.dropped_, self.n_features_in_ = (), len(X.columns)
            self._by_name, self._takes_numbers = False, True
            self._usual_gaps = unmeasured_gaps(len(X.columns))
            return X
        source = open_table(X)
        if targets_of is not None and (used := used_columns(source)) is not None:
            return self._learn_hashed(source.matrix, used)
        names = [str(label) for label in source.labels or ()]
        _refuse_duplicates(names, names)
        names = names or [f"x{position}" for position in range(source.shape[1])]
        (values, columns), self._usual_gaps = learn_matrix(
            source, names, lambda: targets_of(source.shape[0]) if targets_of else None
        )
        kept = {column.name for column in columns}
        self.dropped_ = tuple(name for name in names if name not in kept)
        if self.dropped_:
            message = f"Left out, as text that differs in nearly every row: {list(self.dropped_)}."
            warnings.warn(message, UserWarning, stacklevel=4)
        # Whoever made a CellTable has had the choice of its columns already.
        if source.labels is not None and not (source.is_sparse or isinstance(X, CellTable)):
            _warn_of_counters(Table(values, columns))
        if source.labels and all(isinstance(label, str) for label in source.labels):
            self.feature_names_in_ = np.array(names, dtype=object)
        self.columns_, self.n_features_in_ = columns, len(names)
        self._by_name = source.labels is not None
        kinds = {column.kind for column in columns}
        self._takes_numbers = kinds <= {"number", "boolean"} and not (
            self.dropped_ or source.missing
        )
        return Table(values, columns)

    def _learn_hashed(self, matrix: Matrix, used: NDArray[np.intp]) -> Table:
        """Keep only the columns in use: merely naming all the others would outweigh the table."""
        self.columns_ = tuple(Column(f"x{at}", "number", at) for at in used.tolist())
        self.dropped_, self.n_features_in_ = (), matrix.shape[1]
        self._by_name, self._takes_numbers = False, True
        values, self._usual_gaps = matrix[:, used], np.zeros((2, matrix.shape[1]))
        n_missing = count_missing(values, lambda at: self.columns_[at].name)
        self._usual_gaps[MISSING, used] = n_missing / matrix.shape[0]
        return Table(values, self.columns_)

    def _encode(self, X: Any, owner: Any) -> Matrix:
        if isinstance(X, Table):
            return _of_width(X, len(self.columns_)).values
        values, gaps = self._encode_with_gaps(X, owner)
        if gaps.counts.any() and (drift := self.describe_drift(gaps)):
            warnings.warn(drift, DriftWarning, stacklevel=6)
        return values

    def _encode_with_gaps(self, X: Any, owner: Any) -> tuple[Matrix, Gaps]:
        if self._is_plain and is_matrix(X) and X.shape[1] == self.n_features_in_:
            values = X
        else:
            source = open_new_rows(X)
            places = self._locate(source, owner)
            if not self._takes_numbers or source.matrix is None:
                return self._layout.fill(source, places)
            is_whole = np.array_equal(places, np.arange(source.shape[1]))
            values = source.matrix if is_whole else source.matrix[:, places]
        counts = np.zeros((2, self.n_features_in_))
        counts[MISSING, self._positions] = count_missing(values, lambda at: self.columns_[at].name)
        return values, Gaps(values.shape[0], counts)

    @cached_property
    def _layout(self) -> MatrixLayout:
        return MatrixLayout(self.columns_, self.n_features_in_)

    @property
    def _is_plain(self) -> bool:
        """Whether a matrix of numbers passes as it is."""
        return self._takes_numbers and len(self.columns_) == self.n_features_in_

    @property
    def _positions(self) -> NDArray[np.intp]:
        """Where the kept columns stood in the training table."""
        return np.arange(self.n_features_in_) if self._is_plain else self._layout.positions

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_layout"}

    def _locate(self, source: Source, owner: Any) -> NDArray[np.intp]:
        """Return where each kept column stands in `source`."""
        if self._by_name and source.labels is not None:
            return self._locate_names(list(map(str, source.labels)))
        if source.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {source.shape[1]} features, but {type(owner).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._positions

    def _locate_names(self, names: list[str]) -> NDArray[np.intp]:
        wanted = self._layout.names
        if names == wanted:
            return np.arange(len(names))
        position_of = {name: position for position, name in enumerate(names)}
        if not position_of.keys() >= set(wanted):
            position_of = _in_other_spellings(names, wanted) | position_of
        if missing := [name for name in wanted if name not in position_of]:
            unseen = position_of.keys() - {*wanted, *self.dropped_}
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                + _listing("Feature names unseen at fit time", unseen)
                + _listing("Feature names seen at fit time, yet now missing", missing)
            )
        if len(position_of) < len(names):
            _refuse_duplicates(names, wanted)
        return np.array([position_of[name] for name in wanted])


def learn_table(
    X: Any, y: Any = None, target_type: str = "auto", sample_weight: Any = None
) -> tuple[TableEncoder, Table]:
    """Return the encoder of a training table, and the encoded table. A `Table` passes as it is.

    The targets, if given, choose the words of free text.
    """

    def targets_of(n_rows: int) -> Targets:
        return read_targets(y, check_weights(sample_weight, n_rows), target_type)[0]

    # A model needs a matrix whatever scikit-learn's global `transform_output` says.
    encoder = TableEncoder().set_output(transform="default")
    return encoder, encoder._learn(X, None if y is None else targets_of)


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


def _warn_of_counters(table: Table) -> None:
    counters = [
        column.name
        for column, values in zip(table.columns, table.values.T, strict=True)
        if column.kind == "number" and counts_rows(column.name, values)
    ]
    if counters:
        warnings.warn(
            f"These columns seem only to count the rows: {counters}. Leave them out, unless their "
            "values mean something: in a sorted table they tell the target, but not of new rows.",
            UserWarning,
            stacklevel=5,
        )


def _in_other_spellings(names: list[str], wanted: list[str]) -> dict[str, int]:
    """Find the wanted names that just one column has, in another case or with other spaces."""
    keys, wanted_keys = list(map(name_key, names)), list(map(name_key, wanted))
    counts, position_of = Counter(keys + wanted_keys), {key: at for at, key in enumerate(keys)}
    pairs = zip(wanted, wanted_keys, strict=True)
    return {
        name: position_of[key] for name, key in pairs if key in position_of and counts[key] == 2
    }


def _refuse_duplicates(names: list[str], wanted: list[str]) -> None:
    counts = Counter(names)
    if repeated := sorted({name for name in wanted if counts[name] > 1}):
        raise ValueError(f"X has more than one column of each of these names: {repeated}.")


def _listing(title: str, names: Iterable[str]) -> str:
    lines = [f"- {name}\n" for name in sorted(names)]
    if len(lines) > _NAMES_SHOWN:
        lines[_NAMES_SHOWN:] = [f"- and {len(lines) - _NAMES_SHOWN} more\n"]
    return "".join([f"{title}:\n", *lines]) if lines else ""
