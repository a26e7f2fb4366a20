"""Fits and times one model in a process of its own, which makes its peak memory its own too.

DF21's interpreter runs this file as well, so it keeps to Python 3.9 and imports little.
"""

from __future__ import annotations

import json
import pickle
import statistics
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone, is_classifier

if TYPE_CHECKING:
    from collections.abc import Callable


def seconds_of(function: Callable[..., Any], *arguments: Any) -> float:
    """Return the wall time of one call."""
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def warm_up(model: Any, X: Any, y: Any) -> None:
    """Load the compiled kernels with a small fit, on shuffled labels so that rows stay on."""
    small = clone(model)
    limits = {"max_layers": 2, "n_estimators": 4, "n_generations": 2}
    small.set_params(**{name: limits[name] for name in limits.keys() & small.get_params().keys()})
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(y))[:100]
    targets = rng.permutation(y[rows])
    if is_classifier(model):  # XGBoost takes only labels that count from 0 without a gap.
        targets = np.unique(targets, return_inverse=True)[1]
    small.fit(X[rows], targets).predict(X[rows])


def is_ours(model: Any) -> bool:
    """Tell whether a model is this project's."""
    return type(model).__module__.startswith(("cascade_core.", "df_models."))


def log_loss(y: Any, proba: Any, classes: Any) -> float:
    """Return the log loss, with probabilities raised to 1e-6 so that a single 0 cannot swamp it."""
    of_true_class = (proba * (y[:, None] == classes)).sum(axis=1, dtype=float)
    return float(-np.log(of_true_class.clip(1e-6)).mean())


def fit_and_predict(model: Any, X_train: Any, y_train: Any, X_test: Any) -> dict[str, Any]:
    """Return the measurements that need no process of their own."""
    return {
        "fit_seconds": seconds_of(model.fit, X_train, y_train),
        "predictions": model.predict(X_test).ravel().tolist(),
        "rows_by_layer": _rows_by_layer(model, len(y_train)),
    }


def _typical_seconds(function: Callable[..., Any], argument: Any) -> float:
    """Return the median time of as many calls as fit in half a second."""
    times: list[float] = []
    while sum(times) < 0.5:
        times.append(seconds_of(function, argument))
    return statistics.median(times)


def peak_megabytes() -> float:
    """Return the most memory that this process has held."""
    # Unlike getrusage, this figure is not inherited from the parent process.
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _saved_megabytes(model: Any, folder: Path) -> float:
    folder.mkdir()
    if type(model).__module__.startswith("deepforest."):
        model.save(str(folder / "model"))
    elif is_ours(model):
        from df_models import save

        save(model, folder / "model")
    else:
        with (folder / "model").open("wb") as file:
            pickle.dump(model, file)
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _rows_by_layer(model: Any, n_rows: int) -> list[int]:
    """Return the rows of each layer that was grown, including those that were then cut off."""
    if hasattr(model, "n_tolerant_rounds"):
        return [n_rows] * int(min(model.n_layers_ + model.n_tolerant_rounds, model.max_layers))
    return [int(layer.rows) for layer in getattr(model, "history_", ())]


def main(folder: Path) -> None:
    """Read the model and the data from `folder`, and write the measurements there."""
    model = pickle.loads((folder / "model.pickle").read_bytes())
    data = np.load(folder / "data.npz")
    X_train, y_train = data["X_train"], data["y_train"]
    if isinstance(model, dict):
        import deepforest

        model = getattr(deepforest, model.pop("name"))(verbose=0, **model)
    else:
        warm_up(model, X_train, y_train)

    X_test = data["X_test"]
    measurements = {
        **fit_and_predict(model, X_train, y_train, X_test),
        "peak_megabytes": peak_megabytes(),
        "predict_seconds": _typical_seconds(model.predict, X_test),
        "row_milliseconds": 1000 * _typical_seconds(model.predict, X_test[:1]),
        "saved_megabytes": _saved_megabytes(model, folder / "saved"),
    }
    if hasattr(model, "classes_"):
        proba = model.predict_proba(X_test)
        measurements["log_loss"] = log_loss(data["y_test"], proba, model.classes_)
    (folder / "measurements.json").write_text(json.dumps(measurements))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
