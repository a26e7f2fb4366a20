"""`dforest predict`: stream a file through a saved model."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import polars as pl
from sklearn.base import is_classifier
from tqdm import tqdm

from df_models.cli.arguments import PROBABILITY_NOTE, read_options
from df_models.cli.models import load_model
from df_models.cli.outputs import check_output
from df_models.data_files.datasets import read_batches
from df_models.data_files.writing import write_table

log = logging.getLogger(__name__)


def run(args: Namespace) -> None:
    """Carry out the command."""
    check_output(args.output, args.model, args.file)
    model = load_model(args)
    names = [*args.id, *_result_names(model, with_proba=args.proba)]
    if len(set(names)) < len(names):
        raise ValueError(f"--id would give two columns of the output one name: {names}.")
    if args.proba and model.decision != "argmax":
        log.info(PROBABILITY_NOTE)

    def predicted() -> Iterator[list[pl.Series]]:
        batches = read_batches(args.file, read_options(args), model.encoder_.columns_, args.id)
        with tqdm(desc="Predicting", unit=" rows", delay=2, leave=False, disable=args.quiet) as bar:
            for X, ids in batches:
                yield [*ids, *_results(model, X, with_proba=args.proba)]
                bar.update(len(X))

    n_rows = write_table(args.output, names, predicted())
    if args.output:
        log.info(f"Wrote {n_rows:,} predictions to {args.output}.")


def _result_names(model: Any, *, with_proba: bool) -> list[str]:
    if is_classifier(model):
        return ["prediction", *(f"proba_{label}" for label in model.classes_ if with_proba)]
    if with_proba:
        raise ValueError("--proba needs a classifier, and this model is a regressor.")
    n_outputs = model.training_targets_[0].size
    return ["prediction"] if n_outputs == 1 else [f"prediction_{i + 1}" for i in range(n_outputs)]


def _results(model: Any, X: pl.DataFrame, *, with_proba: bool) -> list[pl.Series]:
    if with_proba:
        proba = model.predict_proba(X)
        return [pl.Series(model.decide(proba).tolist()), *map(pl.Series, proba.T)]
    return [pl.Series(column.tolist()) for column in model.predict(X).reshape(len(X), -1).T]
