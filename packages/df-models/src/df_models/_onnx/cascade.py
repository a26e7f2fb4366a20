"""The way of rows through the layers. Those that leave at a gate cost the later layers nothing."""

import math
from typing import NamedTuple

import numpy as np

from cascade_core.toolkit import Cascade, Layer
from df_models._onnx.batches import FEWEST_ROWS
from df_models._onnx.graph import Value, join
from df_models._onnx.layers import Answers, answer, learner_vectors
from df_models._onnx.memory import Copies, recall
from df_models._onnx.steps import construct
from df_models._onnx.trees import encode

_ORIGINAL = 0
_LAST_DIGITS = 1e-14


class _Gate(NamedTuple):
    """The answers of the rows that came to a gate, and which of them went on."""

    answers: Value
    stays: Value
    passed: Value
    """The numbers of the rows that stay, and of a few others, so that a batch is never empty."""

    def merge(self, later: Value) -> Value:
        placed = self.answers.apply("ScatterND", self.passed.with_axis(1), later)
        return self.answers.unless(self.stays, placed)


def predict_cascade(cascade: Cascade, matrix: Value, n_classes: int | None) -> Value:
    """Return each row's probabilities or, without classes, its scaled targets."""
    passage, gates = _Passage(cascade, matrix, n_classes), []
    for layer in cascade.layers[:-1]:
        answers = passage.advance(layer)
        if layer.gate < math.inf:
            gates.append(_gate(layer, answers))
            passage.keep(gates[-1].passed)
    answers = passage.advance(cascade.layers[-1])
    for gate in reversed(gates):
        answers = gate.merge(answers)
    return answers


def _gate(layer: Layer, answers: Value) -> _Gate:
    # A gate is some row's confidence. Rows that are just as confident must leave too, though a
    # runtime's logarithms differ in the last digit. A plain mean is the same bit for bit.
    stays = answers.reduce("Max", 1) < layer.gate - _LAST_DIGITS * (layer.blend is not None)
    zero = answers.graph.constant(0, np.int64)
    rows = zero.apply("Range", answers.n_rows().take(0), 1)
    goes_on = stays.reshape([-1]) | (rows < FEWEST_ROWS)
    return _Gate(answers, stays, rows.apply("Compress", goes_on, axis=0))


class _Passage:
    """What is known of the rows that are still in the cascade."""

    def __init__(self, cascade: Cascade, matrix: Value, n_classes: int | None) -> None:
        self._cascade, self._n_classes = cascade, n_classes
        self._values = {_ORIGINAL: matrix}
        self._codes: dict[int, Value] = {}
        self._enhanced: Value | None = None
        self._latest: Answers | None = None
        self._copies: Copies | None = None
        if cascade.memory is not None:
            width = cascade.blocks[_ORIGINAL].bins.n_columns
            self._copies = recall(cascade.memory, matrix, self._codes_of(_ORIGINAL), width)

    def advance(self, layer: Layer) -> Value:
        """Return the next layer's answers."""
        codes = [self._codes_of(block) for block in layer.blocks]
        if self._enhanced is not None and layer.enhanced_bins is not None:
            codes.append(encode(layer.enhanced_bins, self._enhanced))
        vectors = learner_vectors(layer, self._values[layer.blocks[0]], self._enhanced, join(codes))
        self._enhanced = join(vectors)
        self._latest = answer(layer, vectors, self._copies, self._latest, self._n_classes)
        return self._latest.final

    def keep(self, rows: Value) -> None:
        """Drop all other rows."""
        self._values = {block: values.take(rows) for block, values in self._values.items()}
        self._codes = {block: codes.take(rows) for block, codes in self._codes.items()}
        if self._enhanced is not None and self._latest is not None:
            self._enhanced = self._enhanced.take(rows)
            self._latest = Answers._make(part.take(rows) for part in self._latest)
        if self._copies is not None:
            self._copies = Copies._make(part.take(rows) for part in self._copies)

    def _values_of(self, number: int) -> Value:
        if number not in self._values:
            block = self._cascade.blocks[number]
            self._values[number] = construct(block.step, self._values_of(block.parent))
        return self._values[number]

    def _codes_of(self, number: int) -> Value:
        if number not in self._codes:
            self._codes[number] = encode(self._cascade.blocks[number].bins, self._values_of(number))
        return self._codes[number]
