"""The command-line options that the studies share."""

import argparse
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from benchmarks.datasets import N_FOLDS


def parser_for(description: str | None, sets: Sequence[str] = ()) -> argparse.ArgumentParser:
    """Return a parser with the common options; `sets` are the study's usual data sets."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add_data_folder(parser)
    add("--output", type=Path, default="benchmark-results", help="folder for the cache and plots")
    add("--sets", nargs="+", default=list(sets), metavar="NAME", help="default: %(default)s")
    add("--seeds", nargs="+", type=int, default=[0], help="the models' seeds; default: 0")
    add(
        "--folds",
        type=int,
        default=N_FOLDS,
        choices=range(1, N_FOLDS + 1),
        help="how many of the five folds to run; default: %(default)s",
    )
    add("--jobs", type=int, default=2, help="cores to use; default: 2")
    add("--df21", type=Path, metavar="PYTHON", help="an interpreter that can import deepforest")
    add(
        "--ours",
        type=Path,
        default=sys.executable,
        metavar="PYTHON",
        help="the interpreter for our timed fits; without pandas, like DF21's, it is the leaner",
    )
    add(
        "--fashion",
        type=Path,
        default="/usr/share/datasets/fashion-mnist",
        help="folder of Fashion-MNIST's four files; default: %(default)s",
    )
    parser.set_defaults(repeats=1)
    return parser


def add_data_folder(parser: argparse.ArgumentParser) -> None:
    """Add the option that says where the data sets are."""
    parser.add_argument(
        "--data",
        type=Path,
        default="benchmark-data",
        help="folder of NAME.csv.gz or NAME.csv files; default: %(default)s",
    )


def add_selection(
    parser: argparse.ArgumentParser, flag: str, names: Collection[str], default: Sequence[str] = ()
) -> None:
    """Add an option that picks some of `names`: all of them, unless there is a `default`."""
    parser.add_argument(
        flag, nargs="+", choices=names, default=list(default or names), help="default: %(default)s"
    )
