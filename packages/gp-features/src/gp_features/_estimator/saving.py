"""What this package saves in a model file."""

import numpy as np

from cascade_core.toolkit import Saved, SavedState, require_array
from gp_features._deap.primitives import argument_name
from gp_features._estimator.constructor import GPFeatureConstructor
from gp_features._estimator.features import ConstructedFeatures
from gp_features._programs import nodes
from gp_features._programs.terminals import Terminals

# Where version 1 began its unary operators, constants and terminals, and where they are now.
_MOVED_NODES = ((8, nodes.SQRT), (11, nodes.MINUS_ONE), (2012, nodes.FIRST_TERMINAL))


def _from_version_1(saved: Saved) -> None:
    """Release 0.1 had only the published search, and fewer kinds of node."""
    fields = saved.fields
    if saved.is_a(GPFeatureConstructor):
        fields.setdefault("search", "published")
    if saved.is_a(ConstructedFeatures):
        old, log = fields["programs"], fields["fitness_log"]
        require_array("GP programs", old, np.int32, None, None)
        require_array("GP fitness log", log, np.float64, None, None, 2)
        fields["programs"] = old.copy()
        for first, moved in _MOVED_NODES:
            fields["programs"][old >= first] = old[old >= first] + np.int32(moved - first)
        fields["arguments"] = tuple(map(argument_name, fields["columns"]))
        fields["lifetimes"] = log.any(axis=(1, 2)).astype(np.int64) * log.shape[1]
        fields.update(is_plain=False, primitives=())


SAVED_STATE = SavedState(
    package="gp_features",
    models=(GPFeatureConstructor,),
    records=(ConstructedFeatures, Terminals),
    attributes={GPFeatureConstructor: {"features_": ConstructedFeatures}},
    upgrades=(_from_version_1,),
)
