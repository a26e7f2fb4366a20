"""The data sets, and how they are split.

Every study uses the same five folds of a set: the rows are shuffled with seed 0, lined up by
class, and dealt to the folds in turn. A study's seeds change the models, never the folds.
"""

import gzip
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import make_classification

from df_models._evaluation.folds import stratified_folds

N_FOLDS = 5
LABEL = "class"
IMBALANCED = (
    *("glass", "ecoli", "yeast", "balance", "cleveland", "contraceptive", "dermatology"),
    *("flare", "car", "wine-red", "page-blocks", "satimage", "thyroid"),
)
LARGE = ("letter", "adult", "bank", "shuttle", "optdigits")


class Split(NamedTuple):
    """Training and test rows as plain numbers, the one form that every peer can read."""

    name: str
    X_train: NDArray[Any]
    y_train: NDArray[Any]
    X_test: NDArray[Any]
    y_test: NDArray[Any]


def read_set(folder: Path, name: str, target: str = LABEL) -> tuple[pd.DataFrame, NDArray[Any]]:
    """Return a data set's table, with its text and gaps as they are, and its targets."""
    paths = sorted(folder.glob(f"{name}.csv*"))
    if not paths:
        raise SystemExit(f"There is no {name}.csv or {name}.csv.gz in {folder}: see --data.")
    table = pd.read_csv(paths[0], keep_default_na=False, na_values=[""])
    return table.drop(columns=target), table[target].to_numpy()


def as_numbers(table: pd.DataFrame) -> NDArray[np.float64]:
    """Replace text by its rank in sorted order, and gaps by the column's median."""
    text = table.select_dtypes(exclude="number")
    coded = table.assign(**{name: text[name].rank(method="dense") - 1 for name in text})
    return np.ascontiguousarray(coded.fillna(coded.median()), dtype=np.float64)


def splits_of(name: str, X: NDArray[Any], y: NDArray[Any], strata: Any) -> Iterator[Split]:
    """Yield the five folds of a matrix."""
    for fold, (train, test) in enumerate(stratified_folds(strata, N_FOLDS)):
        yield Split(f"{name} fold {fold}", X[train], y[train], X[test], y[test])


def numeric_splits(options: Namespace, name: str) -> list[Split]:
    """Return a set's first folds; for ``fashion-N``, the first N images and the test images."""
    if name.startswith("fashion-"):
        return [_fashion(options.fashion, int(name.removeprefix("fashion-")))]
    table, labels = read_set(options.data, name)
    y = np.unique(labels, return_inverse=True)[1]
    return list(splits_of(name, as_numbers(table), y, strata=y))[: options.folds]


def synthetic(n_rows: int, n_columns: int = 50, n_classes: int = 5) -> Split:
    """Return overlapping Gaussian clusters in classes of falling size, with 2,000 test rows."""
    sizes = 1 / np.arange(1, n_classes + 1)
    X, y = make_classification(
        n_rows + 2000,
        n_columns,
        n_informative=min(20, n_columns // 2),
        n_classes=n_classes,
        weights=list(sizes / sizes.sum()),
        class_sep=1.5,
        random_state=0,
    )
    name = f"{n_rows:,} rows, {n_columns:,} columns, {n_classes} classes"
    return Split(name, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def _fashion(folder: Path, n_images: int) -> Split:
    def read(part: str, header_bytes: int) -> NDArray[np.uint8]:
        content = gzip.decompress((folder / f"{part}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    return Split(
        f"fashion-{n_images}",
        read("train-images-idx3", 16).reshape(-1, 28 * 28)[:n_images],
        read("train-labels-idx1", 8)[:n_images],
        read("t10k-images-idx3", 16).reshape(-1, 28 * 28),
        read("t10k-labels-idx1", 8),
    )
