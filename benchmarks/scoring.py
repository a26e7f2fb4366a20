"""Runs `compare` over many models, data sets and seeds, and prints what it finds."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from benchmarks.cache import cached
from benchmarks.datasets import N_FOLDS, numeric_splits, read_set
from benchmarks.measuring import DF21, mean_of, measure
from benchmarks.tables import figure, percent, print_row, start_table
from df_models import compare
from df_models._evaluation.folds import stratified_folds
from df_models._evaluation.metrics import METRICS, Confusion
from df_models._evaluation.results import Comparison, Run
from df_models.plots import plot_critical_difference


def score_models(options: Namespace, title: str, models: Mapping[str, Any]) -> Comparison:
    """Cross-validate `models`, and print each data set's macro-F1 as soon as it is known.

    Each fit has one thread, and ``--jobs`` of them run at once.
    """
    tasks = (
        delayed(_run)(options, name, model, data, seed + repeat, repeat)
        for data in options.sets
        for name, model in models.items()
        for seed in options.seeds
        for repeat in range(options.repeats)
    )
    start_table(f"{title}: macro-F1", "Data set", *models)
    runs: list[Run] = []
    finished = Parallel(options.jobs, return_as="generator", batch_size=1)(tasks)
    for data, its_runs in groupby(finished, key=lambda run: run.data):
        found = Comparison(tuple(its_runs))
        print_row(data, *map(percent, found.mean()[0]))
        runs += found.runs
    return Comparison(tuple(runs))


def print_summary(options: Namespace, title: str, comparison: Comparison) -> None:
    """Print each model's means over the data sets, set against the first model, and its rank."""
    f1, seconds = comparison.mean(), comparison.mean("fit_seconds")
    means = np.array([comparison.mean(metric).mean(axis=0) for metric in METRICS])
    ranking = comparison.ranking() if min(f1.shape) > 1 else None
    start_table(
        f"{title}: means over {len(f1)} data sets, seeds {options.seeds}, "
        f"{options.repeats} × {options.folds} folds",
        *("Model", *METRICS.values(), "Macro-F1 against the first", "Sets better / worse"),
        *("Mean rank", "Fit, s"),
    )
    for column, model in enumerate(comparison.models):
        gain = f1[:, column] - f1[:, 0]
        print_row(
            model,
            *map(percent, means[:, column]),
            f"{100 * gain.mean():+.1f}",
            f"{np.sum(gain > 0)} / {np.sum(gain < 0)}",
            f"{ranking.mean_ranks[model]:.2f}" if ranking else "-",
            figure(seconds[:, column].mean()),
        )
    if ranking:
        path = options.output / f"{title.lower().replace(' ', '-')}.png"
        plot_critical_difference(ranking).figure.savefig(path, dpi=130)
        print(
            f"\nFriedman test on macro-F1: p = {ranking.p_value:.2g}. "
            f"Critical difference: {ranking.critical_difference:.2f}, drawn in {path.name}."
        )


def score_on_folds(
    options: Namespace, model: Any, data: str, folds: Sequence[tuple[Any, Any]], seed: int
) -> Run:
    """Return the pooled result of `model` on the given folds of a data set."""

    def compute() -> dict[str, Any]:
        data_sets = {data: read_set(options.data, data)}
        return asdict(compare([model], data_sets, cv=folds, random_state=seed).runs[0])

    return Run(**cached(options.output, model, (data, folds, seed), compute))


def _run(options: Namespace, name: str, model: Any, data: str, seed: int, repeat: int) -> Run:
    if isinstance(model, DF21):
        return Run(data, name, seed, _df21_scores(options, data, seed, repeat), recalls={})
    folds = stratified_folds(read_set(options.data, data)[1], N_FOLDS, repeat)[: options.folds]
    return replace(score_on_folds(options, model, data, folds, seed), model=name, repeat=seed)


def _df21_scores(options: Namespace, data: str, seed: int, repeat: int) -> dict[str, float]:
    splits = numeric_splits(options, data, repeat)
    folds = [measure(options, DF21(n_jobs=1), split, seed) for split in splits]
    confusion = Confusion.of(
        np.concatenate([fold.truth for fold in folds]),
        np.concatenate([fold.predictions for fold in folds]),
    )
    return confusion.scores() | {"fit_seconds": mean_of(folds, "fit_seconds")}
