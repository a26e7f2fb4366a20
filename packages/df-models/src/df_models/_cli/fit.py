"""`dforest fit`: train a model on a file, save it and print its held-out results."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import joblib
import numpy as np

from cascade_core.toolkit import spell
from df_models import save
from df_models._cli.arguments import REGRESSORS, read_options, roles
from df_models._cli.inputs import read_validation
from df_models._cli.models import deep_forests
from df_models._cli.outputs import check_output
from df_models._cli.summary import fit_summary
from df_models._data_files.datasets import Dataset, read_training_set
from df_models._evaluation.folds import folds_in_time

log = logging.getLogger(__name__)

SECONDS_TO_CONNECT = 10


def run(args: Namespace) -> None:
    """Carry out the command."""
    check_output(args.output, args.file, args.validation)
    model = deep_forests([args.model], args, verbose=not args.quiet)[args.model]
    regression = args.model in REGRESSORS
    data = read_training_set(args.file, read_options(args), roles(args), regression=regression)
    later, described = None, None
    if args.validation:
        later = read_validation(args, data, regression=regression)
        described = f"the {len(later.y):,} rows of {args.validation}"
    elif args.time:
        data, later, described = _past_and_future(data, args.time)
    validation = {} if later is None else {"X_val": later.X, "y_val": later.y}
    with _on_cluster(args.scheduler) if args.scheduler else nullcontext():
        model.fit(data.X, data.y, sample_weight=data.weights, groups=data.groups, **validation)
    model.target_names_ = tuple(args.target)
    save(model, args.output)
    print(fit_summary(model, described))
    log.info(f"Saved the model to {args.output}.")
    if args.time:
        log.info("To learn from the latest rows as well, fit it again without --time.")


def _past_and_future(data: Dataset, column: str) -> tuple[Dataset, Dataset, str]:
    """Set the latest fifth of the rows aside, and say which those are."""
    assert data.times is not None
    past, future = folds_in_time(data.times.values, n_folds=4)[-1]
    start = data.times.values[future].min()
    if data.times.kind == "date":
        start = np.datetime_as_string(np.datetime64(int(start), "s"), "auto")
    described = f"the latest {len(future):,} rows, with {column!r} from {spell(start)} on"
    return data.take(past), data.take(future), described


@contextmanager
def _on_cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError as error:
        raise ValueError("--scheduler needs Dask: pip install distributed") from error
    with Client(address, timeout=SECONDS_TO_CONNECT) as client:
        if not client.nthreads():
            log.warning(f"The cluster at {address} has no workers yet; waiting for one.")
            client.wait_for_workers(1)
        try:
            with joblib.parallel_config(backend="dask"):
                yield
        except (KilledWorker, RuntimeError) as error:
            raise ConnectionError(f"The fit on {address} failed: {error}") from error
