"""Neural networks."""

import numpy as np

from cascade_core.toolkit import Network
from df_models._onnx.arithmetic import softmax
from df_models._onnx.graph import Value, total
from df_models._onnx.standardising import standardise


def predict_network(network: Network, values: Value) -> Value:
    """Return the probabilities or numbers of the folds' mean scores."""
    if network.standardiser.width > 0:
        terms, slopes = standardise(network.standardiser, values), network.first[:, :-1]
    else:  # No column varied. ONNX Runtime cannot multiply by an empty matrix.
        terms, slopes = values.part(0, 1, 1).is_nan().cast(np.float64), 0 * network.first
    by_fold = []
    for fold, biases in enumerate(network.first[:, -1]):
        lower = (terms @ slopes[fold] + biases).apply("Max", 0)
        by_fold.append((lower @ network.second[fold]).apply("Max", 0) @ network.last[fold])
    scores = total(by_fold) / len(by_fold) + network.start
    return scores if network.is_regression else softmax(scores, len(network.start))
