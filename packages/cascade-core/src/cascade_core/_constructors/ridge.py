"""Ridge scores as columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from cascade_core._learners.layer_data import LayerData
from cascade_core._learners.ridge import RidgeSettings, fit_ridge
from cascade_core._learners.ridge_scores import MAX_LANDMARKS
from cascade_core._runtime.checks import check_number


@dataclass(kw_only=True, eq=False, repr=False)
class RidgeConstructor(BaseEstimator):
    """A cascade constructor that adds, from layer 2 on, two out-of-fold ridge scores per class.

    One is linear in the standardised columns, and one uses a Gaussian kernel around landmarks. In
    regression there are two scores for each output. A model's `ridge_scores` fits the same two as
    learners of layer 1, so use this to give them other input, or another size.

    Parameters
    ----------
    n_landmarks : int
        The most points that the kernel is centred on. Each is a blend of five neighbouring rows.
    """

    n_landmarks: int = RidgeSettings.n_landmarks

    @property
    def keeps_input(self) -> bool:
        """The scores go beside the columns."""
        return True

    def variant(self, layer: int) -> str | None:
        """One set of scores serves every layer but the first."""
        return "scores" if layer > 1 else None

    def construct(self, data: LayerData) -> tuple[Any, NDArray[np.float32]]:
        """Fit the scores, and return them with the training rows' out-of-fold ones."""
        check_number("n_landmarks", self.n_landmarks, low=1, high=MAX_LANDMARKS, integer=True)
        nothing = None, np.empty((len(data.targets.labels), 0), np.float32)
        return fit_ridge(data, self.n_landmarks) or nothing
