"""Ridge scores."""

import numpy as np

from cascade_core.toolkit import Floats, RidgeScores
from df_models._onnx.graph import Value, join
from df_models._onnx.standardising import standardise


def ridge_scores(scores: RidgeScores, values: Value) -> tuple[Value, Value]:
    """Return the linear and the kernel scores, as float32."""
    width, (linear, kernel) = scores.standardiser.width, np.hsplit(scores.coefficients, 2)
    points = standardise(scores.standardiser, values) * scores.stretch
    bumps = _bumps(scores, points)
    return (
        (points @ linear[:width] + linear[width]).cast(np.float32),
        (bumps @ kernel[width + 1 :] + kernel[width]).cast(np.float32),
    )


def _bumps(scores: RidgeScores, points: Value) -> Value:
    lengths = (points * points).reduce("Sum", 1)
    slopes = np.vstack([2 * scores.landmarks.T, -np.ones(len(scores.landmarks))])
    offsets: Floats = scores.sharpness * (scores.landmarks**2).sum(axis=1)
    exponents = join([points, lengths]) @ points.like(scores.sharpness * slopes) - offsets
    return exponents.apply("Clip", -100, 0).apply("Exp")
