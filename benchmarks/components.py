"""The screeners and the resampler on many rows, beside one sort of those rows."""

import argparse

import numpy as np

from benchmarks.tables import figure, print_row, start_table
from benchmarks.worker import seconds_of
from confidence_screening import BinnedScreener, CumulativeScreener
from imbalance_resample import OVAHardnessResampler, instance_hardness, instance_types


def main() -> None:
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="default: %(default)s")
    n_rows = parser.parse_args().rows
    rng = np.random.default_rng(0)
    proba = rng.dirichlet([1.0, 0.3, 0.1, 0.05, 0.02], n_rows)
    y = (rng.random((n_rows, 1)) > proba[:, :-1].cumsum(axis=1)).sum(axis=1)
    confidence, correct = proba.max(axis=1), proba.argmax(axis=1) == y

    seconds = {
        "numpy.argsort": seconds_of(np.argsort, confidence),
        "numpy.sort": seconds_of(np.sort, confidence),
        "CumulativeScreener.fit": seconds_of(CumulativeScreener().fit, confidence, correct),
        "BinnedScreener.fit": seconds_of(BinnedScreener().fit, confidence, correct),
        "instance_hardness": seconds_of(instance_hardness, proba, y),
        "instance_types": seconds_of(instance_types, proba, y),
        "OVAHardnessResampler.class_rows": seconds_of(OVAHardnessResampler().class_rows, y, proba),
    }
    start_table(f"Components on {n_rows:,} rows of 5 classes", "Work", "Seconds", "In argsorts")
    for work, taken in seconds.items():
        print_row(f"`{work}`", figure(taken), figure(taken / seconds["numpy.argsort"]))


if __name__ == "__main__":
    main()
