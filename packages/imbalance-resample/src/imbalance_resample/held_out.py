"""Each row's probabilities from a model that did not train on it."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils.parallel import Parallel, delayed

from imbalance_resample.containers import take_rows
from imbalance_resample.hardness import Floats
from imbalance_resample.labels import Indices, columns_of

Fold = tuple[Indices, Indices]


def split_rows(
    cv: Any, X: Any, codes: Indices, groups: ArrayLike | None, random: np.random.RandomState
) -> list[Fold]:
    """Return folds of training and test rows, in which every row is tested."""
    if len(codes) < 2:
        raise ValueError("X has 1 sample, and cross-validation needs at least two.")
    if isinstance(cv, Integral):
        if cv < 2:
            raise ValueError(f"cv must be at least 2; got {cv!r}.")
        if groups is None:
            return list(_stratified_folds(codes, min(int(cv), len(codes)), random))
        cv = GroupKFold(int(cv))
    folds = list(check_cv(cv, codes, classifier=True).split(X, codes, groups))
    tested = np.zeros(len(codes), dtype=bool)
    for _, test in folds:
        tested[test] = True
    if not tested.all():
        raise ValueError("cv must put every row in a test fold.")
    return folds


def seeded_clone(estimator: Any, random: np.random.RandomState) -> Any:
    """Return a copy of a classifier, with a seed wherever it would use the global generator."""
    if not hasattr(estimator, "predict_proba"):
        raise ValueError(f"estimator must be a classifier with predict_proba; got {estimator!r}.")
    seeds = {
        name: int(random.randint(np.iinfo(np.int32).max))
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**seeds)


def held_out_proba(
    estimator: Any,
    X: Any,
    labels: NDArray[Any],
    classes: NDArray[Any],
    folds: list[Fold],
    n_jobs: int | None,
) -> Floats:
    """Average each row's probabilities over the folds that test it.

    Unlike with ``cross_val_predict``, the estimator sees the user's own labels, and a class that
    a training fold lacks is no fault: it gets probability 0.
    """
    results = Parallel(n_jobs=n_jobs)(
        delayed(_predict_fold)(clone(estimator), X, labels, fold) for fold in folds
    )
    total = np.zeros((len(labels), len(classes)))
    for (_, test), (seen, proba) in zip(folds, results, strict=True):
        total[np.ix_(test, columns_of(seen, classes))] += proba
    mean: Floats = total / total.sum(axis=1, keepdims=True)
    return mean


def _predict_fold(
    estimator: Any, X: Any, labels: NDArray[Any], fold: Fold
) -> tuple[NDArray[Any], Floats]:
    train, test = fold
    seen = np.unique(labels[train])
    if len(seen) == 1:  # Most classifiers refuse a single class, and the answer is plain.
        return seen, np.ones((len(test), 1))
    estimator.fit(take_rows(X, train), labels[train])
    return np.asarray(estimator.classes_), estimator.predict_proba(take_rows(X, test))


def _stratified_folds(
    codes: Indices, n_folds: int, random: np.random.RandomState
) -> Iterator[Fold]:
    """Deal each class's rows out like cards, which also works for classes of a row or two."""
    shuffled = random.permutation(len(codes))
    _, first_row = np.unique(codes, return_index=True)  # Orders classes regardless of their names.
    by_class = shuffled[first_row[codes[shuffled]].argsort(kind="stable")]
    fold_of_row = np.empty_like(codes)
    fold_of_row[by_class] = np.arange(len(codes)) % n_folds
    for fold in range(n_folds):
        yield np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)
