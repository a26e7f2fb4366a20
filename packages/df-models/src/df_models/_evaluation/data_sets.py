"""The data sets of a comparison, and how each is split."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_consistent_length

from cascade_core.toolkit import Floats, encode_labels, read_numbers, take_rows
from df_models._evaluation.folds import (
    Fold,
    Rows,
    folds_in_time,
    split_into_repeats,
    stratified_folds,
)
from df_models._evaluation.times import read_times


class DataSet(NamedTuple):
    """A table, its checked target, and what else is known of its rows."""

    X: Any
    y: NDArray[Any]
    groups: NDArray[Any] | None = None
    times: Floats | None = None
    validation: "DataSet | None" = None
    """Other rows, on which to test in place of folds."""

    def take(self, rows: Rows) -> "DataSet":
        """Return some of the rows, to train or to test on."""
        groups = None if self.groups is None else self.groups[rows]
        return DataSet(take_rows(self.X, rows), self.y[rows], groups)

    def split(self, fold: Fold) -> tuple["DataSet", "DataSet"]:
        """Return the training rows and the test rows."""
        return self.take(fold[0]), (self.validation or self).take(fold[1])

    def repeats(self, cv: Any, n_repeats: int, seed: int, is_regression: bool) -> list[list[Fold]]:
        """Return the folds of each repeat."""
        n_rows = len(self.y)
        is_own = hasattr(cv, "get_n_splits") or isinstance(cv, Iterable)
        if is_own + (self.times is not None) + (self.validation is not None) > 1:
            raise ValueError("Give only one of time, validation rows and folds of your own.")
        if self.validation is not None:
            return [[(np.arange(n_rows), np.arange(len(self.validation.y)))]]
        if self.times is not None:
            return [folds_in_time(self.times, cv)]
        if is_own:
            folds = cv.split(self.X, self.y, self.groups) if hasattr(cv, "get_n_splits") else cv
            return split_into_repeats(folds, n_rows)
        strata = np.zeros(n_rows) if is_regression else self.y
        return [stratified_folds(strata, cv, seed + i, self.groups) for i in range(n_repeats)]


def read_data_sets(
    X: Any,
    y: ArrayLike | None,
    groups: ArrayLike | None,
    time: Any,
    validation: tuple[Any, ArrayLike | None],
    is_regression: bool,
) -> dict[str, DataSet]:
    """Check the arguments of `compare` that hold data."""
    if y is not None:
        given = {"data": (X, y, groups)}
    elif isinstance(X, Mapping) and X and all(isinstance(v, tuple) for v in X.values()):
        given = dict(X) if groups is None else {}
    else:
        given = {}
    if not given:
        raise ValueError("Give X and y, or a dict alone: {name: (X, y)} or {name: (X, y, groups)}.")
    other_rows = None
    if (validation[0] is None) != (validation[1] is None):
        raise ValueError("X_val and y_val must be given together.")
    if validation[1] is not None:
        if len(given) > 1:
            raise ValueError(f"Validation rows go with one data set; got {len(given)}.")
        other_rows = _checked(is_regression, validation[0], validation[1])
    data_sets = {}
    for name, parts in given.items():
        data = _checked(is_regression, *parts)
        own = for_data_set("time", time, str(name))
        times = None if own is None else read_times(data.X, own, len(data.y))
        data_sets[str(name)] = data._replace(times=times, validation=other_rows)
    return data_sets


def for_data_set(argument: str, given: Any, name: str) -> Any:
    """Return a data set's own part of an argument that may be a dict."""
    if isinstance(given, Mapping) and name not in given:
        what = "folds" if argument == "cv" else "times"
        raise ValueError(f"{argument} has no {what} for the data set {name!r}.")
    return given[name] if isinstance(given, Mapping) else given


def _checked(is_regression: bool, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> DataSet:
    check_consistent_length(X, y, groups)
    if is_regression:
        target = read_numbers(y, np.shape(y)[0])
    else:
        classes, codes = encode_labels(y, np.shape(y)[0])
        target = classes[codes]
    table = X.tocsr() if sparse.issparse(X) else X
    return DataSet(table, target, None if groups is None else np.asarray(groups))
