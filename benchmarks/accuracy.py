"""Our models beside the peers on imbalanced data, with the sets that we lose.

A peer named "+rule" has our decision rule, which shows what comes from the rule and what from the
model.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import IMBALANCED, N_FOLDS
from benchmarks.measuring import DF21
from benchmarks.models import OURS, PEERS
from benchmarks.options import add_selection, parser_for
from benchmarks.scoring import print_summary, score_models
from benchmarks.tables import percent, print_row, start_table
from df_models._evaluation.results import Comparison, Run

MODELS = OURS | PEERS | {"df21": DF21()}
USUAL = [
    "mdgp",
    "mdgp-published",
    "rf",
    "rf-balanced",
    "rf+rule",
    "lightgbm-balanced",
    "lightgbm+rule",
]


def recorded_runs(path: Path, ran: Comparison) -> Comparison:
    """Read the scores of the peers that have not just run, on the data sets that have."""
    table = pd.read_csv(path)
    table = table[table["data"].isin(ran.data_sets) & ~table["model"].isin(ran.models)]
    return Comparison(
        tuple(
            Run(row.pop("data"), f"{row.pop('model')} (recorded)", 0, row, recalls={})
            for row in table.to_dict("records")
        )
    )


def print_best_peers(comparison: Comparison) -> None:
    """Set the first model against each data set's best peer, picked after the fact."""
    f1 = pd.DataFrame(comparison.mean(), comparison.data_sets, comparison.models)
    first, peers = f1.iloc[:, 0], f1.drop(columns=list(OURS), errors="ignore")
    if peers.empty:
        return
    best = peers.max(axis=1)
    start_table(
        f"{first.name} against the best peer of each set: macro-F1",
        *("Data set", str(first.name), "Best peer", "Its score", "Difference"),
    )
    for data, gain in (first - best).sort_values().items():
        winner = peers.loc[data].idxmax()
        print_row(data, percent(first[data]), winner, percent(best[data]), f"{100 * gain:+.1f}")
    print_row("mean", percent(first.mean()), "", percent(best.mean()), "")
    print(f"\nLost: {', '.join(f1.index[first < best]) or 'none'}.")


def print_recorded(recorded: Comparison) -> None:
    """Print the recorded scores."""
    start_table("Recorded earlier on the same folds: macro-F1", "Data set", *recorded.models)
    f1 = recorded.mean()
    for data, scores in zip(recorded.data_sets, f1, strict=True):
        print_row(data, *map(percent, scores))
    print_row("mean of its sets", *map(percent, np.nanmean(f1, axis=0)))


def without_gaps(comparison: Comparison) -> Comparison:
    """Keep the models that have a score on every data set, whose means can be compared."""
    complete = np.array(comparison.models)[np.isfinite(comparison.mean()).all(axis=0)]
    return Comparison(tuple(run for run in comparison.runs if run.model in complete))


def main() -> None:
    """Run the study."""
    parser = parser_for(__doc__, IMBALANCED)
    add_selection(parser, "--models", MODELS, USUAL)
    parser.add_argument(
        "--recorded",
        type=Path,
        metavar="CSV",
        help="peers' scores on all five folds, in columns data, model, f1_macro and other metrics",
    )
    parser.add_argument(
        "--repeats",
        type=int,
        default=1,
        help="how often to draw the five folds; the MDGP-Forest paper has 10; default: 1",
    )
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if options.recorded and (options.folds < N_FOLDS or options.repeats > 1):
        parser.error("--recorded scores are comparable only with one repeat of all five folds")

    comparison = score_models(options, "Peers", {name: MODELS[name] for name in options.models})
    if options.recorded and (recorded := recorded_runs(options.recorded, comparison)).runs:
        print_recorded(recorded)
        comparison = Comparison(comparison.runs + recorded.runs)
    print_summary(options, "Peers", without_gaps(comparison))
    print_best_peers(comparison)


if __name__ == "__main__":
    main()
