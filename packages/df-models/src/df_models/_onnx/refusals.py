"""Telling our estimators from those that hold a user's code, and naming the latter."""

from typing import Any, TypeGuard

from sklearn.pipeline import Pipeline


def is_ours(estimator: object, base: type, *methods: str) -> TypeGuard[Any]:
    """Tell whether this is a `base` whose class has changed none of these methods."""
    return isinstance(estimator, base) and all(
        getattr(type(estimator), method, None) is getattr(base, method, None) for method in methods
    )


def name_of(estimator: object) -> str:
    """Return the name that the user knows: a cascade keeps foreign estimators in pipelines."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    return type(estimator).__name__
