"""Deep forests for tables with many, imbalanced classes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cascade_core import RidgeConstructor
    from df_models._evaluation.runner import compare
    from df_models._models.gcforest import (
        DBCForestClassifier,
        GCForestClassifier,
        GCForestCSClassifier,
        GCForestRegressor,
    )
    from df_models._models.mdgp import MDGPForestClassifier
    from df_models._models.mdgp_constructor import MDGPConstructor
    from df_models._onnx.export import to_onnx
    from df_models._report.page import write_report
    from df_models._use.explanation import explain
    from df_models._use.review import needs_review
    from df_models.model_file import ModelFileError, load, save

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
    "explain",
    "load",
    "needs_review",
    "save",
    "to_onnx",
    "write_report",
]

# Names load on first use, so that `dforest --help` does not wait for scikit-learn and numba.
_NAMES = {
    "cascade_core": ["RidgeConstructor"],
    "._evaluation.runner": ["compare"],
    "._models.gcforest": [name for name in __all__ if name.startswith(("DBC", "GC"))],
    "._models.mdgp": ["MDGPForestClassifier"],
    "._models.mdgp_constructor": ["MDGPConstructor"],
    "._onnx.export": ["to_onnx"],
    "._report.page": ["write_report"],
    "._use.explanation": ["explain"],
    "._use.review": ["needs_review"],
    ".model_file": ["ModelFileError", "load", "save"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(_MODULES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
