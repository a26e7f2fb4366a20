"""The only classes that a model file can name, gathered from the packages that own them."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from sklearn import model_selection

import cascade_core.toolkit
import df_models._models.saving as saving
import gp_features.toolkit
from cascade_core.toolkit import Saved, require
from df_models.model_file.limits import ModelFileError

# In the order in which their upgrades run: a package may rely on those that it uses.
PACKAGES = (cascade_core.toolkit.SAVED_STATE, gp_features.toolkit.SAVED_STATE, saving.SAVED_STATE)

_SPLITTERS = (
    model_selection.GroupKFold,
    model_selection.KFold,
    model_selection.LeaveOneGroupOut,
    model_selection.LeaveOneOut,
    model_selection.PredefinedSplit,
    model_selection.StratifiedGroupKFold,
    model_selection.StratifiedKFold,
)

MODELS = {cls.__name__: cls for state in PACKAGES for cls in state.models}
"""What `save` takes and `load` returns."""
ESTIMATORS = MODELS | {
    cls.__name__: cls for own in (_SPLITTERS, *(state.parts for state in PACKAGES)) for cls in own
}
"""Classes that keep each argument of their constructor in an attribute of the same name."""
RECORDS = {cls.__name__: cls for state in PACKAGES for cls in state.records}
FORMER_ATTRIBUTES = {name: np.ndarray for state in PACKAGES for name in state.former_attributes}


@cache
def saved_attributes(cls: type) -> dict[str, Any]:
    """Return the fitted attributes that an estimator saves, with their types."""
    return {
        name: annotation
        for state in PACKAGES
        for owner, attributes in state.attributes.items()
        if issubclass(cls, owner)
        for name, annotation in attributes.items()
    }


def upgrades_from(versions: Mapping[str, int]) -> list[Callable[[Saved], None]]:
    """Return the steps that bring a file with these versions of the packages' state up to date."""
    steps: list[Callable[[Saved], None]] = []
    for state in PACKAGES:
        version = versions[state.package]
        require(type(version) is int and version >= 1, "a package's version is unknown")
        if version > state.version:
            raise ModelFileError(
                f"it has the newer version {version} of {state.package}'s state, and this release "
                f"reads up to {state.version}. Upgrade df-models"
            )
        steps += state.upgrades[version - 1 :]
    return steps
