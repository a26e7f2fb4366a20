"""The scanning settings of the gcForest and DBC-Forest papers."""

from typing import Any

from cascade_core._runtime.checks import check_choice

_BOTH = {
    "learners": ("random", "completely_random"),
    "stride": 1,
    "pooling": 1,
    "min_samples_leaf": 1,
    "differences": False,
    "position": False,
    "keep_input": False,
    "cv": 3,
}
_GCFOREST_SEQUENCES = {**_BOTH, "windows": (1 / 16, 1 / 8, 1 / 4), "n_estimators": 500}
# Its authors scan images of side 28 with squares of 7, 10 and 13.
_GCFOREST_IMAGES = {
    **_GCFOREST_SEQUENCES,
    "windows": (7 / 28, 10 / 28, 13 / 28),
    "stride": 2,
    "pooling": 2,
    "min_samples_leaf": 10,
}
_DBC = {**_BOTH, "windows": (1 / 4, 1 / 6, 1 / 8), "n_estimators": 30}


def published_settings(paper: str, is_image: bool) -> dict[str, Any]:
    """Return the scanner's parameters in that paper."""
    check_choice("paper", paper, ("gcforest", "dbc"))
    if paper == "dbc":
        return _DBC
    return _GCFOREST_IMAGES if is_image else _GCFOREST_SEQUENCES
