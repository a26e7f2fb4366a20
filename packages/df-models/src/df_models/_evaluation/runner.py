"""Fits every model on every fold."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.utils import check_consistent_length
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter
from tqdm.auto import tqdm

from cascade_core.toolkit import (
    check_choice,
    check_number,
    draw_seed,
    encode_labels,
    seeded_clone,
    take_rows,
)
from df_models._evaluation.folds import Fold, split_into_repeats, stratified_folds
from df_models._evaluation.metrics import Confusion
from df_models._evaluation.peers import encoder_for, reads_tables
from df_models._evaluation.results import Comparison, Run


class _DataSet(NamedTuple):
    X: Any
    y: NDArray[Any]
    groups: NDArray[Any] | None


class _Key(NamedTuple):
    data: str
    model: str
    repeat: int


class _Outcome(NamedTuple):
    true: NDArray[Any]
    predicted: NDArray[Any]
    fit_seconds: float
    predict_seconds: float


def compare(
    models: Mapping[str, Any] | Iterable[Any],
    X: Any,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    cv: Any = 5,
    n_repeats: int = 3,
    as_is: Collection[str] = (),
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Comparison:
    """Cross-validate classifiers on the same folds of one or many data sets.

    The predictions of a repeat's folds are pooled and scored once, so that a class of two rows is
    scored as soundly as it can be. Classifiers that want plain numbers get the table encoded for
    them, by an encoder that is fitted on the training rows of each fold.

    Parameters
    ----------
    models : dict of str to classifier, or list of classifiers
        Any scikit-learn classifiers. They are cloned. Those in a list are named by their class.
    X : table, or dict of str to tuple
        An array, sparse matrix or DataFrame; or several data sets, as ``{name: (X, y)}`` or
        ``{name: (X, y, groups)}``.
    y : array-like of shape (n_rows,), optional
        The labels of a single data set.
    groups : array-like of shape (n_rows,), optional
        Rows of one group stay in one fold. Models whose ``fit`` takes ``groups`` are given them.
    cv : int, splitter or iterable of (train, test), default=5
        The number of stratified folds, or your own folds, in which a new repeat starts whenever a
        row is tested again. A dict gives each data set its own.
    n_repeats : int, default=3
        How often the folds are drawn, when `cv` is a number.
    as_is : collection of str, default=()
        Models that get the table unencoded. Ours, and pipelines that start with a
        ``ColumnTransformer``, always do.
    random_state : int, RandomState or None, default=0
        Seeds the folds, and each model whose own ``random_state`` is None.
    n_jobs : int, optional
        The number of fits that run at once. They compete for cores, which shows in the times.
    verbose : int, default=0
        1 shows a progress bar on stderr.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_wine(return_X_y=True)
    >>> result = compare({"guess": DummyClassifier(), "bayes": GaussianNB()}, X, y)
    >>> result.mean("balanced_accuracy").round(1)
    array([[0.3, 1. ]])
    """
    check_number("n_repeats", n_repeats, low=1, integer=True)
    named = _named_models(models)
    for name in as_is:
        check_choice("as_is", name, list(named))
    seed = (
        int(random_state) if isinstance(random_state, int | np.integer) else draw_seed(random_state)
    )

    keys, tasks = [], []
    data_sets = _data_sets(X, y, groups)
    for data_name, given in _cv_by_data_set(cv, list(data_sets)).items():
        data = data_sets[data_name]
        for repeat, folds in enumerate(_repeats(given, data, n_repeats, seed)):
            # Models take turns, so that a bad one fails at once and all share the machine's moods.
            for fold in folds:
                for name, model in named.items():
                    keys.append(_Key(data_name, name, repeat))
                    encode = name not in as_is and not reads_tables(model)
                    seeded = seeded_clone(model, seed + repeat)
                    tasks.append(delayed(_run_fold)(keys[-1], seeded, encode, data, fold))

    finished = Parallel(n_jobs=n_jobs, return_as="generator")(tasks)
    progress = tqdm(finished, "Comparing", len(tasks), unit="fit", disable=not verbose, leave=False)
    outcomes = defaultdict(list)
    for outcome, key in zip(progress, keys, strict=True):
        outcomes[key].append(outcome)
    return Comparison(tuple(_pooled(key, folds) for key, folds in outcomes.items()))


def _named_models(models: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
    else:
        listed = list(models)
        named = {type(model).__name__: model for model in listed}
        if len(named) < len(listed):
            raise ValueError("Two models are of one class: name them in a dict, {name: model}.")
    if not named:
        raise ValueError("models is empty: there is nothing to compare.")
    for name, model in named.items():
        if not hasattr(model, "predict") or is_regressor(model):
            raise ValueError(f"compare takes classifiers, and {name!r} is {model!r}.")
    return named


def _data_sets(X: Any, y: ArrayLike | None, groups: ArrayLike | None) -> dict[str, _DataSet]:
    if y is not None:
        return {"data": _data_set(X, y, groups)}
    is_suite = isinstance(X, Mapping) and X and all(isinstance(v, tuple) for v in X.values())
    if not is_suite or groups is not None:
        raise ValueError("Give X and y, or a dict alone: {name: (X, y)} or {name: (X, y, groups)}.")
    return {str(name): _data_set(*parts) for name, parts in X.items()}


def _data_set(X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> _DataSet:
    check_consistent_length(X, y, groups)
    classes, codes = encode_labels(y, np.shape(y)[0])
    table = X.tocsr() if sparse.issparse(X) else X
    return _DataSet(table, classes[codes], None if groups is None else np.asarray(groups))


def _cv_by_data_set(cv: Any, names: list[str]) -> dict[str, Any]:
    if not isinstance(cv, Mapping):
        return dict.fromkeys(names, list(cv) if isinstance(cv, Iterable) else cv)
    if missing := [name for name in names if name not in cv]:
        raise ValueError(f"cv has no folds for the data sets {missing}.")
    return {name: cv[name] for name in names}


def _repeats(cv: Any, data: _DataSet, n_repeats: int, seed: int) -> list[list[Fold]]:
    if hasattr(cv, "get_n_splits"):
        return split_into_repeats(cv.split(*data), len(data.y))
    if isinstance(cv, Iterable):
        return split_into_repeats(cv, len(data.y))
    return [stratified_folds(data.y, cv, seed + i, data.groups) for i in range(n_repeats)]


def _run_fold(key: _Key, model: Any, encode: bool, data: _DataSet, fold: Fold) -> _Outcome:
    train, test = fold
    X_train, X_test = take_rows(data.X, train), take_rows(data.X, test)
    extras = {}
    if data.groups is not None and has_fit_parameter(model, "groups"):
        extras["groups"] = data.groups[train]
    try:
        started = time.perf_counter()
        encoder = encoder_for(model).fit(X_train) if encode else None
        model.fit(encoder.transform(X_train) if encoder else X_train, data.y[train], **extras)
        fitted = time.perf_counter()
        predicted = model.predict(encoder.transform(X_test) if encoder else X_test)
    except ValueError as error:
        raise ValueError(f"{key.model} failed on {key.data}: {error}") from error
    return _Outcome(
        data.y[test], np.ravel(predicted), fitted - started, time.perf_counter() - fitted
    )


def _pooled(key: _Key, folds: list[_Outcome]) -> Run:
    true, predicted, fit_seconds, predict_seconds = zip(*folds, strict=True)
    confusion = Confusion.of(np.concatenate(true), np.concatenate(predicted))
    tested = confusion.support > 0
    labels, recalls = confusion.classes[tested], confusion.recall[tested]
    times = {"fit_seconds": np.mean(fit_seconds), "predict_seconds": np.mean(predict_seconds)}
    return Run(
        *key,
        scores=confusion.scores() | {name: float(value) for name, value in times.items()},
        recalls={str(label): float(recall) for label, recall in zip(labels, recalls, strict=True)},
    )
