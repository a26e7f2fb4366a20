"""A whole model: from its inputs to `prediction` and `probabilities`."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import helper
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from cascade_core import (
    BaseCascadeClassifier,
    BaseCascadeRegressor,
    BinnedForestClassifier,
    BinnedForestRegressor,
)
from cascade_core.toolkit import DecisionRule
from df_models._onnx.arithmetic import as_shares
from df_models._onnx.batches import in_batches
from df_models._onnx.cascade import predict_cascade
from df_models._onnx.decision import choose, label
from df_models._onnx.graph import OPSETS, Graph, Value
from df_models._onnx.inputs import ROWS, input_names, read_matrix
from df_models._onnx.refusals import is_ours
from df_models._onnx.trees import TREES_AT_ONCE, encode, predict_forest

PREDICTION, PROBABILITIES = "prediction", "probabilities"
_CASCADES = BaseCascadeClassifier, BaseCascadeRegressor
_FORESTS = BinnedForestClassifier, BinnedForestRegressor


def build_model(model: Any) -> onnx.ModelProto:
    """Return the ONNX model, or raise ValueError with the name of what cannot be exported."""
    _check_model(model)
    columns = model.encoder_.columns_
    outputs = [PREDICTION, PROBABILITIES] if is_classifier(model) else [PREDICTION]
    names = input_names(columns, outputs)
    graph = Graph.avoiding(list(names.values()))
    matrix = read_matrix(graph, columns, names)
    read = {names[column.position]: column.name for column in columns if column.position in names}
    notes = {"columns": json.dumps(read)}
    if is_classifier(model):
        _classify(model, matrix)
        notes["classes"] = json.dumps(model.classes_.tolist(), default=str)
    else:
        _regress(model, matrix)
    graph.proto.name = type(model).__name__
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    exported = helper.make_model_gen_version(
        graph.proto, opset_imports=opsets, producer_name="df-models"
    )
    helper.set_model_props(exported, notes)
    return exported


def _check_model(model: Any) -> None:
    bases, name = (*_CASCADES, *_FORESTS), type(model).__name__
    if not isinstance(model, bases):
        raise ValueError(
            f"Cannot export a {name}: only the deep forests, the cascades and the binned forests "
            "can be exported."
        )
    if not any(is_ours(model, base, "predict", "predict_proba") for base in bases):
        raise ValueError(f"Cannot export a {name}: it predicts with code of its own.")
    check_is_fitted(model)


def _classify(model: Any, matrix: Value) -> None:
    n_classes = len(model.classes_)
    if isinstance(model, _FORESTS):
        rule = DecisionRule.tilted(np.ones(n_classes))
    else:
        rule = model.rules_[-1].rule(model.decision)

    def answer(batch: Value) -> list[Value]:
        proba = _predict(model, batch, n_classes)
        return [choose(rule, proba).with_axis(1), proba]

    cells_per_row = n_classes * max(TREES_AT_ONCE, 0 if rule.costs is None else n_classes)
    chosen, proba = in_batches(matrix, len(model.encoder_.columns_), cells_per_row, answer)
    matrix.graph.output(label(model.classes_, chosen.take(0, axis=1)), [ROWS], PREDICTION)
    matrix.graph.output(proba, [ROWS, n_classes], PROBABILITIES)


def _regress(model: Any, matrix: Value) -> None:
    scale, width = model.scale_, len(model.encoder_.columns_)
    n_outputs = len(scale.centres)
    (outputs,) = in_batches(
        matrix, width, n_outputs * TREES_AT_ONCE, lambda batch: [_predict(model, batch, None)]
    )
    targets = outputs * scale.spreads + scale.centres
    if scale.is_flat:
        matrix.graph.output(targets.take(0, axis=1), [ROWS], PREDICTION)
    else:
        matrix.graph.output(targets, [ROWS, n_outputs], PREDICTION)


def _predict(model: Any, matrix: Value, n_classes: int | None) -> Value:
    if isinstance(model, _CASCADES):
        return predict_cascade(model.cascade_, matrix, n_classes)
    vectors = predict_forest(model.forest_, encode(model.bins_, matrix))
    return vectors if n_classes is None else as_shares(vectors, n_classes)
