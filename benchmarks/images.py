"""DBC-Forest with multi-grained scanning on Fashion-MNIST.

The set "fashion-N" trains on the first N images, and tests on the 10,000 test images.
"""

from benchmarks.datasets import numeric_splits
from benchmarks.measuring import DF21, mean_of, measure_all
from benchmarks.options import parser_for
from benchmarks.tables import figure, percent, print_row, start_table
from cascade_core import MultiGrainedScanner
from df_models import DBCForestClassifier


def main() -> None:
    """Run the study."""
    options = parser_for(__doc__, ["fashion-10000"]).parse_args()
    models = {"dbc with scanning": DBCForestClassifier(scanner=MultiGrainedScanner(shape=(28, 28)))}
    if options.df21:
        models["df21"] = DF21()
    start_table(
        "Images", "Data set", "Model", "Accuracy", "Fit, s", "Predict, s", "Peak memory, MB"
    )
    for data in options.sets:
        for name, model in models.items():
            found = measure_all(options, model, numeric_splits(options, data))
            costs = (
                mean_of(found, q) for q in ("fit_seconds", "predict_seconds", "peak_megabytes")
            )
            print_row(data, name, percent(mean_of(found, "accuracy"), 2), *map(figure, costs))


if __name__ == "__main__":
    main()
