"""One layer: its learners' vectors, and how they become its answer."""

import math
from typing import NamedTuple

import numpy as np

from cascade_core.toolkit import AS_SCORES, LEAST_PROBABILITY, SCORES_TO_LOGITS, Blend, Layer
from df_models._onnx.arithmetic import as_shares, softmax
from df_models._onnx.graph import Value, join, total
from df_models._onnx.memory import Copies
from df_models._onnx.networks import predict_network
from df_models._onnx.refusals import name_of
from df_models._onnx.ridge import ridge_scores
from df_models._onnx.trees import predict_booster, predict_forest


class Answers(NamedTuple):
    """A layer's predictions, before and after the rows' remembered copies have had their say."""

    of_learners: Value
    final: Value


def learner_vectors(
    layer: Layer, first_block: Value, enhanced: Value | None, codes: Value
) -> list[Value]:
    """Return each learner's vector, rounded to float32 as the next layer's bins expect."""
    if layer.foreign:
        fitted = (fold.estimator for learner in layer.foreign for fold in learner.models)
        names = dict.fromkeys(name_of(each) for each in fitted if each is not None)
        raise ValueError(
            "Cannot export this model: its learners or final_estimator include "
            f"{', '.join(names) or 'an estimator of your own'}, which the cascade does not grow "
            'itself. Use kinds such as "random" and "boosted".'
        )
    vectors = [predict_forest(forest, codes) for forest in layer.forests]
    vectors += [predict_booster(booster, codes) for booster in layer.boosters]
    for network in layer.networks:
        read = first_block if enhanced is None else join([first_block, enhanced])
        vectors.append(predict_network(network, read))
    if layer.ridge is not None:
        vectors += ridge_scores(layer.ridge.scores, first_block)
    return [vector.cast(np.float32).cast(np.float64) for vector in vectors]


def answer(
    layer: Layer,
    vectors: list[Value],
    copies: Copies | None,
    earlier: Answers | None,
    n_classes: int | None,
) -> Answers:
    """Combine the vectors, the remembered copies and the answer of the layer before."""
    if layer.blend is None:
        own = total(vectors) / len(vectors)
    else:
        own = _blend(layer.blend, vectors, None if earlier is None else earlier.of_learners)
    final = own
    if copies is not None and layer.strength < math.inf:
        final = copies.blend(own, layer.strength)
    if layer.blend is not None:
        return Answers(own, final)
    if earlier is not None and layer.carry > 0:
        final += (earlier.final - final) * layer.carry
    if n_classes is not None:
        final = as_shares(final.apply("Max", 0), n_classes)
    return Answers(final, final)


def _blend(blend: Blend, vectors: list[Value], earlier: Value | None) -> Value:
    prior_weight = float(blend.weights[-1])
    if blend.floors is None:
        return _weigh(blend, vectors, earlier) + prior_weight * blend.prior
    opinions = [
        vector * SCORES_TO_LOGITS if floor == AS_SCORES else (abs(vector) + floor).apply("Log")
        for vector, floor in zip(vectors, blend.floors, strict=True)
    ]
    if earlier is not None:
        earlier = (earlier + LEAST_PROBABILITY).apply("Log")
    of_prior = prior_weight * np.log(blend.prior + LEAST_PROBABILITY)
    of_prior[blend.prior < LEAST_PROBABILITY] = -np.inf
    n_classes = len(blend.prior)
    proba = softmax(_weigh(blend, opinions, earlier) + of_prior, n_classes)
    # ONNX Runtime would drop a single factor that is 1 as a float32.
    return proba * np.full(n_classes, 1 - LEAST_PROBABILITY) + LEAST_PROBABILITY / n_classes


def _weigh(blend: Blend, opinions: list[Value], earlier: Value | None) -> Value:
    members = opinions if earlier is None else [*opinions, earlier]
    return total(each * weight for each, weight in zip(members, blend.weights, strict=False))
