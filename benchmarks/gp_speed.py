"""GPFeatureConstructor beside gplearn, with equal populations and limits on generations.

Ours also sifts thousands of local steps in each generation, and stops when it no longer gains.
The accuracy is that of a logistic regression on the constructed features alone.
"""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.cache import cached
from benchmarks.datasets import Split, numeric_splits
from benchmarks.models import SymbolicPerClass
from benchmarks.options import parser_for
from benchmarks.tables import figure, percent, print_row, start_table
from benchmarks.worker import seconds_of
from gp_features import GPFeatureConstructor


def seconds_and_accuracy(constructor: Any, split: Split) -> tuple[float, float]:
    """Time one fit, after a small one that loads our kernels and starts gplearn's processes."""
    clone(constructor).fit(split.X_train[:50], np.arange(50) % 2)
    fitted = clone(constructor)
    seconds = seconds_of(fitted.fit, split.X_train, split.y_train)
    learner = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    learner.fit(fitted.transform(split.X_train), split.y_train)
    return seconds, learner.score(fitted.transform(split.X_test), split.y_test)


def mean_result(options: Namespace, kind: Any, data: str) -> Any:
    """Average the time and the accuracy over folds and seeds."""
    found = []
    for split in numeric_splits(options, data):
        for seed in options.seeds:
            constructor = kind(random_state=seed, n_jobs=options.jobs)
            compute = partial(seconds_and_accuracy, constructor, split)
            found.append(cached(options.output, constructor, (split.name,), compute))
    return np.mean(found, axis=0)


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__, ["glass", "yeast", "page-blocks", "thyroid", "satimage"])
    parser.set_defaults(folds=1)
    options = parser.parse_args()
    start_table(
        f"Feature construction on {options.jobs} cores",
        *("Data set", "gplearn, s", "Ours, s", "Ratio", "gplearn's accuracy", "Our accuracy"),
    )
    ratios = []
    for data in options.sets:
        kinds = SymbolicPerClass, GPFeatureConstructor
        seconds, accuracies = np.transpose([mean_result(options, kind, data) for kind in kinds])
        ratios.append(seconds[0] / seconds[1])
        print_row(data, *map(figure, [*seconds, ratios[-1]]), *map(percent, accuracies))
    print_row("geometric mean", "", "", f"**{figure(gmean(ratios))}**", "", "")


if __name__ == "__main__":
    main()
