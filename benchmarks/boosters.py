"""DBC-Forest beside LightGBM, XGBoost and oneDAL's forest on large tables, all with defaults.

The models take turns on each set, each fit in a process of its own, and nothing is cached. letter
and adult have their usual splits, and the other files their first fold. The set "synthetic-N" has N
training rows. A peer's saved size is that of its pickle.
"""

import sys
from argparse import Namespace
from importlib.util import find_spec
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy.stats import gmean
from xgboost import XGBClassifier

from benchmarks.datasets import LARGE, Split, noisy_clusters, usual_split
from benchmarks.measuring import Measurement, mean_of, measure_afresh
from benchmarks.options import add_selection, parser_for
from benchmarks.tables import figure, percent, print_row, start_table
from df_models import DBCForestClassifier

BASELINE = "lightgbm"
COSTS = {
    "fit_seconds": "Fit, s",
    "predict_seconds": "Predict, s",
    "log_loss": "Log loss",
    "saved_megabytes": "Saved, MB",
    "peak_megabytes": "Peak memory, MB",
}
Results = dict[str, list[Measurement]]


def installed_models() -> dict[str, Any]:
    """Return the models. oneDAL is optional, since it runs on x86 processors only."""
    models = {
        "dbc": DBCForestClassifier(),
        BASELINE: LGBMClassifier(verbose=-1),
        "xgboost": XGBClassifier(),
    }
    if find_spec("sklearnex") is None:
        print("oneDAL is left out: install scikit-learn-intelex to run it.", file=sys.stderr)
        return models
    from sklearnex.ensemble import RandomForestClassifier

    return models | {"onedal": RandomForestClassifier()}


def split_of(options: Namespace, data: str) -> Split:
    """Return the training and test rows of a set."""
    if data.startswith("synthetic-"):
        return noisy_clusters(int(data.removeprefix("synthetic-")))
    return usual_split(options.data, data)


def take_turns(options: Namespace, models: dict[str, Any], data: str) -> Results:
    """Measure every model on one set, so that a drift in the machine's speed falls on all alike."""
    split = split_of(options, data)
    results: Results = {name: [] for name in models}
    for seed in options.seeds:
        for name, model in models.items():
            results[name].append(measure_afresh(options, model, split, seed))
    return results


def print_set(data: str, results: Results) -> None:
    """Print one set's rows."""
    for name, found in results.items():
        costs = (figure(mean_of(found, cost)) for cost in COSTS)
        print_row(data, name, percent(mean_of(found, "accuracy"), 2), *costs)


def print_against_baseline(sets: list[Results]) -> None:
    """Print each model's figures as ratios to LightGBM's."""
    start_table(
        f"Against LightGBM: geometric means of the ratios on {len(sets)} sets",
        *("Model", "Accuracy, mean difference"),
        *(title.partition(",")[0] for title in COSTS.values()),
        "Fit, worst set",
    )

    def figures(name: str, quantity: str) -> Any:
        return np.array([mean_of(results[name], quantity) for results in sets])

    for name in sets[0]:
        gain = np.mean(figures(name, "accuracy") - figures(BASELINE, "accuracy"))
        ratios = {cost: figures(name, cost) / figures(BASELINE, cost) for cost in COSTS}
        means = (figure(gmean(each)) for each in ratios.values())
        print_row(name, f"{100 * gain:+.2f}", *means, figure(ratios["fit_seconds"].max()))


def main() -> None:
    """Run the study."""
    installed = installed_models()
    parser = parser_for(__doc__, [*LARGE, "synthetic-200000"])
    add_selection(parser, "--models", installed)
    parser.add_argument(
        "--million",
        dest="sets",
        action="store_const",
        const=["synthetic-1000000"],
        help="run a million synthetic rows in place of the usual sets",
    )
    options = parser.parse_args()
    models = {name: installed[name] for name in [*options.models, BASELINE]}
    start_table(f"On {options.jobs} threads", "Data set", "Model", "Accuracy", *COSTS.values())
    sets = []
    for data in options.sets:
        sets.append(take_turns(options, models, data))
        print_set(data, sets[-1])
    print_against_baseline(sets)


if __name__ == "__main__":
    main()
