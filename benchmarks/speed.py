"""Each of our models beside a peer, on the same rows and threads.

published   MDGP-Forest as published, against DF21
mdgp        MDGP-Forest, against DF21
dbc         DBC-Forest, against DF21
gcforest    gcForest with DF21's forests, trees and number of layers, against DF21
random      our random forest, against scikit-learn's
extra       our extra forest, against scikit-learn's
threads     DBC-Forest, against itself on one thread

A cell reads "the peer's / ours = ratio", so a ratio above 1 is in our favour. Each fit has a
process of its own, with our kernels already compiled and loaded; its peak memory includes Python
and the libraries.
"""

from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import gmean
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from benchmarks.datasets import IMBALANCED, LARGE, numeric_splits
from benchmarks.measuring import DF21, Measurement, mean_of, measure
from benchmarks.models import OURS
from benchmarks.options import add_selection, parser_for
from benchmarks.tables import figure, percent, print_row, start_table
from cascade_core import BinnedForestClassifier
from df_models import DBCForestClassifier, GCForestClassifier

COSTS = {
    "fit_seconds": "Fit, s",
    "predict_seconds": "Predict, s",
    "row_milliseconds": "One row, ms",
    "saved_megabytes": "Saved, MB",
    "peak_megabytes": "Peak memory, MB",
}


class Race(NamedTuple):
    """A peer, our model given what the peer did, and the usual data sets."""

    peer: Any
    ours: Callable[[Measurement], Any]
    sets: tuple[str, ...]


def shaped_like(df21: Measurement) -> Any:
    """Return a gcForest that grows just what DF21 grew."""
    n_layers = len(df21.rows_by_layer)
    return GCForestClassifier(
        learners=("random", "random", "extra", "extra"),
        n_estimators=100,
        noisy_leaf_size=1,
        cv=None,
        calibrate=False,
        ridge_scores=False,
        max_layers=n_layers,
        patience=n_layers,
    )


def forest_race(peer: Any, kind: str) -> Race:
    """Set our forest against scikit-learn's, both with 100 fully grown trees."""
    return Race(peer, lambda _: BinnedForestClassifier(n_estimators=100, kind=kind), LARGE)


RACES = {
    "published": Race(
        DF21(), lambda _: OURS["mdgp-published"], ("glass", "yeast", "page-blocks", "thyroid")
    ),
    "mdgp": Race(DF21(), lambda _: OURS["mdgp"], IMBALANCED),
    "dbc": Race(DF21(), lambda _: OURS["dbc"], (*LARGE, "fashion-10000")),
    "gcforest": Race(DF21(), shaped_like, LARGE),
    "random": forest_race(RandomForestClassifier(100), "random"),
    "extra": forest_race(ExtraTreesClassifier(100), "extra"),
    "threads": Race(DBCForestClassifier(n_jobs=1), lambda _: OURS["dbc"], LARGE),
}


def run_race(options: Namespace, name: str) -> None:
    """Print one race's table."""
    race = RACES[name]
    title = f"{name}: {race.peer!r} / ours, on {options.jobs} threads"
    start_table(title, "Data set", *COSTS.values(), "Accuracy")
    ratios, accuracies = [], []
    for data in options.sets or race.sets:
        theirs, ours = [], []
        for split in numeric_splits(options, data):
            for seed in options.seeds:
                theirs.append(measure(options, race.peer, split, seed))
                ours.append(measure(options, race.ours(theirs[-1]), split, seed))
        costs = [(mean_of(theirs, cost), mean_of(ours, cost)) for cost in COSTS]
        ratios.append([peer / own for peer, own in costs])
        accuracies.append([mean_of(theirs, "accuracy"), mean_of(ours, "accuracy")])
        cells = (_ratio(peer, own) for peer, own in costs)
        print_row(data, *cells, _side_by_side(accuracies[-1]))
    means = (f"**{figure(ratio)}**" for ratio in gmean(ratios))
    print_row("geometric mean; mean accuracy", *means, _side_by_side(np.mean(accuracies, axis=0)))


def _ratio(peer: float, own: float) -> str:
    return "-" if np.isnan(peer) else f"{figure(peer)} / {figure(own)} = {figure(peer / own)}"


def _side_by_side(accuracies: Any) -> str:
    return " / ".join(percent(accuracy, 2) for accuracy in accuracies)


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__)
    add_selection(parser, "--races", RACES)
    parser.set_defaults(folds=1)
    options = parser.parse_args()
    for name in options.races:
        run_race(options, name)


if __name__ == "__main__":
    main()
