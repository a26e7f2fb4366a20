"""The standardised terms that ridge scores and networks read."""

import numpy as np

from cascade_core.toolkit import FARTHEST_SCORE, Standardiser
from df_models._onnx.graph import Value


def standardise(standardiser: Standardiser, values: Value) -> Value:
    """Return the terms of each row."""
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
