"""DBC-Forest, gcForestcs and gcForest, all at the DBC-Forest paper's settings."""

from typing import Any

import numpy as np
from scipy.stats import gmean

from benchmarks.datasets import numeric_splits
from benchmarks.measuring import Measurement, mean_of, measure_all
from benchmarks.models import OURS
from benchmarks.options import parser_for
from benchmarks.tables import figure, percent, print_row, start_table


def at_equal_settings() -> dict[str, Any]:
    """Return the three models, equal in every parameter that they share."""
    settings = OURS["dbc-published"].get_params(deep=False)
    models = {}
    for name in ("gcforest", "gcforestcs", "dbc"):
        shared = settings.keys() & OURS[name].get_params(deep=False).keys()
        models[name] = type(OURS[name])(**{key: settings[key] for key in shared})
    return models


def remaining_rows(measurement: Measurement) -> str:
    """Return the percentage of the training rows that reach each layer."""
    rows = measurement.rows_by_layer
    return ", ".join(percent(count / rows[0], 0) for count in rows)


def main() -> None:
    """Run the study."""
    sets = ["letter", "adult", "bank", "satimage", "optdigits"]
    options = parser_for(__doc__, sets).parse_args()
    models = at_equal_settings()
    start_table(
        f"Screening at equal settings, {options.folds} folds",
        *("Data set", "Model", "Accuracy", "Fit, s", "Rows by layer on the first fold, %"),
    )
    accuracy, seconds = np.zeros((2, len(options.sets), len(models)))
    for row, data in enumerate(options.sets):
        splits = numeric_splits(options, data)
        for column, (name, model) in enumerate(models.items()):
            found = measure_all(options, model, splits, fit_only=True)
            accuracy[row, column] = right = mean_of(found, "accuracy")
            seconds[row, column] = fit = mean_of(found, "fit_seconds")
            print_row(data, name, percent(right, 2), figure(fit), remaining_rows(found[0]))

    start_table("Screening: means", "Model", "Accuracy", "Time, % of gcForest's (geometric mean)")
    shares = gmean(seconds / seconds[:, :1])
    for name, right, share in zip(models, accuracy.mean(axis=0), shares, strict=True):
        print_row(name, percent(right, 2), percent(share, 0))


if __name__ == "__main__":
    main()
