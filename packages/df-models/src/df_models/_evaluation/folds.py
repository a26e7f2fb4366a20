"""The folds that every model of a comparison shares."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cascade_core.toolkit import Floats, check_number, deal_folds

Rows = NDArray[np.intp]
Fold = tuple[Rows, Rows]


def stratified_folds(
    y: ArrayLike, n_folds: int = 5, seed: int = 0, groups: ArrayLike | None = None
) -> list[Fold]:
    """Shuffle the rows, line them up by class, and deal them to the folds like cards.

    Unlike scikit-learn's ``StratifiedKFold``, this takes classes with fewer rows than there are
    folds: such a class is simply absent from some test folds.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels.
    n_folds : int, default=5
        The number of folds.
    seed : int, default=0
        Seeds the shuffle.
    groups : array-like of shape (n_rows,), optional
        Rows of one group stay in one fold. Groups are dealt by the rarest class that they hold.

    Returns
    -------
    list of (ndarray, ndarray)
        The training rows and the test rows of each fold.
    """
    labels = np.unique(np.asarray(y), return_inverse=True)[1]
    names = np.arange(len(labels)) if groups is None else np.asarray(groups)
    distinct, units = np.unique(names, return_inverse=True)
    check_number("cv", n_folds, low=2, high=len(distinct), integer=True)
    rng = np.random.RandomState(seed)
    fold_of_row = deal_folds(units, labels, n_folds, rng, rarest_first=False)
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(n_folds)
    ]


def folds_in_time(times: Floats, n_folds: int) -> list[Fold]:
    """Cut the rows into `n_folds` + 1 periods, and test each but the first on all before it.

    The periods have about as many rows each, and rows of one time are never parted.
    """
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < 2:
        raise ValueError("Every row has the same time, so there is no future to test on.")
    check_number("cv", n_folds, low=1, integer=True)
    n_before = counts.cumsum()[:-1]
    wanted = len(times) * np.arange(1, n_folds + 1) / (n_folds + 1)
    starts = distinct[1 + np.unique([np.abs(n_before - each).argmin() for each in wanted])]
    period = starts.searchsorted(times, side="right")
    return [
        (np.flatnonzero(period < tested), np.flatnonzero(period == tested))
        for tested in range(1, len(starts) + 1)
    ]


def split_into_repeats(
    folds: Iterable[tuple[ArrayLike, ArrayLike]], n_rows: int
) -> list[list[Fold]]:
    """Cut a user's folds into repeats: a new one starts when a row is tested again."""
    every_row = np.arange(n_rows)
    tested = np.zeros(n_rows, dtype=bool)
    repeats: list[list[Fold]] = []
    for given in folds:
        train, test = (every_row[np.asarray(rows)] for rows in given)
        if np.isin(test, train).any():
            raise ValueError("cv has a fold that tests rows on which it also trains.")
        if not repeats or tested[test].any():
            repeats.append([])
            tested[:] = False
        repeats[-1].append((train, test))
        tested[test] = True
    if not repeats:
        raise ValueError("cv has no folds.")
    return repeats
