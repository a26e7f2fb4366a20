"""The cells that did most for a row's prediction, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from cascade_core.toolkit import Floats, Matrix
from df_models._models.base import Predictor
from df_models._support.wording import shortened
from df_models._use.contributions import Contributions

_LONGEST_CELL = 100


class Reasons:
    """Gives each row up to `count` reasons, such as ``dose = 7.2``, the strongest first."""

    def __init__(self, model: Predictor, count: int) -> None:
        self._model, self._count = model, count
        self._contributions = Contributions(model)
        self._names = {column.position: column.name for column in model.encoder_.columns_}

    def of(
        self, values: Matrix, predicted: NDArray[Any], cells: Mapping[str, NDArray[Any]]
    ) -> list[list[str | None]]:
        """Return each row's reasons from its `cells` as typed, and None where they run out."""
        strengths = self._strengths(values, predicted)
        strongest = np.argsort(-strengths, axis=1, kind="stable")[:, : self._count]
        reasons = []
        for row, positions in enumerate(strongest.tolist()):
            names = [self._names[at] for at in positions if strengths[row, at] > 0]
            own = [_reason(name, cells[name][row]) for name in names]
            reasons.append([*own, *[None] * (self._count - len(own))])
        return reasons

    def _strengths(self, values: Matrix, predicted: NDArray[Any]) -> Floats:
        """Return how far each column raises the predicted class, or moves the predicted numbers."""
        contributions, model = self._contributions.of(values), self._model
        if is_classifier(model):
            classes = model.classes_.searchsorted(predicted)
            return np.asarray(contributions[np.arange(len(classes)), :, classes])
        return np.asarray(np.abs(contributions / model.scale_.spreads).sum(axis=2))


def _reason(name: str, cell: str | None) -> str:
    return f"{name} = {shortened(cell, _LONGEST_CELL) if cell else '(empty)'}"
