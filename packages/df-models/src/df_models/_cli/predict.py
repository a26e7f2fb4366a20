"""`dforest predict`: stream a file through a saved model."""

import logging
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.base import is_classifier
from tqdm import tqdm

from cascade_core import BaseCascadeClassifier
from df_models._cli.arguments import PROBABILITY_NOTE, read_options
from df_models._cli.models import load_model
from df_models._cli.outputs import check_output
from df_models._data_files.datasets import read_batches
from df_models._data_files.writing import write_table
from df_models._models.base import Predictor

log = logging.getLogger(__name__)


def run(args: Namespace) -> None:
    """Carry out the command."""
    check_output(args.output, args.model, args.file)
    model = load_model(args)
    names = [*args.id, *_result_names(model, with_proba=args.proba)]
    if len(set(names)) < len(names):
        raise ValueError(f"--id would give two columns of the output one name: {names}.")
    if args.proba and not np.array_equal(model.get_params().get("decision", "argmax"), "argmax"):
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


def _result_names(model: Predictor, *, with_proba: bool) -> list[str]:
    if is_classifier(model):
        return ["prediction", *(f"proba_{label}" for label in model.classes_ if with_proba)]
    if with_proba:
        raise ValueError("--proba needs a classifier, and this model is a regressor.")
    n_outputs = len(model.scale_.centres)
    return ["prediction"] if n_outputs == 1 else [f"prediction_{i + 1}" for i in range(n_outputs)]


def _results(model: Predictor, X: pl.DataFrame, *, with_proba: bool) -> list[pl.Series]:
    if with_proba:
        proba = model.predict_proba(X)
        has_rule = isinstance(model, BaseCascadeClassifier)
        labels = model.decide(proba) if has_rule else model.classes_[proba.argmax(axis=1)]
        return [pl.Series(labels.tolist()), *map(pl.Series, proba.T)]
    return [pl.Series(column.tolist()) for column in model.predict(X).reshape(len(X), -1).T]
