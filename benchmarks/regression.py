"""GCForestRegressor beside DF21's regressor, both with their defaults.

A set is "diabetes", "friedman1", or NAME:COLUMN for a numeric column of a file in the data folder.
"""

from argparse import Namespace

import numpy as np
from sklearn.datasets import load_diabetes, make_friedman1

from benchmarks.datasets import Split, as_numbers, read_set, splits_of
from benchmarks.measuring import DF21, mean_of, measure_all
from benchmarks.options import parser_for
from benchmarks.tables import figure, print_row, start_table
from df_models import GCForestRegressor

USUAL = ["diabetes", "friedman1", "wine-red:class", "contraceptive:Children", "cleveland:Thalach"]


def regression_splits(options: Namespace, data: str) -> list[Split]:
    """Return the first folds of a set; with no classes, they are plain shuffled folds."""
    if data == "diabetes":
        X, y = load_diabetes(return_X_y=True)
    elif data == "friedman1":
        X, y = make_friedman1(2000, noise=1.0, random_state=0)
    else:
        table, y = read_set(options.data, *data.split(":", 1))
        X = as_numbers(table)
    return list(splits_of(data, X, y.astype(float), strata=np.zeros(len(y))))[: options.folds]


def main() -> None:
    """Run the study."""
    options = parser_for(__doc__, USUAL).parse_args()
    models = GCForestRegressor(), DF21("CascadeForestRegressor")
    start_table(
        f"Regression, {options.folds} folds",
        *("Data set", "Our RMSE", "DF21's RMSE", "Ours / DF21's", "Our fit, s", "DF21's fit, s"),
    )
    for data in options.sets:
        splits = regression_splits(options, data)
        found = [measure_all(options, model, splits, fit_only=True) for model in models]
        ours, theirs = (np.sqrt(mean_of(each, "squared_error")) for each in found)
        seconds = (figure(mean_of(each, "fit_seconds")) for each in found)
        print_row(data, f"{ours:.4g}", f"{theirs:.4g}", f"{ours / theirs:.3f}", *seconds)


if __name__ == "__main__":
    main()
