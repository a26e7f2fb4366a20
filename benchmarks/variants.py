"""One model with one thing changed at a time.

ablations    the four of the MDGP-Forest paper
departures   each parameter in which our defaults differ from the paper, set back in turn
sweep        any parameters over any values, as in: sweep --vary bin_size=10,50,100 --model dbc
"""

import ast
from argparse import Namespace
from typing import Any

from sklearn.base import clone

from benchmarks.datasets import IMBALANCED
from benchmarks.models import OURS
from benchmarks.options import parser_for
from benchmarks.scoring import print_summary, score_models

Changes = dict[str, dict[str, Any]]

ABLATIONS: Changes = {
    "No_OF": {"construct_first_layer": True},
    "No_HR": {"resampling": "none"},
    "D-RUS": {"resampling": "random"},
    "No_MD": {"per_class": False},
}
PAPERS_SWEEPS = [
    "hardness_threshold=0.01,0.05,0.2",
    "n_features_per_class=2,10,20",
    "n_generations=5,20,40",
    "bin_size=10,50,100,140",
]


def departures(model: Any) -> Changes:
    """Return, for each parameter that is not as published, the change that sets it back."""
    ours, published = model.get_params(deep=False), model.as_published().get_params(deep=False)
    return {
        f"{name}={value}": {name: value} for name, value in published.items() if value != ours[name]
    }


def sweep(setting: str) -> Changes:
    """Read ``name=value,value,...``, where the values are Python literals."""
    name, _, values = setting.partition("=")
    return {f"{name}={value}": {name: value} for value in ast.literal_eval(f"[{values}]")}


def studies(options: Namespace, model: Any) -> dict[str, Changes]:
    """Return each table's name and the changes that it compares."""
    if options.study == "ablations":
        return {"ablations": ABLATIONS}
    if options.study == "departures":
        return {"departures": departures(model)}
    applicable = [s for s in PAPERS_SWEEPS if s.partition("=")[0] in model.get_params()]
    return {setting.partition("=")[0]: sweep(setting) for setting in options.vary or applicable}


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__, IMBALANCED)
    parser.add_argument("study", choices=["ablations", "departures", "sweep"])
    parser.add_argument("--model", choices=OURS, default="mdgp", help="default: %(default)s")
    parser.add_argument(
        "--vary",
        nargs="+",
        metavar="NAME=VALUES",
        help="what to sweep, with Python literals as values; default: as in the paper",
    )
    options = parser.parse_args()
    model = OURS[options.model]
    for name, changes in studies(options, model).items():
        changed = {label: clone(model).set_params(**change) for label, change in changes.items()}
        # A value that the model has already is the baseline over again.
        models = {options.model: model} | {
            label: variant for label, variant in changed.items() if repr(variant) != repr(model)
        }
        title = f"{options.model} {name}"
        print_summary(options, title, score_models(options, title, models))


if __name__ == "__main__":
    main()
