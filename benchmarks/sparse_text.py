"""Wide sparse input beside scikit-learn's forest, each fit in a process of its own.

The table is the TF-IDF of 10,000 made-up documents in five classes, with words drawn by Zipf's law
from 50,000. "hashed" has the same words spread over 2**20 columns.
"""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.tables import figure, percent, print_row, start_table
from benchmarks.worker import peak_megabytes, seconds_of

# By name, so that a process imports only the model that it measures.
MODELS = {
    "rf": "sklearn.ensemble.RandomForestClassifier",
    "binned": "cascade_core.BinnedForestClassifier",
    "dbc": "df_models.DBCForestClassifier",
    "mdgp": "df_models.MDGPForestClassifier",
}
N_TRAINING, N_TEST, N_WORDS, LENGTH = 10_000, 2000, 50_000, 45


def documents(hashed: bool) -> tuple[Any, Any]:
    """Return the matrix and the labels. One word in twelve is among its class's own 300."""
    rng, shape = np.random.default_rng(0), (N_TRAINING + N_TEST, LENGTH)
    y, chances = rng.integers(5, size=shape[0]), 1 / np.arange(5, N_WORDS + 5)
    words = rng.choice(N_WORDS, shape, p=chances / chances.sum())
    of_class = rng.integers(50, 5000, (5, 300))[y[:, None], rng.integers(300, size=shape)]
    words = np.where(rng.random(shape) < 1 / 12, of_class, words).ravel()
    width = 2**20 if hashed else N_WORDS
    cells = np.arange(shape[0]).repeat(LENGTH), rng.permutation(width)[words]
    counts = sparse.csr_matrix((np.ones(len(words)), cells), (shape[0], width))
    return TfidfTransformer().fit_transform(counts), y


def measure(name: str, data: str, jobs: int, n_rows: int) -> tuple[float, float, float]:
    """Return a model's accuracy, the seconds of its fit, and the process's peak memory."""
    module, _, kind = MODELS[name].rpartition(".")
    model = getattr(import_module(module), kind)(random_state=0, n_jobs=jobs)
    X, y = documents(data == "hashed")
    seconds = seconds_of(model.fit, X[:n_rows], y[:n_rows])
    return model.score(X[N_TRAINING:], y[N_TRAINING:]), seconds, peak_megabytes()


def main() -> None:
    """Run the study."""
    from benchmarks.options import add_selection, parser_for  # It loads our packages.

    parser = parser_for(__doc__, ["tf-idf", "hashed"])
    add_selection(parser, "--models", MODELS)
    options = parser.parse_args()
    measure("mdgp", "tf-idf", options.jobs, 500)  # Compiles the kernels.
    start_table("Sparse input", "Data set", "Model", "Accuracy", "Fit, s", "Peak memory, MB")
    for data in options.sets:
        for name in options.models:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                job = process.submit(measure, name, data, options.jobs, N_TRAINING)
                accuracy, *costs = job.result()
            print_row(data, name, percent(accuracy), *map(figure, costs))


if __name__ == "__main__":
    main()
