"""What a new process costs: compiling after an install, and loading a model to predict."""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.tables import figure, print_row, start_table
from benchmarks.worker import seconds_of

FIT = """
from sklearn.datasets import load_digits
import df_models
X, y = load_digits(return_X_y=True)
model = df_models.{model}(random_state=0).fit(X[:300], y[:300])
model.predict(X)
df_models.save(model, "model.dforest")
"""
PREDICT = """
import numpy, df_models
df_models.load("model.dforest").predict(numpy.zeros((1, 64)))
"""


def process_seconds(code: str, folder: str) -> float:
    """Time a new interpreter that runs `code` and keeps its compiled kernels in `folder`."""
    environment = os.environ | {"NUMBA_CACHE_DIR": folder}
    run = partial(subprocess.run, check=True, cwd=folder, env=environment)
    return seconds_of(run, [sys.executable, "-c", code])


def main() -> None:
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["MDGPForestClassifier", "DBCForestClassifier"]
    parser.add_argument("--models", nargs="+", default=usual, help="default: %(default)s")
    start_table(
        "A new process, in seconds",
        *("Model", "First fit", "Second fit", "So compiling", "Import, load and predict"),
    )
    for model in parser.parse_args().models:
        with tempfile.TemporaryDirectory() as folder:
            cold, warm = (process_seconds(FIT.format(model=model), folder) for _ in range(2))
            predict = process_seconds(PREDICT, folder)
        print_row(model, *map(figure, [cold, warm, cold - warm, predict]))


if __name__ == "__main__":
    main()
