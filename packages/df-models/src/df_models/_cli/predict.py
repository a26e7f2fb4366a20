"""`dforest predict`: stream a file through a saved model."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import is_classifier
from tqdm import tqdm

from cascade_core import BaseCascadeClassifier, Table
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

    n_rows = write_table(args.output, names, _predicted(model, args))
    if args.output:
        log.info(f"Wrote {n_rows:,} predictions to {args.output}.")


def _predicted(model: Predictor, args: Namespace) -> Iterator[list[pa.Array]]:
    """Yield the output's columns batch by batch, and at the end report on the whole file's gaps."""
    encoder, all_gaps = model.encoder_, None
    batches = read_batches(args.file, read_options(args), encoder.columns_, args.id, args.on_error)
    with tqdm(desc="Predicting", unit=" rows", delay=2, leave=False, disable=args.quiet) as bar:
        for X, ids, is_skipped in batches:
            table, gaps = encoder.transform_batch(X)
            all_gaps = gaps if all_gaps is None else all_gaps + gaps
            results = _results(model, table, with_proba=args.proba)
            rows = pa.array(np.arange(len(X)), mask=is_skipped)  # A null takes a null.
            yield [
                *(pa.array(column, pa.string()) for column in ids),
                *(pa.array(column.tolist()).take(rows) for column in results),
            ]
            bar.update(len(X))
    if all_gaps is not None and (drift := encoder.describe_drift(all_gaps)):
        log.warning(f"{args.file}: {drift}")


def _result_names(model: Predictor, *, with_proba: bool) -> list[str]:
    if is_classifier(model):
        return ["prediction", *(f"proba_{label}" for label in model.classes_ if with_proba)]
    if with_proba:
        raise ValueError("--proba needs a classifier, and this model is a regressor.")
    n_outputs = len(model.scale_.centres)
    return ["prediction"] if n_outputs == 1 else [f"prediction_{i + 1}" for i in range(n_outputs)]


def _results(model: Predictor, table: Table, *, with_proba: bool) -> list[NDArray[Any]]:
    if with_proba:
        proba = model.predict_proba(table)
        has_rule = isinstance(model, BaseCascadeClassifier)
        labels = model.decide(proba) if has_rule else model.classes_[proba.argmax(axis=1)]
        return [labels, *proba.T]
    return list(model.predict(table).reshape(len(table.values), -1).T)
