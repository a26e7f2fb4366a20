"""MDGP-Forest's step between layers: resample by hardness, then evolve features."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from cascade_core import LayerData
from cascade_core.toolkit import Floats, seeded_clone
from gp_features import GPFeatureConstructor
from gp_features.toolkit import ConstructedFeatures
from imbalance_resample import OVAHardnessResampler


@dataclass(kw_only=True, eq=False, repr=False)
class MDGPConstructor(BaseEstimator):
    """A cascade constructor that evolves, for each class, what the layer before did not know.

    `MDGPForestClassifier` wires one up from its own parameters. Use it directly to combine it with
    others in a `cascade_core.CascadeClassifier`.

    Parameters
    ----------
    gp : GPFeatureConstructor, optional
        Evolves the features, with the layer before as its context: its prediction, or for the
        published search its enhanced vector.
    resampler : OVAHardnessResampler, optional
        Chooses each population's rows from the held-out predictions of the layer before.
    max_features : int, optional
        Lowers the features of each class, down to one, so that there are at most this many.
    keeps_input : bool
        Whether the layer reads the original columns as well.
    first_layer : int
        The first layer that gets constructed features.
    """

    gp: GPFeatureConstructor | None = None
    resampler: OVAHardnessResampler | None = None
    max_features: int | None = None
    keeps_input: bool = True
    first_layer: int = 2

    def variant(self, layer: int) -> int | None:
        """The published search runs for each layer, and climbing once a prediction is to be had.

        A second climb would have to add to a layer that knows the first one's formulas, and would
        seldom find any.
        """
        if layer < self.first_layer:
            return None
        return layer if self._is_published else min(layer, 2)

    def construct(self, data: LayerData) -> tuple[ConstructedFeatures, Floats]:
        """Evolve the features, and return them with the training rows' values."""
        if not self._is_published:  # A search that finds nothing then leaves the cascade as it was.
            data = replace(data, rng=np.random.default_rng(deepcopy(data.rng).integers(2**63)))
        if data.classes is None:
            raise ValueError("MDGPConstructor needs classes, but the target is numeric.")
        gp = seeded_clone(self.gp or GPFeatureConstructor(), data.rng)
        if self.max_features is not None:
            share = max(1, self.max_features // len(data.classes))
            gp.set_params(n_features_per_class=min(share, gp.n_features_per_class))
        gp.set_params(target_type="classes", n_jobs=data.n_jobs).fit(
            data.table,
            data.classes[data.targets.labels],
            sample_weight=data.targets.weights,
            context=data.enhanced if self._is_published else data.prediction,
            rows=self._choose_rows(data, gp.per_class),
            classes=data.classes,
            monitor=data.monitor,
        )
        return gp.features_, gp.features_.transform(data.table.values)

    @property
    def _is_published(self) -> bool:
        return self.gp is not None and self.gp.search == "published"

    def _choose_rows(self, data: LayerData, per_class: bool) -> list[NDArray[np.intp]] | None:
        if data.prediction is None:
            return None
        resampler = seeded_clone(self.resampler or OVAHardnessResampler(), data.rng)
        (weighty,) = np.nonzero(data.targets.weights)
        known = (
            data.targets.labels[weighty],
            data.prediction[weighty],
            range(data.targets.n_outputs),
        )
        chosen = resampler.class_rows(*known) if per_class else [resampler.multiclass_rows(*known)]
        return [weighty[rows] for rows in chosen]
