"""Scores models on every CSV file of a folder, on three folds.

A file with a column "class" is a classification set, and one with a column "target" a regression
set. Other files are passed over. Each fit has one thread, and nothing is cached.
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.stats import gmean
from sklearn.base import clone, is_classifier
from sklearn.metrics import f1_score, root_mean_squared_error

from benchmarks.datasets import LABEL, as_numbers, read_set, synthetic
from benchmarks.models import OURS, PLAIN_PEERS, REGRESSORS
from benchmarks.tables import figure, percent, print_row, start_table
from benchmarks.worker import log_loss, warm_up
from df_models._evaluation.folds import stratified_folds
from df_models._evaluation.peers import reads_tables

N_FOLDS = 3
F1, CPU = "Macro-F1", "CPU, s a fold"


class Task(NamedTuple):
    """A kind of data set: the column that marks it, and its models, of which the first is usual."""

    title: str
    target: str
    models: Mapping[str, Any]


TASKS = (
    Task("Classification", LABEL, OURS | PLAIN_PEERS),
    Task("Regression", "target", REGRESSORS),
)


def classification_scores(model: Any, X: pd.DataFrame, labels: NDArray[Any]) -> dict[str, float]:
    """Pool the folds' answers and score them once. A class that a fit never saw gets 0."""
    classes, y = np.unique(labels.astype(str), return_inverse=True)
    predicted, proba = np.empty_like(y), np.zeros((len(y), len(classes)))
    for train, test in stratified_folds(y, N_FOLDS):
        fitted = clone(model).fit(X.iloc[train], y[train])
        predicted[test] = fitted.predict(X.iloc[test])
        proba[np.ix_(test, fitted.classes_)] = fitted.predict_proba(X.iloc[test])
    return {
        F1: f1_score(y, predicted, average="macro"),
        "Log loss": log_loss(y, proba, np.arange(len(classes))),
    }


def regression_scores(model: Any, X: pd.DataFrame, targets: NDArray[Any]) -> dict[str, float]:
    """Pool the predictions of plain shuffled folds and score them once."""
    y, predicted = targets.astype(float), np.empty(len(targets))
    for train, test in stratified_folds(np.zeros(len(y)), N_FOLDS):
        predicted[test] = clone(model).fit(X.iloc[train], y[train]).predict(X.iloc[test])
    return {"RMSE": root_mean_squared_error(y, predicted)}


def score(model: Any, folder: Path, data: str, target: str, seed: int) -> dict[str, float]:
    """Return a model's scores on one set, with the CPU time that it took to fit and predict."""
    X, y = read_set(folder, data, target)
    model = clone(model).set_params(random_state=seed, n_jobs=1)
    if not reads_tables(model):
        X = pd.DataFrame(as_numbers(X))
    small = synthetic(100, 10, 3)
    warm_up(model, small.X_train, small.y_train)
    started = time.process_time()
    scores = (classification_scores if is_classifier(model) else regression_scores)(model, X, y)
    return scores | {CPU: (time.process_time() - started) / N_FOLDS}


def run_task(options: argparse.Namespace, task: Task, sets: Sequence[str]) -> None:
    """Print each set's scores as they come, and then each model's means."""
    names = options.models or list(task.models)[:1]
    if unknown := set(names) - set(task.models):
        raise SystemExit(f"{task.title} has the models {list(task.models)}, not {sorted(unknown)}.")
    cases = [(data, name) for data in sets for name in names]
    finished = Parallel(options.jobs, return_as="generator", batch_size=1)(
        delayed(score)(task.models[name], options.folder, data, task.target, options.seed)
        for data, name in cases
    )
    rows = []
    for case, scores in zip(cases, finished, strict=True):
        if not rows:
            start_table(task.title, "Data set", "Model", *scores)
        print_row(*case, *_cells(scores))
        rows.append(scores)
    table = pd.DataFrame(rows, [name for _, name in cases])
    kind = "geometric means" + (", but the plain mean of macro-F1" if F1 in table else "")
    start_table(f"{task.title} over {len(sets)} sets: {kind}", "Model", *table)
    for name, own in table.groupby(level=0, sort=False):
        means = {column: (np.mean if column == F1 else gmean)(own[column]) for column in own}
        print_row(name, *_cells(means))


def _cells(scores: Mapping[str, float]) -> list[str]:
    formats = {F1: lambda share: percent(share, 2), CPU: figure}
    return [formats.get(name, "{:.4g}".format)(value) for name, value in scores.items()]


def targets_in(folder: Path) -> dict[str, str]:
    """Return the name of each data set in `folder`, with that of its target column."""
    found = {}
    for path in sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")]):
        columns = pd.read_csv(path, nrows=0).columns
        if targets := [task.target for task in TASKS if task.target in columns]:
            found[path.name.rpartition(".csv")[0]] = targets[0]
    return found


def main() -> None:
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="of NAME.csv.gz or NAME.csv files")
    add("--sets", nargs="+", metavar="NAME", help="default: all in the folder")
    add("--models", nargs="+", metavar="NAME", help="default: mdgp, or gcforest for regression")
    add("--seed", type=int, default=0, help="the models' seed; default: 0")
    add("--jobs", type=int, default=2, help="fits to run at once; default: 2")
    options = parser.parse_args()
    targets = targets_in(options.folder)
    if not targets:
        parser.error(f'{options.folder} has no CSV file with a column "class" or "target"')
    if unknown := set(options.sets or ()) - set(targets):
        parser.error(f"{options.folder} has no data set {sorted(unknown)}")
    for task in TASKS:
        if sets := [data for data in options.sets or targets if targets[data] == task.target]:
            run_task(options, task, sets)


if __name__ == "__main__":
    main()
