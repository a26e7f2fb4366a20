"""`dforest fit`: train a model on a file, save it and print its held-out results."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import joblib

from df_models import save
from df_models._cli.arguments import REGRESSORS, read_options, roles
from df_models._cli.models import deep_forests
from df_models._cli.outputs import check_output
from df_models._cli.summary import fit_summary
from df_models._data_files.datasets import read_training_set

log = logging.getLogger(__name__)

SECONDS_TO_CONNECT = 10


def run(args: Namespace) -> None:
    """Carry out the command."""
    check_output(args.output, args.file)
    model = deep_forests([args.model], args, verbose=not args.quiet)[args.model]
    regression = args.model in REGRESSORS
    data = read_training_set(args.file, read_options(args), roles(args), regression=regression)
    with _on_cluster(args.scheduler) if args.scheduler else nullcontext():
        model.fit(data.X, data.y, sample_weight=data.weights, groups=data.groups)
    save(model, args.output)
    print(fit_summary(model, args.target))
    log.info(f"Saved the model to {args.output}.")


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
