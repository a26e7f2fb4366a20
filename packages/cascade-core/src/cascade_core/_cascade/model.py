"""A fitted cascade, and the way of new rows through it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from cascade_core._cascade.blending import Vectors
from cascade_core._cascade.blocks import ORIGINAL, Block, Columns
from cascade_core._cascade.layer import Answers, Layer
from cascade_core._cascade.repeats import Memory
from cascade_core._cascade.seams import SavedStep
from cascade_core._runtime.arrays import Floats, Matrix
from cascade_core._runtime.checks import require
from cascade_core._runtime.parallel import map_row_blocks

_LONGEST_CHAIN = 100


@dataclass(frozen=True, eq=False)
class Cascade:
    """Layers, and the blocks of columns that they read."""

    blocks: tuple[Block, ...]
    layers: tuple[Layer, ...]
    memory: Memory | None
    """The training rows' targets, if rows repeat and their copies help to predict them."""
    is_regression: bool

    def run(self, values: Matrix) -> Iterator["Passage"]:
        """Take rows through the layers, and yield their passage after each."""
        passage = Passage(values)
        for _ in self.layers:
            passage.advance(self)
            yield passage

    def predict(self, values: Matrix, n_jobs: int | None) -> tuple[Floats, NDArray[np.int32]]:
        """Return each row's answer, and the number of the layer that gave it."""

        def finish(block: Matrix) -> tuple[Floats, NDArray[np.int32]]:
            *_, passage = self.run(block)
            return passage.answers, passage.exits

        answers, exits = zip(*map_row_blocks(finish, values, n_jobs), strict=True)
        return np.concatenate(answers), np.concatenate(exits)

    def check(self, n_columns: int, n_outputs: int) -> None:
        """Raise ValueError unless the parts fit together and are safe for the kernels."""
        require(self.blocks and self.layers, "the cascade is empty")
        self._check_blocks(n_columns)
        if self.memory is not None:
            self.memory.check(n_outputs)
        n_enhanced = 0
        for layer in self.layers:
            known = layer.blocks and set(layer.blocks) <= set(range(len(self.blocks)))
            require(known and len(set(layer.blocks)) == len(layer.blocks), "a block is unknown")
            widths = [self.blocks[block].bins.n_columns for block in layer.blocks]
            layer.check([*widths, n_enhanced], n_outputs, self.is_regression)
            n_enhanced = layer.n_vectors * n_outputs

    def _check_blocks(self, n_columns: int) -> None:
        chain_lengths = [0] * len(self.blocks)
        for number, block in enumerate(self.blocks):
            block.bins.check()
            require((block.step is None) == (number == ORIGINAL), "a block lacks its step")
            width = n_columns
            if block.step is not None:
                require(0 <= block.parent < number, "a block reads a later one")
                chain_lengths[number] = chain_lengths[block.parent] + 1
                require(
                    chain_lengths[number] <= _LONGEST_CHAIN, "too many constructors are chained"
                )
                n_inputs = self.blocks[block.parent].bins.n_columns
                cast(SavedStep, block.step).check(n_inputs)
                width, n_sources = block.step.sources().shape
                require(n_sources == n_inputs, "a step does not fit its input")
            require(block.bins.n_columns == width, "a block's bins do not fit its columns")


class Passage:
    """New rows on their way through a cascade.

    `answers` has each row's prediction so far, and `exits` the number of the layer that gave it.
    """

    def __init__(self, values: Matrix) -> None:
        self.answers: Floats = np.empty(0)
        self.exits = np.zeros(values.shape[0], np.int32)
        self._values = values
        self._depth = 0
        self._rows = np.arange(values.shape[0])
        self._columns: dict[int, Columns] = {}
        self._vectors: Vectors | None = None
        self._latest: Answers | None = None

    def advance(self, cascade: Cascade) -> None:
        """Let rows leave by the last layer's gate, and have the next layer answer the others."""
        if self._depth > 0 and cascade.layers[self._depth - 1].gate < np.inf:
            confidence = self.answers[self._rows].max(axis=1)
            self._keep(np.flatnonzero(confidence < cascade.layers[self._depth - 1].gate))
        layer = cascade.layers[self._depth]
        self._depth += 1
        if len(self._rows) == 0:
            return
        inputs = [self._block(cascade, block) for block in layer.blocks]
        self._vectors = layer.predict(inputs, self._vectors)
        copies = None
        if cascade.memory is not None:
            copies = cascade.memory.recall(*self._block(cascade, ORIGINAL))
        self._latest = layer.answer(self._vectors, copies, self._latest, cascade.is_regression)
        if self._depth == 1:
            self.answers = self._latest.final.copy()
        else:
            self.answers[self._rows] = self._latest.final
        self.exits[self._rows] = self._depth

    def _keep(self, staying: NDArray[np.intp]) -> None:
        self._rows = self._rows[staying]
        self._columns = {block: columns.take(staying) for block, columns in self._columns.items()}
        if self._vectors is not None and self._latest is not None:
            self._vectors, self._latest = self._vectors[staying], self._latest.take(staying)

    def _block(self, cascade: Cascade, number: int) -> Columns:
        if number not in self._columns:
            block = cascade.blocks[number]
            if block.step is None:
                values = self._values
            else:
                values = block.step.transform(self._block(cascade, block.parent).values)
            self._columns[number] = Columns(values, block.bins.encode(values))
        return self._columns[number]
