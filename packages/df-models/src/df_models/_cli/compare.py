"""`dforest compare`: cross-validate several models on one or many files."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from df_models._cli.arguments import (
    CLASSIFIERS,
    COMPARED_BY_DEFAULT,
    PEERS,
    REGRESSORS,
    REGRESSORS_BY_DEFAULT,
    read_options,
    roles,
)
from df_models._cli.inputs import read_validation
from df_models._cli.models import deep_forests, peer
from df_models._cli.outputs import check_output
from df_models._data_files.answers import QuantityError
from df_models._data_files.datasets import Dataset, read_training_set
from df_models._data_files.writing import write_table
from df_models._evaluation.results import Comparison
from df_models._evaluation.runner import compare
from df_models._support.atomic import replacing

log = logging.getLogger(__name__)


def run(args: Namespace) -> None:
    """Carry out the command."""
    files = _named(args.files)
    if args.plot and min(len(files), len(args.model or COMPARED_BY_DEFAULT)) < 2:
        raise ValueError("--plot ranks models across files: give at least two of each.")
    if args.validation and len(files) > 1:
        raise ValueError("--validation goes with one training file.")
    if len(args.target) > 1:
        raise ValueError("compare takes one --target.")
    for output in (args.output, args.plot):
        check_output(output, *args.files, args.validation)

    data, regression = _read(files, args)
    names = args.model or (REGRESSORS_BY_DEFAULT if regression else COMPARED_BY_DEFAULT)
    ours = deep_forests([name for name in names if name not in PEERS], args)
    peers = {name: peer(name, args, regression=regression) for name in names if name in PEERS}
    later = None
    if args.validation:
        later = read_validation(args, *data.values(), regression=regression)
    times = {name: each.times.values for name, each in data.items() if each.times is not None}
    comparison = compare(
        {name: (ours | peers)[name] for name in names},
        {name: (each.X, each.y, each.groups) for name, each in data.items()},
        cv=args.folds,
        n_repeats=args.repeats,
        time=times or None,
        X_val=later.X if later else None,
        y_val=later.y if later else None,
        scoring=args.scoring,
        random_state=args.seed,
        verbose=int(not args.quiet),
    )
    print(comparison.table())
    if args.output:
        records = comparison.records()
        keys = list(dict.fromkeys(key for record in records for key in record))
        write_table(args.output, keys, [[pa.array([r.get(key) for r in records]) for key in keys]])
    if args.plot:
        _save_ranks(comparison, args.plot)


def _read(files: dict[str, Path], args: Namespace) -> tuple[dict[str, Dataset], bool]:
    """Read the files, and tell if the task is regression, as a model or else the target says."""

    def read(*, regression: bool) -> tuple[dict[str, Dataset], bool]:
        how = read_options(args), roles(args)
        data = {n: read_training_set(p, *how, regression=regression) for n, p in files.items()}
        return data, regression

    named = set(args.model or ())
    if named & CLASSIFIERS.keys() and named & REGRESSORS.keys():
        raise ValueError("--model names a classifier and a regressor. Compare one kind at a time.")
    try:
        return read(regression=bool(named & REGRESSORS.keys()))
    except QuantityError:
        if named & CLASSIFIERS.keys():
            raise
    target = args.target[0]
    log.warning(
        f"Column {target!r} looks like a quantity, so regressors are compared. "
        f"If its numbers are classes, pass --text {target!r}."
    )
    return read(regression=True)


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """Call each file by its name alone, unless two share one."""
    by_name = {path.name: path for path in paths}
    return by_name if len(by_name) == len(paths) else {str(path): path for path in paths}


def _save_ranks(comparison: Comparison, path: Path) -> None:
    from df_models.plots import plot_critical_difference  # matplotlib is slow to import

    figure = plot_critical_difference(comparison.ranking()).get_figure(root=True)
    assert figure is not None
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:] or "png")
