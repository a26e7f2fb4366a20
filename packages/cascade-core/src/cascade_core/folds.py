"""Which training rows are held out together, and in which fold."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from cascade_core.checks import check_number
from cascade_core.table import Matrix
from cascade_core.tables.values import is_null
from cascade_core.trees.bagging import HoldOut

Indices = NDArray[np.int64]
_DEFAULT_FOLDS = 5


def encode_groups(groups: Any, n_rows: int) -> Indices:
    """Number the user's groups in order of first appearance."""
    names = np.asarray(groups)
    if names.shape != (n_rows,):
        raise ValueError(f"groups has shape {names.shape}, but X has {n_rows} rows.")
    number_of: dict[Any, int] = {}
    numbers = [number_of.setdefault(name, len(number_of)) for name in names.tolist()]
    if any(map(is_null, number_of)):
        raise ValueError("groups has missing values (None or NaN).")
    if len(number_of) < 2:
        raise ValueError("groups has one group only, so no row could be held out.")
    return np.array(numbers, np.int64)


def plan_hold_out(
    cv: Any, units: Indices, labels: NDArray[np.int32], rng: np.random.Generator, *split_args: Any
) -> HoldOut:
    """Plan by `cv`: None for out of bag, a number of folds, or a splitter given `split_args`."""
    if cv is None:
        return HoldOut.out_of_bag(units)
    if isinstance(cv, Integral):
        check_number("cv", cv, low=2, integer=True)
        return HoldOut(units, deal_folds(units, labels, int(cv), rng))
    _, first_row, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    return HoldOut(units, _read_splits(cv, *split_args)[first_row][unit_of_row])


def list_folds(
    hold_out: HoldOut, labels: NDArray[np.int32], rng: np.random.Generator
) -> list[NDArray[np.bool_]]:
    """Return each fold's mask, for a learner that is not a forest and so has no bags.

    Where the plan is out of bag, five folds are dealt that keep its units whole.
    """
    folds = hold_out.folds
    if hold_out.is_out_of_bag:
        folds = deal_folds(hold_out.units, labels, _DEFAULT_FOLDS, rng)
    return [folds == fold for fold in np.unique(folds)]


def deal_folds(
    units: Indices, labels: NDArray[np.int32], n_folds: int, rng: np.random.Generator
) -> Indices:
    """Deal whole units to the folds in turn, class by class, however small a class is."""
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    rarest_class = np.full(len(distinct), len(rarity))
    np.minimum.at(rarest_class, unit_of_row, rarity[labels])
    order = rng.permutation(len(distinct))
    order = order[np.argsort(rarest_class[order], kind="stable")]
    fold_of_unit = np.empty(len(distinct), np.int64)
    fold_of_unit[order] = np.arange(len(distinct)) % n_folds
    return fold_of_unit[unit_of_row]


def _read_splits(cv: Any, values: Matrix, y: NDArray[Any], groups: Indices | None) -> Indices:
    n_rows = values.shape[0]
    folds, n_tests = np.empty(n_rows, np.int64), np.zeros(n_rows, np.int64)
    trains_on_the_rest = True
    for fold, (train, test) in enumerate(check_cv(cv).split(values, y, groups)):
        folds[test] = fold
        n_tests[test] += 1
        trains_on_the_rest &= 0 < len(train) == n_rows - len(test)
    if not (trains_on_the_rest and (n_tests == 1).all()):
        raise ValueError(
            f"cv must hold out every row exactly once and train on all the others; {cv!r} does "
            "not. To judge layers on later rows, pass them as X_val and y_val."
        )
    return folds
