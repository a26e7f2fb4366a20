"""`dforest compare`: cross-validate several classifiers on one or many files."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from df_models._cli.arguments import COMPARED_BY_DEFAULT, PEERS, read_options, roles
from df_models._cli.models import deep_forests, peer
from df_models._cli.outputs import check_output
from df_models._data_files.datasets import read_training_set
from df_models._data_files.writing import write_table
from df_models._evaluation.results import Comparison
from df_models._evaluation.runner import compare
from df_models._support.atomic import replacing


def run(args: Namespace) -> None:
    """Carry out the command."""
    names = args.model or COMPARED_BY_DEFAULT
    ours = deep_forests([name for name in names if name not in PEERS], args)
    models = {name: ours[name] if name in ours else peer(name, args) for name in names}
    files = _named(args.files)
    if args.plot and min(len(files), len(models)) < 2:
        raise ValueError("--plot ranks models across files: give at least two of each.")
    for output in (args.output, args.plot):
        check_output(output, *args.files)

    data_sets = {}
    for name, path in files.items():
        data = read_training_set(path, read_options(args), roles(args, target=[args.target]))
        data_sets[name] = (data.X, data.y, data.groups)
    comparison = compare(
        models,
        data_sets,
        cv=args.folds,
        n_repeats=args.repeats,
        random_state=args.seed,
        verbose=int(not args.quiet),
    )
    print(comparison.table())
    if args.output:
        records = pa.RecordBatch.from_pylist(comparison.records())
        write_table(args.output, records.schema.names, [records.columns])
    if args.plot:
        _save_ranks(comparison, args.plot)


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
