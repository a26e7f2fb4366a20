"""Which training rows are held out together, and in which fold."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from cascade_core._data.values import is_null
from cascade_core._runtime.arrays import Indices, Matrix
from cascade_core._runtime.checks import check_number
from cascade_core._runtime.monitor import Monitor
from cascade_core._runtime.parallel import map_tasks

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Model = TypeVar("Model")

NO_FOLD = -1


class HoldOut(NamedTuple):
    """How training rows are kept from the trees that predict them."""

    units: NDArray[np.int64]
    """Rows of one unit, such as a patient, enter a bag together."""
    folds: NDArray[np.int64]
    """Each row's fold; all `NO_FOLD` to hold rows out by bagging instead."""

    @classmethod
    def out_of_bag(cls, units: NDArray[np.integer]) -> "HoldOut":
        """Hold out, for each tree, the units that its bootstrap sample missed."""
        return cls(units.astype(np.int64), np.full(len(units), NO_FOLD))

    @property
    def is_out_of_bag(self) -> bool:
        """Whether there are no folds."""
        return bool(self.folds[0] == NO_FOLD)

    def take(self, rows: NDArray[np.intp] | slice) -> "HoldOut":
        """Return the plan for some of the rows."""
        return HoldOut(self.units[rows], self.folds[rows])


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
    hold_out: HoldOut, labels: NDArray[np.int32], rng: np.random.Generator, n_folds: int = 5
) -> list[NDArray[np.bool_]]:
    """Return each fold's mask, for a learner that is not a forest and so has no bags.

    Where the plan is out of bag, `n_folds` are dealt that keep its units whole.
    """
    folds = hold_out.folds
    if hold_out.is_out_of_bag:
        folds = deal_folds(hold_out.units, labels, n_folds, rng)
    return [folds == fold for fold in np.unique(folds)]


def deal_folds(
    units: Indices,
    labels: NDArray[np.integer],
    n_folds: int,
    rng: np.random.Generator | np.random.RandomState,
    *,
    rarest_first: bool = True,
) -> Indices:
    """Shuffle the units, line them up by class, and deal them to the folds like cards.

    Unlike scikit-learn's `StratifiedKFold`, this takes a class however small it is. A unit counts
    as the rarest class that it holds. Classes line up from the rarest, so that their names do not
    matter, or else in the order of their numbers. Recorded results depend on both orders.
    """
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    by_size = np.argsort(np.bincount(labels), kind="stable")
    place = np.full(len(distinct), len(by_size))
    np.minimum.at(place, unit_of_row, np.argsort(by_size)[labels])
    order = rng.permutation(len(distinct))
    order = order[np.argsort((place if rarest_first else by_size[place])[order], kind="stable")]
    fold_of_unit = np.empty(len(distinct), np.int64)
    fold_of_unit[order] = np.arange(len(distinct)) % n_folds
    return fold_of_unit[unit_of_row]


def fit_out_of_fold(
    fit_fold: Callable[[Shared, tuple[Task, NDArray[np.bool_]]], tuple[Model, NDArray[Any]]],
    shared: Shared,
    tasks: Sequence[tuple[Task, NDArray[np.bool_]]],
    n_jobs: int | None,
    monitor: Monitor,
) -> tuple[list[Model], NDArray[Any]]:
    """Fit a model for each fold. Return them, and each row's output from the one that left it out.

    A task ends in its fold's mask. `fit_fold(shared, task)` returns a model that did not learn
    from the masked rows, and its output for them. It may run on another machine.
    """
    models, outputs = [], []
    for model, output in map_tasks(fit_fold, shared, tasks, n_jobs):
        models.append(model)
        outputs.append(output)
        monitor.advance()
    held_out = np.empty((len(tasks[0][1]), *outputs[0].shape[1:]), outputs[0].dtype)
    for (_, fold), output in zip(tasks, outputs, strict=True):
        held_out[fold] = output
    return models, held_out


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
