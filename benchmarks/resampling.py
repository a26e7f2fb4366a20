"""What `fit_resample` does for another model: LightGBM on the rows that it keeps, and on all."""

from argparse import Namespace

import numpy as np
from sklearn.base import clone
from sklearn.metrics import f1_score

from benchmarks.datasets import IMBALANCED, numeric_splits
from benchmarks.models import PEERS
from benchmarks.options import parser_for
from benchmarks.tables import percent, print_row, start_table
from imbalance_resample import OVAHardnessResampler


def run_set(options: Namespace, data: str, seed: int) -> list[float]:
    """Return the share of the rows kept, and the pooled macro-F1 of each way to train."""
    resampler = OVAHardnessResampler(random_state=seed, n_jobs=options.jobs)
    splits, kept, predictions = numeric_splits(options, data), [], []
    for _, X, y, X_test, _ in splits:
        X_kept, y_kept = resampler.fit_resample(X, y)
        kept.append(len(y_kept) / len(y))
        ways = [("lightgbm", X, y), ("lightgbm", X_kept, y_kept), ("lightgbm-balanced", X, y)]
        predictions.append([clone(PEERS[name]).fit(*rows).predict(X_test) for name, *rows in ways])
    truth = np.concatenate([split.y_test for split in splits])
    scores = (f1_score(truth, pooled, average="macro") for pooled in np.hstack(predictions))
    return [float(np.mean(kept)), *scores]


def main() -> None:
    """Run the study."""
    options = parser_for(__doc__, IMBALANCED).parse_args()
    start_table(
        "LightGBM's macro-F1",
        *("Data set", "Rows kept, %", "On all rows", "On the rows kept", "With class weights"),
    )
    rows = []
    for data in options.sets:
        rows.append(np.mean([run_set(options, data, seed) for seed in options.seeds], axis=0))
        print_row(data, *map(percent, rows[-1]))
    print_row("mean", *map(percent, np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
