"""The data sets, and how they are split.

Every study uses the same five folds of a set: the rows are shuffled with seed 0, lined up by
class, and dealt to the folds in turn. A study's seeds change the models, never the folds. Only a
further repeat shuffles the rows anew.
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
#: How many of a file's first rows are for training, where its donors gave a split.
USUAL_TRAINING_ROWS = {"letter": 16_000, "adult": 32_561}


class Split(NamedTuple):
    """Training and test rows as plain numbers, the one form that every peer can read."""

    name: str
    X_train: NDArray[Any]
    y_train: NDArray[Any]
    X_test: NDArray[Any]
    y_test: NDArray[Any]


def file_of(folder: Path, name: str) -> Path | None:
    """Return a data set's file, if `folder` has it."""
    return min(folder.glob(f"{name}.csv*"), default=None)


def read_table(path: Path) -> pd.DataFrame:
    """Read a file in which only empty cells are gaps."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)


def read_set(folder: Path, name: str, target: str = LABEL) -> tuple[pd.DataFrame, NDArray[Any]]:
    """Return a data set's table, with its text and gaps as they are, and its targets."""
    path = file_of(folder, name)
    if path is None:
        raise SystemExit(
            f"There is no {name}.csv or {name}.csv.gz in {folder}: "
            "run `python -m benchmarks.fetch`, or see --data."
        )
    table = read_table(path)
    return table.drop(columns=target), table[target].to_numpy()


def as_numbers(table: pd.DataFrame) -> NDArray[np.float64]:
    """Replace text by its rank in sorted order, and gaps by the column's median."""
    text = table.select_dtypes(exclude="number")
    coded = table.assign(**{name: text[name].rank(method="dense") - 1 for name in text})
    return np.ascontiguousarray(coded.fillna(coded.median()), dtype=np.float64)


def splits_of(
    name: str, X: NDArray[Any], y: NDArray[Any], strata: Any, repeat: int = 0
) -> Iterator[Split]:
    """Yield the five folds of a matrix."""
    for fold, (train, test) in enumerate(stratified_folds(strata, N_FOLDS, repeat)):
        yield Split(f"{name} fold {repeat * N_FOLDS + fold}", X[train], y[train], X[test], y[test])


def numeric_splits(options: Namespace, name: str, repeat: int = 0) -> list[Split]:
    """Return a set's first folds; for ``fashion-N``, the first N images and the test images."""
    if name.startswith("fashion-"):
        return [_fashion(options.fashion, int(name.removeprefix("fashion-")))]
    X, y = _numeric_set(options.data, name)
    return list(splits_of(name, X, y, strata=y, repeat=repeat))[: options.folds]


def usual_split(folder: Path, name: str) -> Split:
    """Return the split that a set's donors gave, or else its first fold."""
    X, y = _numeric_set(folder, name)
    if name not in USUAL_TRAINING_ROWS:
        return next(splits_of(name, X, y, strata=y))
    end = USUAL_TRAINING_ROWS[name]
    return Split(name, X[:end], y[:end], X[end:], y[end:])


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


def noisy_clusters(n_rows: int) -> Split:
    """Return five classes of three clusters each, with some wrong labels. Every fifth row tests."""
    X, y = make_classification(
        n_rows * 5 // 4,
        50,
        n_informative=20,
        n_redundant=5,
        n_classes=5,
        n_clusters_per_class=3,
        weights=[0.5, 0.25, 0.15, 0.07, 0.03],
        flip_y=0.02,
        random_state=1,
    )
    test = np.arange(len(y)) % 5 == 0
    return Split(f"{n_rows:,} noisy rows", X[~test], y[~test], X[test], y[test])


def _numeric_set(folder: Path, name: str) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    table, labels = read_set(folder, name)
    return as_numbers(table), np.unique(labels, return_inverse=True)[1]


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
