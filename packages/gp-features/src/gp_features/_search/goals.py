"""Reading `y` and `rows`: what the populations are to predict, and from which rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cascade_core.toolkit import Floats, Indices, Targets, read_targets


class Goals(NamedTuple):
    """The targets, and a label for each class; for each numeric output it is None."""

    targets: Targets
    labels: tuple[Any, ...]


def read_goals(y: Any, weights: Floats, target_type: str, classes: ArrayLike | None) -> Goals:
    """Read `y` as classes or as numbers. `classes` may list some that `y` lacks."""
    targets, present = read_targets(y, weights, target_type if classes is None else "classes")
    if present is None:
        return Goals(targets, (None,) * targets.n_outputs)
    labels = tuple((present if classes is None else np.asarray(classes)).tolist())
    if classes is None and len(labels) == 1:
        raise ValueError(f"y has only one class, {labels[0]!r}: there is nothing to tell apart.")
    position_of = {label: position for position, label in enumerate(labels)}
    if len(position_of) < len(labels) or not position_of.keys() >= set(present.tolist()):
        raise ValueError("classes must list every label of y, once.")
    positions = np.array([position_of[label] for label in present.tolist()])
    return Goals(Targets.of_classes(positions[targets.labels], len(labels), weights), labels)


def read_rows(rows: Sequence[ArrayLike] | None, n_populations: int, n_rows: int) -> list[Indices]:
    """Give each population's row numbers."""
    if rows is None:
        return [np.arange(n_rows)] * n_populations
    if len(rows) != n_populations:
        raise ValueError(f"rows needs an entry for each of {n_populations} populations.")
    entries = [np.asarray(entry) for entry in rows]
    for entry in entries:
        if entry.ndim != 1 or (entry.size and entry.dtype.kind not in "iu"):
            raise ValueError("Each entry of rows must be a 1-D array of row numbers.")
        if ((entry < 0) | (entry >= n_rows)).any():
            raise ValueError(f"rows must hold row numbers from 0 to {n_rows - 1}.")
    return [entry.astype(np.int64, copy=False) for entry in entries]
