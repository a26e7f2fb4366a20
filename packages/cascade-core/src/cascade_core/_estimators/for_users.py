"""What a model keeps only so that it can be explained and reported on, also once it is loaded."""

from typing import Any

from cascade_core._runtime.checks import require


def target_names(y: Any) -> tuple[str, ...]:
    """Return the name of a series, or those of a frame's columns; nothing for an array."""
    names = getattr(y, "column_names", getattr(y, "columns", [getattr(y, "name", None)]))
    return tuple(names) if all(name and isinstance(name, str) for name in names) else ()


def check_for_users(model: Any, n_outputs: int, is_regression: bool) -> None:
    """Raise ValueError unless these attributes fit the model. Files of format 1 have none."""
    if hasattr(model, "background_"):
        model.background_.check(len(model.encoder_.columns_))
    if hasattr(model, "validation_summary_"):
        model.validation_summary_.check(n_outputs, is_regression, has_new_class=True)
    n_names = len(getattr(model, "target_names_", ()))
    require(n_names in (0, n_outputs if is_regression else 1), "the targets' names do not add up")
