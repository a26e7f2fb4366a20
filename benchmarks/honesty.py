"""The accuracy that a model reports for itself, beside its accuracy on new rows.

"gaussian" and "binary" have random labels, so anything above 50% is a leak: the first tempts
constructed features, the second has only 64 different rows. Any other name is a data set, of which
each seed takes another fold.
"""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from benchmarks.cache import cached
from benchmarks.datasets import N_FOLDS, read_set
from benchmarks.models import DEFAULTS, OURS
from benchmarks.options import add_selection, parser_for
from benchmarks.tables import percent, print_row, start_table
from df_models._evaluation.folds import stratified_folds


def training_and_new_rows(options: Namespace, data: str, seed: int) -> tuple[Any, Any, Any, Any]:
    """Return X and y for training, then X and y of new rows."""
    if data not in ("gaussian", "binary"):
        table, y = read_set(options.data, data)
        train, test = stratified_folds(y, N_FOLDS)[seed % N_FOLDS]
        return table.iloc[train], y[train], table.iloc[test], y[test]
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(5000, 10)) if data == "gaussian" else rng.integers(2, size=(5000, 6))
    y = rng.integers(2, size=len(X))
    return X[:1000], y[:1000], X[1000:], y[1000:]


def accuracies(options: Namespace, model: Any, data: str, seed: int) -> tuple[float, float]:
    """Return the held-out accuracy and the accuracy on new rows."""
    X, y, X_new, y_new = training_and_new_rows(options, data, seed)
    fitted = clone(model).set_params(random_state=seed, n_jobs=options.jobs).fit(X, y)
    return np.mean(fitted.decide(fitted.held_out_proba_) == y), fitted.score(X_new, y_new)


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__, ["gaussian", "binary", "flare"])
    add_selection(parser, "--models", OURS, list(DEFAULTS))
    parser.set_defaults(seeds=list(range(N_FOLDS)))
    options = parser.parse_args()
    start_table("Held-out accuracy", "Data set", "Model", "Held out", "New rows", "Difference")
    for data in options.sets:
        for name in options.models:
            run = partial(accuracies, options, OURS[name], data)
            found = [
                cached(options.output, OURS[name], ("honesty", data, seed), partial(run, seed))
                for seed in options.seeds
            ]
            held_out, new = np.mean(found, axis=0)
            print_row(data, name, percent(held_out), percent(new), f"{100 * (held_out - new):+.1f}")


if __name__ == "__main__":
    main()
