"""What each of the user's columns adds to a model's answer for a row."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from cascade_core import Table
from cascade_core.toolkit import Floats, Matrix
from df_models._models.base import Predictor
from df_models._use.background import background_of
from df_models._use.shapley import Walks


class Contributions:
    """Explains a classifier's probabilities, or a regressor's predictions."""

    def __init__(self, model: Predictor, background: Any = None) -> None:
        if not isinstance(model, Predictor):
            raise ValueError(
                f"explain takes a deep forest or a binned forest; got {type(model).__name__}."
            )
        check_is_fitted(model)
        self._model = model
        positions = [column.position for column in model.encoder_.columns_]
        self._positions, groups = np.unique(positions, return_inverse=True)
        self._walks = Walks(self._answer, background_of(model, background), groups)
        self.base = self._walks.base

    def of(self, values: Matrix) -> Floats:
        """Return an array of shape (encoded rows, the training table's columns, outputs)."""
        found = np.zeros((values.shape[0], self._model.n_features_in_, len(self.base)))
        found[:, self._positions] = self._walks.values(values)
        return found

    def _answer(self, values: Floats) -> Floats:
        model = self._model
        method = model.predict_proba if is_classifier(model) else model.predict
        return np.asarray(method(Table(values, model.encoder_.columns_))).reshape(len(values), -1)
