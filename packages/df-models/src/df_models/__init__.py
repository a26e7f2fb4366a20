"""Deep forests for tables with many, imbalanced classes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from df_models.comparison import compare
    from df_models.model_file import ModelFileError, load, save
    from df_models.models.gcforest import (
        DBCForestClassifier,
        GCForestClassifier,
        GCForestCSClassifier,
        GCForestRegressor,
    )
    from df_models.models.mdgp import MDGPForestClassifier
    from df_models.models.mdgp_constructor import MDGPConstructor
    from df_models.models.ridge import RidgeConstructor
    from df_models.report import write_report

__all__ = [
    "DBCForestClassifier",
    "GCForestCSClassifier",
    "GCForestClassifier",
    "GCForestRegressor",
    "MDGPConstructor",
    "MDGPForestClassifier",
    "ModelFileError",
    "RidgeConstructor",
    "compare",
    "load",
    "save",
    "write_report",
]

# Names load on first use, so that `dforest --help` does not wait for scikit-learn and numba.
_MODULES = {
    "DBCForestClassifier": "models.gcforest",
    "GCForestCSClassifier": "models.gcforest",
    "GCForestClassifier": "models.gcforest",
    "GCForestRegressor": "models.gcforest",
    "MDGPConstructor": "models.mdgp_constructor",
    "MDGPForestClassifier": "models.mdgp",
    "ModelFileError": "model_file",
    "RidgeConstructor": "models.ridge",
    "compare": "comparison",
    "load": "model_file",
    "save": "model_file",
    "write_report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
