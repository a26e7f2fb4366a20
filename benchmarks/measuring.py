"""Has `worker` measure a model, ours or a peer, on one split."""

import json
import pickle
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from benchmarks.cache import cached
from benchmarks.datasets import Split
from benchmarks.worker import fit_and_predict, is_ours, warm_up


@dataclass(eq=False, repr=False)
class DF21(BaseEstimator):
    """Stands for a model of the ``deep-forest`` package, which needs an older Python than ours."""

    name: str = "CascadeForestClassifier"
    random_state: int | None = None
    n_jobs: int | None = None


@dataclass(frozen=True)
class Measurement:
    """What one fit cost, and what it predicted for the test rows."""

    truth: list[float]
    predictions: list[float]
    rows_by_layer: list[int]
    fit_seconds: float
    predict_seconds: float = np.nan
    row_milliseconds: float = np.nan
    peak_megabytes: float = np.nan
    saved_megabytes: float = np.nan
    log_loss: float = np.nan

    @property
    def accuracy(self) -> float:
        """The share of the test rows that are right."""
        return float(np.mean(np.equal(self.predictions, self.truth)))

    @property
    def squared_error(self) -> float:
        """The mean squared error on the test rows."""
        return float(np.mean(np.subtract(self.predictions, self.truth) ** 2))


def measure(
    options: Namespace, model: Any, split: Split, seed: int, fit_only: bool = False
) -> Measurement:
    """Measure `model` on ``--jobs`` threads, unless it has an ``n_jobs`` of its own.

    With `fit_only`, one of our models runs in this process, and only its fit is timed.
    """
    model = _prepared(options, model, seed)
    here = fit_only and not isinstance(model, DF21)
    run = partial(_run_here if here else partial(_run_worker, options), model, split)
    found = cached(options.output, model, (split.name, here), run)
    return Measurement(truth=split.y_test.tolist(), **found)


def measure_afresh(options: Namespace, model: Any, split: Split, seed: int) -> Measurement:
    """Measure `model` now, for times that must come from one run."""
    found = _run_worker(options, _prepared(options, model, seed), split)
    return Measurement(truth=split.y_test.tolist(), **found)


def measure_all(
    options: Namespace, model: Any, splits: Sequence[Split], fit_only: bool = False
) -> list[Measurement]:
    """Measure `model` on every split with every seed."""
    cases = product(splits, options.seeds)
    return [measure(options, model, split, seed, fit_only) for split, seed in cases]


def mean_of(measurements: Sequence[Measurement], quantity: str) -> float:
    """Average one quantity over folds and seeds."""
    return float(np.mean([getattr(measurement, quantity) for measurement in measurements]))


def _prepared(options: Namespace, model: Any, seed: int) -> Any:
    return clone(model).set_params(random_state=seed, n_jobs=model.n_jobs or options.jobs)


def _run_here(model: Any, split: Split) -> Any:
    warm_up(model, split.X_train, split.y_train)
    return fit_and_predict(model, split.X_train, split.y_train, split.X_test)


def _run_worker(options: Namespace, model: Any, split: Split) -> Any:
    if isinstance(model, DF21):
        if options.df21 is None:
            raise SystemExit("This study runs DF21: name its interpreter with --df21.")
        python, job = options.df21.absolute(), model.get_params()
    else:
        # Any compiling happens here, and so stays out of the worker's peak memory.
        warm_up(model, split.X_train, split.y_train)
        python, job = options.ours.absolute() if is_ours(model) else sys.executable, model
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.pickle").write_bytes(pickle.dumps(job))
        np.savez(folder / "data.npz", **split._asdict())
        command = [python, "-m", "benchmarks.worker", folder]
        subprocess.run(command, check=True, cwd=Path(__file__).parents[1], stdout=sys.stderr)
        return json.loads((folder / "measurements.json").read_text())
