"""The scores of a regressor."""

import numpy as np
from sklearn import metrics

from cascade_core.toolkit import Floats

#: Each metric's key, and its name in tables.
ERROR_METRICS = {"r2": "R²", "rmse": "root mean squared error", "mae": "mean absolute error"}


def errors_by_output(true: Floats, predicted: Floats) -> dict[str, Floats]:
    """Return each of `ERROR_METRICS` for each output. R² of a single row is NaN."""
    true, predicted = true.reshape(len(true), -1), predicted.reshape(len(true), -1)
    # In units of each output's largest value, since the square of a huge error would overflow.
    units = np.abs(true).max(axis=0)
    units[units == 0] = 1
    pair, each = (true / units, predicted / units), {"multioutput": "raw_values"}
    return {
        "r2": metrics.r2_score(*pair, **each) if len(true) > 1 else units * np.nan,
        "rmse": units * metrics.root_mean_squared_error(*pair, **each),
        "mae": units * metrics.mean_absolute_error(*pair, **each),
    }


def mean_errors(true: Floats, predicted: Floats) -> dict[str, float]:
    """Return each of `ERROR_METRICS`, as the mean over the outputs."""
    return {key: float(each.mean()) for key, each in errors_by_output(true, predicted).items()}
