"""Each way of calling a model, timed against its fit, on a synthetic table with text and gaps.

The commands' times include starting Python and reading the file.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import joblib
import numpy as np
import pandas as pd
import polars as pl
from distributed import Client
from scipy import sparse
from sklearn.base import clone

from benchmarks.datasets import LABEL, synthetic
from benchmarks.models import DEFAULTS
from benchmarks.options import add_selection
from benchmarks.tables import figure, print_row, start_table
from benchmarks.worker import seconds_of, warm_up
from cascade_core import MultiGrainedScanner
from df_models import GCForestRegressor, load, save, write_report

N_COLUMNS = 24
Timings = Iterator[tuple[str, float]]


def messy_table(X: Any) -> pd.DataFrame:
    """Turn four columns into text, and blank a twentieth of the cells."""
    table = pd.DataFrame(X).add_prefix("column ")
    for name in table.columns[:4]:
        table[name] = pd.qcut(table[name], 8, labels=list("hcafbged")).astype(str)
    return table.mask(np.random.default_rng(0).random(X.shape) < 0.05)


def warm_fit_seconds(model: Any, X: Any, y: Any) -> float:
    """Time the fit of a copy of `model`, with its kernels loaded."""
    warm_up(model, X, y)
    return seconds_of(clone(model).fit, X, y)


def time_uses(model: Any, X: Any, y: Any) -> Timings:
    """Time what is done with a fitted model."""
    table = messy_table(X)
    yield "predict all rows, pandas", seconds_of(model.predict, table)
    yield "predict all rows, polars", seconds_of(model.predict, pl.from_pandas(table))
    yield "predict one row, pandas", seconds_of(model.predict, table[:1])
    yield "feature_importances_", seconds_of(getattr, model, "feature_importances_")
    yield "save", seconds_of(save, model, "model.dforest")
    yield "load", seconds_of(load, "model.dforest")
    yield "write_report", seconds_of(write_report, model, "report.html")


def time_fits(model: Any, X: Any, y: Any) -> Timings:
    """Time fits on the other kinds of input."""
    yield "fit, polars", seconds_of(clone(model).fit, pl.from_pandas(messy_table(X)), y)
    yield "fit, array", warm_fit_seconds(model, X, y)
    yield "fit, sparse", warm_fit_seconds(model, sparse.csr_array(X * (X > 1.5)), y)
    if "scanner" in model.get_params():
        scanning = clone(model).set_params(scanner=MultiGrainedScanner(shape=(N_COLUMNS,)))
        yield "fit, scanning", warm_fit_seconds(scanning, X, y)
    regressor = GCForestRegressor(random_state=0, n_jobs=model.n_jobs)
    yield "fit, GCForestRegressor", warm_fit_seconds(regressor, X, X[:, 0] * X[:, 1] + y)


def time_commands(model: Any, X: Any, y: Any) -> Timings:
    """Time the ``dforest`` commands."""
    messy_table(X).assign(**{LABEL: y}).to_csv("table.csv", index=False)
    name = next(name for name, default in DEFAULTS.items() if type(default) is type(model))
    training = f"table.csv --target {LABEL} --model {name} --jobs {model.n_jobs}"
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    for label, arguments in {
        "--help": "--help",
        "fit": f"fit {training} --output model.dforest -q",
        "predict": "predict model.dforest table.csv --output predictions.csv -q",
        "report": "report model.dforest -q",
        "compare, 2 folds": f"compare {training} --folds 2 --repeats 1 -q",
    }.items():
        command = [sys.executable, "-m", "df_models", *arguments.split()]
        yield f"dforest {label}", seconds_of(run, command)


def time_dask(model: Any, X: Any, y: Any) -> Timings:
    """Time a fit on worker processes of one thread each."""
    workers = {"n_workers": model.n_jobs, "threads_per_worker": 1, "dashboard_address": None}
    with Client(**workers) as client:
        client.run(warm_up, model, X[:200], y[:200])
        with joblib.parallel_config(backend="dask"):
            yield "fit, pandas, on Dask", seconds_of(clone(model).fit, messy_table(X), y)


PARTS = {"uses": time_uses, "fits": time_fits, "commands": time_commands, "dask": time_dask}


def time_parts(options: argparse.Namespace, name: str, n_rows: int) -> None:
    """Print the table of one model at one size."""
    _, X, y, _, _ = synthetic(n_rows, N_COLUMNS)
    model = clone(DEFAULTS[name]).set_params(random_state=0, n_jobs=options.jobs)
    warm_up(model, X, y)
    fit_seconds = seconds_of(model.fit, messy_table(X), y)
    start_table(f"{name} on {n_rows:,} rows", "Work", "Seconds", "In fits")
    print_row("fit, pandas", figure(fit_seconds), 1)
    for part in options.parts:
        for work, seconds in PARTS[part](model, X, y):
            print_row(work, figure(seconds), figure(seconds / fit_seconds))


def main() -> None:
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", type=int, nargs="+", default=[2000, 30_000], help="default: %(default)s")
    add("--jobs", type=int, default=2, help="cores to use; default: 2")
    add_selection(parser, "--models", DEFAULTS, ["dbc"])
    add_selection(parser, "--parts", PARTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for n_rows in options.rows:
            for name in options.models:
                time_parts(options, name, n_rows)


if __name__ == "__main__":
    main()
