"""Default models in ONNX Runtime: how many test rows agree with Python, and what it costs.

A set is NAME for classes, or NAME:COLUMN for a numeric target, and is tested on its first fold.
TRAIN+TEST names two files. Everything is timed on one core.
"""

import warnings
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier

import df_models
from benchmarks.datasets import N_FOLDS, read_set
from benchmarks.options import add_selection, parser_for
from benchmarks.tables import figure, print_row, start_table
from benchmarks.worker import seconds_of
from cascade_core import DriftWarning
from df_models._cli.arguments import CLASSIFIERS
from df_models._evaluation.folds import stratified_folds

TOLERANCE = 1e-4


def read_split(folder: Path, data: str) -> tuple[pd.DataFrame, NDArray[Any], pd.DataFrame]:
    """Return the training table, its targets, and the test table."""
    files, *target = data.split(":", 1)
    (X, y), *tests = (read_set(folder, name, *target) for name in files.split("+"))
    if tests:
        return X, y, tests[0][0]
    train, test = next(iter(stratified_folds(np.zeros(len(y)) if target else y, N_FOLDS, 0)))
    return X.iloc[train], y[train], X.iloc[test]


def as_inputs(model: Any, X: pd.DataFrame) -> dict[str, NDArray[Any]]:
    """Return the columns that the model reads, as ONNX takes them."""
    inputs = {}
    for name, kind in {column.name: column.kind for column in model.encoder_.columns_}.items():
        if kind in ("category", "text"):
            inputs[name] = X[[name]].astype(object).fillna("").map(str).to_numpy()
        elif kind == "date":
            seconds = (pd.to_datetime(X[name]) - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
            inputs[name] = seconds.to_numpy()[:, None]
        elif kind != "empty":
            inputs[name] = X[[name]].to_numpy(np.float64)
    return inputs


def measure(model: Any, X: pd.DataFrame) -> list[str]:
    """Export a fitted model, run it, and return the cells of its row in the table."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    started = perf_counter()
    content = df_models.to_onnx(model).SerializeToString()
    exported = perf_counter()
    session = onnxruntime.InferenceSession(content, options)
    loaded = perf_counter()
    inputs = as_inputs(model, X)
    outputs, prediction = session.run(None, inputs), model.predict(X)
    if is_classifier(model):
        errors = np.abs(outputs[1] - model.predict_proba(X)).max(axis=1)
        differs = (errors > TOLERANCE) | (outputs[0] != prediction)
    else:
        errors = np.abs(outputs[0] - prediction)
        differs = errors > TOLERANCE
    one_row = {name: cells[:1] for name, cells in inputs.items()}
    latency = np.median([seconds_of(session.run, None, one_row) for _ in range(21)])
    costs = [len(content) / 1e6, exported - started, loaded - exported]
    costs += [seconds_of(session.run, None, inputs), seconds_of(model.predict, X), 1000 * latency]
    return [f"{len(X):,}", str(differs.sum()), f"{errors.max():.0e}", *map(figure, costs)]


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__, ["adult", "bank", "letter", "wine-red:class"])
    add_selection(parser, "--models", CLASSIFIERS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", DriftWarning)
    start_table(
        f"ONNX Runtime {onnxruntime.__version__}",
        *("Data set", "Model", "Rows", "Differ", "Largest difference", "File, MB", "Export, s"),
        *("Load, s", "Predict, s", "In Python, s", "One row, ms"),
    )
    for data in options.sets:
        X, y, X_test = read_split(options.data, data)
        classifiers = {name: CLASSIFIERS[name] for name in options.models}
        for name, kind in (
            {"regressor": "GCForestRegressor"} if ":" in data else classifiers
        ).items():
            model = getattr(df_models, kind)(random_state=options.seeds[0], n_jobs=1).fit(X, y)
            print_row(data, name, *measure(model, X_test))


if __name__ == "__main__":
    main()
