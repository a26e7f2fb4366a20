"""gcForest as published, on the gcForest paper's own training and test rows."""

import numpy as np

from benchmarks.datasets import USUAL_TRAINING_ROWS, read_set
from benchmarks.options import parser_for
from benchmarks.scoring import score_on_folds
from benchmarks.tables import figure, percent, print_row, start_table
from df_models import GCForestClassifier
from df_models._evaluation.results import Comparison

#: The accuracy that the paper reports.
PAPER = {"letter": "97.40", "adult": "86.40"}


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__, list(PAPER))
    options = parser.parse_args()
    if unknown := set(options.sets) - set(PAPER):
        parser.error(f"the paper has no split of {sorted(unknown)}")
    model = GCForestClassifier.as_published(n_jobs=options.jobs)
    start_table("gcForest on its paper's splits", "Data set", "Accuracy", "The paper's", "Fit, s")
    for data in options.sets:
        n_training, published = USUAL_TRAINING_ROWS[data], PAPER[data]
        train, test = np.split(np.arange(len(read_set(options.data, data)[1])), [n_training])
        runs = [score_on_folds(options, model, data, [(train, test)], s) for s in options.seeds]
        accuracy, seconds = (
            Comparison(tuple(runs)).mean(m).item() for m in ("accuracy", "fit_seconds")
        )
        print_row(data, percent(accuracy, 2), published, figure(seconds))


if __name__ == "__main__":
    main()
