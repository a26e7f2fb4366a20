"""The labelled rows on which a command checks a model."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from cascade_core import TableEncoder
from cascade_core.toolkit import CellTable
from df_models._cli.arguments import read_options
from df_models._data_files.datasets import Dataset, read_test_set
from df_models._models.base import Predictor


def read_labelled(path: Path, model: Predictor, args: Namespace) -> tuple[CellTable, NDArray[Any]]:
    """Read a file as a fitted model's training file was, by default with the same target."""
    if not (target := args.target or getattr(model, "target_names_", ())):
        raise ValueError(f"The model does not know its target's name. Give --target for {path}.")
    classes = model.classes_.tolist() if is_classifier(model) else None
    test = read_test_set(path, read_options(args), model.encoder_.columns_, target, classes)
    return test.X, test.y


def read_validation(args: Namespace, training: Dataset, *, regression: bool) -> Dataset:
    """Read the --validation file as the training file was read."""
    columns = TableEncoder().fit(training.X).columns_
    classes = None if regression else np.unique(training.y).tolist()
    return read_test_set(args.validation, read_options(args), columns, args.target, classes)
