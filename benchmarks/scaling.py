"""Time and memory on large synthetic tables.

A set is named ROWSxCOLUMNSxCLASSES. The last two columns set each fit against the last smaller one
of the same shape: 1 means that time grew as n log n, and memory as n.
"""

import numpy as np

from benchmarks.datasets import synthetic
from benchmarks.measuring import mean_of, measure_all
from benchmarks.models import OURS
from benchmarks.options import add_selection, parser_for
from benchmarks.tables import figure, percent, print_row, start_table

USUAL = ["100000x50x5", "1000000x50x5", "10000x50x100", "2000x5000x5"]


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__, USUAL)
    add_selection(parser, "--models", OURS, ["dbc", "mdgp"])
    options = parser.parse_args()
    start_table(
        f"Scaling on {options.jobs} threads",
        *("Data", "Model", "Accuracy", "Layers grown", "Fit, s", "Peak memory, MB"),
        *("Time against n log n", "Memory against n"),
    )
    earlier_rates = {}
    for data in options.sets:
        n_rows, *shape = map(int, data.split("x"))
        split = synthetic(n_rows, *shape)
        for name in options.models:
            found = measure_all(options, OURS[name], [split])
            costs = np.array([mean_of(found, "fit_seconds"), mean_of(found, "peak_megabytes")])
            rates = costs / [n_rows * np.log(n_rows), n_rows]
            growth = rates / earlier_rates.get((name, *shape), np.nan)
            earlier_rates[name, *shape] = rates
            accuracy, n_layers = percent(mean_of(found, "accuracy")), len(found[0].rows_by_layer)
            print_row(split.name, name, accuracy, n_layers, *map(figure, [*costs, *growth]))


if __name__ == "__main__":
    main()
