"""Fits every model on every fold."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.utils.parallel import Parallel, delayed

from cascade_core.toolkit import check_choice, check_number, draw_seed, seeded_clone
from df_models._evaluation.data_sets import DataSet, for_data_set, read_data_sets
from df_models._evaluation.fitting import fit_and_test
from df_models._evaluation.folds import Fold
from df_models._evaluation.peers import reads_tables
from df_models._evaluation.results import Comparison, Run
from df_models._evaluation.scoring import Outcome, pooled_scores, read_scoring
from df_models._support.progress import counting


class _Key(NamedTuple):
    data: str
    model: str
    repeat: int


def compare(
    models: Mapping[str, Any] | Iterable[Any],
    X: Any,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    cv: Any = 5,
    n_repeats: int = 3,
    time: Any = None,
    X_val: Any = None,
    y_val: ArrayLike | None = None,
    scoring: Any = None,
    as_is: Collection[str] = (),
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Comparison:
    """Cross-validate classifiers, or regressors, on the same folds of one or many data sets.

    The predictions of a repeat's folds are pooled and scored once, so that a class of two rows is
    scored as soundly as it can be. Models that want plain numbers get the table encoded for
    them, by an encoder that is fitted on the training rows of each fold.

    Parameters
    ----------
    models : dict of str to estimator, or list of estimators
        Any scikit-learn classifiers, or any regressors. They are cloned. Those in a list are named
        by their class.
    X : table, or dict of str to tuple
        An array, sparse matrix or DataFrame; or several data sets, as ``{name: (X, y)}`` or
        ``{name: (X, y, groups)}``.
    y : array-like of shape (n_rows,), optional
        The target of a single data set.
    groups : array-like of shape (n_rows,), optional
        Rows of one group stay in one fold. Models whose ``fit`` takes ``groups`` are given them.
    cv : int, splitter or iterable of (train, test), default=5
        The number of folds, stratified for classifiers; or your own folds, in which a new repeat
        starts whenever a row is tested again. A dict gives each data set its own.
    n_repeats : int, default=3
        How often the folds are drawn, when `cv` is a number. Folds in time are used once.
    time : str or array-like of shape (n_rows,), optional
        A column's name, or each row's date or number. The rows are then cut into ``cv + 1``
        periods, and each but the first is predicted from those before it. A dict gives each data
        set its own.
    X_val, y_val : table and array-like, optional
        Rows to test on in place of folds. Each model is fitted once on all of `X`.
    scoring : str, scorer, or list or dict of them, optional
        Further scores, as ``cross_validate`` takes them. The first one ranks the models. A name is
        scored on the pooled predictions; a scorer object on each fold, and then averaged.
    as_is : collection of str, default=()
        Models that get the table unencoded. Ours, and pipelines that start with a
        ``ColumnTransformer``, always do.
    random_state : int, RandomState or None, default=0
        Seeds the folds, and each model whose own ``random_state`` is None.
    n_jobs : int, optional
        The number of fits that run at once. They compete for cores, which shows in the times.
    verbose : int, default=0
        1 shows progress on stderr.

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
    is_regression = is_regressor(next(iter(named.values())))
    scorers = read_scoring(scoring, is_regression)
    for name in as_is:
        check_choice("as_is", name, list(named))
    seed = (
        int(random_state) if isinstance(random_state, int | np.integer) else draw_seed(random_state)
    )

    keys, tasks = [], []
    if isinstance(cv, Iterator):  # Every data set must get all of its folds.
        cv = list(cv)
    data_sets = read_data_sets(X, y, groups, time, (X_val, y_val), is_regression)
    for data_name, data in data_sets.items():
        repeats = data.repeats(for_data_set("cv", cv, data_name), n_repeats, seed, is_regression)
        for repeat, folds in enumerate(repeats):
            # Models take turns, so that a bad one fails at once and all share the machine's moods.
            for fold in folds:
                for name, model in named.items():
                    keys.append(_Key(data_name, name, repeat))
                    encode = name not in as_is and not reads_tables(model)
                    seeded = seeded_clone(model, seed + repeat)
                    tasks.append(delayed(_run_fold)(keys[-1], seeded, encode, data, fold, scorers))

    n_folds = Counter(keys)
    outcomes, runs = defaultdict(list), []
    with counting("Comparing", "fits", len(tasks), shown=bool(verbose)) as advance:
        finished = Parallel(n_jobs=n_jobs, return_as="generator")(tasks)
        for outcome, key in zip(finished, keys, strict=True):
            outcomes[key].append(outcome)
            advance(1)
            if len(outcomes[key]) == n_folds[key]:
                with _naming(key):
                    runs.append(
                        Run(*key, *pooled_scores(outcomes.pop(key), scorers, is_regression))
                    )
    return Comparison(tuple(runs), next(iter(scorers), None))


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
        if not hasattr(model, "predict"):
            raise ValueError(f"compare takes models that predict, and {name!r} is {model!r}.")
    if 0 < len(regressors := [name for name in named if is_regressor(named[name])]) < len(named):
        raise ValueError(
            f"compare takes classifiers or regressors, not both; the regressors are {regressors}."
        )
    return named


def _run_fold(
    key: _Key, model: Any, encode: bool, data: DataSet, fold: Fold, scorers: Mapping[str, Any]
) -> Outcome:
    with _naming(key):
        return fit_and_test(model, encode, *data.split(fold), scorers)


@contextmanager
def _naming(key: _Key) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{key.model} failed on {key.data}: {error}") from error
