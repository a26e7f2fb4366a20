"""Fitness: what a program's column adds to one tree, beside its rivals and the context."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, Targets, bin_columns, tree_importances
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import Programs, as_keys


class Scores(NamedTuple):
    """The verdict on one generation."""

    fitness: Floats
    # The shortest program of each group of clones, fittest first.
    ranking: Indices


class Judge:
    """Scores one population's generations.

    Programs whose columns bin alike, such as x and x + 0.3, are clones: no tree can tell them
    apart. They enter the tree once, and each gets that column's score.
    """

    def __init__(self, evaluate: Evaluator, context: NDArray[np.uint8], targets: Targets) -> None:
        self._evaluate = evaluate
        self._context = context
        self._targets = targets
        self._codes_of: dict[bytes, bytes] = {}

    def score(self, programs: Programs, seed: int) -> Scores:
        """Grow the generation's one tree; `seed` breaks ties between programs."""
        columns = self._binned_columns(programs)
        shortest: dict[bytes, int] = {}
        for index in np.argsort(np.count_nonzero(programs, axis=1), kind="stable").tolist():
            shortest.setdefault(columns[index], index)
        n_context, n_rows = self._context.shape
        codes = np.frombuffer(bytearray().join([self._context.data, *shortest]), np.uint8)
        importances = tree_importances(codes.reshape(-1, n_rows), self._targets, n_context, seed)
        score_of = dict(zip(shortest, importances[n_context:].tolist(), strict=True))
        ranked = sorted(shortest, key=score_of.__getitem__, reverse=True)
        return Scores(
            np.array([score_of[column] for column in columns]),
            np.array([shortest[column] for column in ranked]),
        )

    def _binned_columns(self, programs: Programs) -> list[bytes]:
        """Give each program's codes, computing only those that the last generation did not have."""
        keys = as_keys(programs)
        fresh = {key: index for index, key in enumerate(keys) if key not in self._codes_of}
        if fresh:
            _, codes = bin_columns(self._evaluate(programs[list(fresh.values())]).T)
            self._codes_of.update(zip(fresh, map(np.ndarray.tobytes, codes), strict=True))
        self._codes_of = {key: self._codes_of[key] for key in keys}
        return [self._codes_of[key] for key in keys]
