"""The one cascade loop: grow a layer, score it, let rows leave, and stop at the best."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core.cascade.blocks import ORIGINAL, BlockMaker
from cascade_core.cascade.history import LayerRecord
from cascade_core.cascade.layer import Evidence, Layer, Vectors, fit_layer, side_by_side
from cascade_core.cascade.model import Cascade
from cascade_core.cascade.recipe import Recipe
from cascade_core.cascade.repeats import Repeats
from cascade_core.cascade.screening import Survivors, fit_gate
from cascade_core.cascade.seams import LayerData
from cascade_core.cascade.signal import is_beyond_a_leak, is_beyond_chance
from cascade_core.monitor import Monitor, OutOfTimeError
from cascade_core.trees.bagging import HoldOut
from cascade_core.trees.targets import Targets

Floats = NDArray[np.float64]


class Stage(NamedTuple):
    """The cascade as far as one layer, and what it says of the training rows."""

    cascade: Cascade
    answers: Floats
    """Every training row's held-out prediction, from the layer where it left."""
    exits: NDArray[np.int32]
    survivors: Survivors
    """The rows that the last layer trained on. `vectors` and `prediction` are its own for them."""
    vectors: Vectors
    prediction: Floats

    def with_gate(self, gate: float) -> "Stage":
        """Return the stage with another gate after its last layer."""
        *earlier, last = self.cascade.layers
        layers = (*earlier, replace(last, gate=gate))
        return self._replace(cascade=replace(self.cascade, layers=layers))


@dataclass(eq=False)
class Growth:
    """One fit of a cascade."""

    recipe: Recipe
    blocks: BlockMaker
    targets: Targets
    classes: NDArray[Any] | None
    repeats: Repeats
    hold_out: HoldOut
    judge: Callable[[Stage], float]
    """Scores a stage; higher is better."""
    rng: np.random.Generator
    n_jobs: int | None
    monitor: Monitor

    def run(self) -> tuple[Stage, list[LayerRecord]]:
        """Return the best stage, and a record of every layer grown."""
        stage, record = self._grow(None, Survivors.everyone(len(self.targets.labels)))
        best, best_record, history = stage, record, [record]
        trusted = not self.recipe.require_signal or is_beyond_chance(stage.answers, self.targets)
        self.monitor.deadline = self.recipe.deadline  # Not sooner: a model needs one layer.
        last_gain = 1
        while record.layer < min(self.recipe.max_layers, last_gain + self.recipe.patience):
            survivors = stage.survivors.after(
                stage.prediction, record.gate, self.repeats.learnt, self.rng
            )
            if survivors is None:
                break
            try:
                stage, record = self._grow(stage, survivors)
            except OutOfTimeError:
                self.monitor.say("The time budget is spent: keeping the best cascade so far.")
                break
            history.append(record)
            is_credible = trusted or is_beyond_a_leak(stage.answers, self.targets)
            if is_credible and record.score > best_record.score:
                if record.score > best_record.score + self.recipe.tol:
                    last_gain = record.layer
                best, best_record = stage, record
        self.monitor.deadline = math.inf
        best = best.with_gate(math.inf)
        history = [replace(each, kept=each.layer <= best_record.layer) for each in history]
        if self.recipe.final_estimator is not None:
            best, record = self._grow(best, best.survivors, is_final=True)
            history.append(replace(record, kept=True))
        return best, history

    def _grow(
        self, previous: Stage | None, survivors: Survivors, *, is_final: bool = False
    ) -> tuple[Stage, LayerRecord]:
        """Add the layer after `previous`, set its gate, and score the cascade."""
        started = time.perf_counter()
        stage = self._add_layer(previous, survivors, is_final)
        reached = survivors.rows[survivors.waiting]
        confidence = correct = gate = None
        if not self.targets.is_regression:
            confidence = stage.answers[reached].max(axis=1)
            correct = stage.answers[reached].argmax(axis=1) == self.targets.labels[reached]
            if self.recipe.wiring.screen is not None and not is_final:
                weights = self.targets.weights[reached]
                gate = fit_gate(self.recipe.wiring.screen, confidence, correct, weights)
                stage = stage.with_gate(gate)
        layer = stage.cascade.layers[-1]
        record = LayerRecord(
            layer=len(stage.cascade.layers),
            rows=len(reached),
            columns=layer.importances.shape[1],
            trees=sum(forest.n_trees for forest in layer.forests),
            score=self.judge(stage),
            gate=gate,
            seconds=time.perf_counter() - started,
            confidence=confidence,
            correct=correct,
        )
        self.monitor.say(str(record))
        return stage, record

    def _add_layer(self, previous: Stage | None, survivors: Survivors, is_final: bool) -> Stage:
        rows = survivors.rows
        data = self._describe(previous, rows)
        if is_final and previous is not None:
            learners, blocks = (self.recipe.final_estimator,), previous.cascade.layers[-1].blocks
        else:
            learners = self.recipe.learners_for(data, len(self.targets.labels))
            blocks = self.blocks.choose(data, rows)
        inputs = [self.blocks.columns(block, rows) for block in blocks]
        layer, vectors = fit_layer(learners, blocks, inputs, data)
        copies = self.repeats.held_out_copies
        evidence = Evidence(
            vectors,
            copies=None if copies is None else copies.take(rows),
            earlier=data.prediction if self.recipe.blend_layers and not is_final else None,
            is_regression=self.targets.is_regression,
        )
        layer = layer.calibrate(evidence, self.targets.take(rows))
        return self._extend(previous, layer, survivors, vectors, layer.answer(evidence))

    def _describe(self, previous: Stage | None, rows: NDArray[np.intp]) -> LayerData:
        layer, enhanced, prediction = 1, None, None
        if previous is not None:
            places = previous.survivors.rows.searchsorted(rows)
            layer = len(previous.cascade.layers) + 1
            enhanced = side_by_side(previous.vectors[places])
            prediction = previous.prediction[places]
        self.monitor.layer = layer
        return LayerData(
            layer=layer,
            table=self.blocks.table(ORIGINAL, rows),
            targets=self.repeats.learnt.take(rows),
            classes=self.classes,
            hold_out=self.hold_out.take(rows),
            enhanced=enhanced,
            prediction=prediction,
            rng=self.rng,
            n_jobs=self.n_jobs,
            monitor=self.monitor,
        )

    def _extend(
        self,
        previous: Stage | None,
        layer: Layer,
        survivors: Survivors,
        vectors: Vectors,
        prediction: Floats,
    ) -> Stage:
        layers = (layer,) if previous is None else (*previous.cascade.layers, layer)
        answers, exits = prediction, np.ones(len(prediction), np.int32)
        if previous is not None:
            answers, exits = previous.answers.copy(), previous.exits.copy()
            reached = survivors.rows[survivors.waiting]
            answers[reached], exits[reached] = prediction[survivors.waiting], len(layers)
        blocks = self.blocks.blocks[: 1 + max(max(each.blocks) for each in layers)]
        cascade = Cascade(tuple(blocks), layers, self.repeats.memory, self.targets.is_regression)
        return Stage(cascade, answers, exits, survivors, vectors, prediction)
