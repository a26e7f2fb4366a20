"""Ridge scores."""

import numpy as np

from cascade_core.toolkit import FARTHEST_SCORE, Floats, RidgeScores, Standardiser
from df_models._onnx.graph import Value, join


def ridge_scores(scores: RidgeScores, values: Value) -> tuple[Value, Value]:
    """Return the linear and the kernel scores, as float32."""
    width, (linear, kernel) = scores.standardiser.width, np.hsplit(scores.coefficients, 2)
    points = _standardise(scores.standardiser, values) * scores.stretch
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


def _standardise(standardiser: Standardiser, values: Value) -> Value:
    cells, levels = values.take(standardiser.columns, axis=1), standardiser.levels
    is_level = values.graph.constant(levels >= 0)
    terms = cells.unless(is_level, cells.equals(levels).cast(np.float64))
    scores = ((terms - standardiser.centres) / standardiser.units).unless(cells.is_nan(), 0)
    scores = scores.apply("Clip", -FARTHEST_SCORE, FARTHEST_SCORE)
    relative = scores / standardiser.reach
    scores /= (relative * relative + 1).apply("Sqrt")
    width = standardiser.width
    if len(levels) == width:
        return scores
    padded = scores.apply("Pad", values.graph.constant([0, 0, 0, -len(levels) % width], np.int64))
    return padded.reshape([0, -1, width]).reduce("Sum", 1, keep=False)
