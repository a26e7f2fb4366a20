"""The one cascade loop: grow a layer, score it, let rows leave, and stop at the best."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._cascade.blocks import ORIGINAL, BlockMaker
from cascade_core._cascade.history import LayerRecord
from cascade_core._cascade.layer import Evidence, Layer, Vectors, fit_layer, side_by_side
from cascade_core._cascade.model import Cascade
from cascade_core._cascade.recipe import Recipe
from cascade_core._cascade.repeats import Repeats
from cascade_core._cascade.screening import Survivors, fit_gate
from cascade_core._cascade.seams import LayerData
from cascade_core._cascade.signal import is_beyond_a_leak, is_beyond_chance
from cascade_core._data.folds import HoldOut
from cascade_core._data.targets import Targets
from cascade_core._decision.rule import DecisionRule
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.budget import Interrupting, OutOfTimeError
from cascade_core._runtime.monitor import Monitor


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


class Verdict(NamedTuple):
    """What an estimator makes of a stage."""

    score: float
    """Higher is better."""
    rule: DecisionRule | None = None
    """For a classifier, the decision rule that was fitted to reach that score."""


class Grown(NamedTuple):
    """The outcome of a fit."""

    stage: Stage
    history: list[LayerRecord]
    verdicts: list[Verdict]
    """One for each layer that is kept."""


@dataclass(frozen=True, eq=False)
class Growth:
    """One fit of a cascade."""

    recipe: Recipe
    blocks: BlockMaker
    targets: Targets
    classes: NDArray[Any] | None
    repeats: Repeats
    hold_out: HoldOut
    judge: Callable[[Stage], Verdict]
    rng: np.random.Generator
    n_jobs: int | None
    monitor: Monitor

    def run(self) -> Grown:
        """Grow layers while they gain, and return the cascade cut back to the best."""
        stage, record, verdict = self._grow(None, Survivors.everyone(len(self.targets.labels)))
        best, best_record, history, verdicts = stage, record, [record], [verdict]
        trusted = not self.recipe.require_signal or is_beyond_chance(stage.answers, self.targets)
        # Only the layers between the first and a final estimator may be dropped for lack of time.
        timed = replace(self, monitor=Interrupting(self.monitor, self.recipe.budget))
        last_gain = 1
        while record.layer < min(self.recipe.max_layers, last_gain + self.recipe.patience):
            survivors = stage.survivors.after(
                stage.prediction, record.gate, self.repeats.learnt, self.rng
            )
            if survivors is None:
                break
            try:
                stage, record, verdict = timed._grow(stage, survivors)
            except OutOfTimeError:
                self.monitor.say("The time budget is spent: keeping the best cascade so far.")
                break
            history.append(record)
            verdicts.append(verdict)
            is_credible = trusted or is_beyond_a_leak(stage.answers, self.targets)
            if is_credible and record.score > best_record.score:
                if record.score > best_record.score + self.recipe.tol:
                    last_gain = record.layer
                best, best_record = stage, record
        best, n_kept = best.with_gate(math.inf), best_record.layer
        if self.recipe.final_estimator is not None:  # It takes the place of the layers cut off.
            best, record, verdict = self._grow(best, best.survivors, is_final=True)
            history[n_kept:], verdicts[n_kept:], n_kept = [record], [verdict], n_kept + 1
        history = [replace(each, kept=each.layer <= n_kept) for each in history]
        return Grown(best, history, verdicts[:n_kept])

    def _grow(
        self, previous: Stage | None, survivors: Survivors, *, is_final: bool = False
    ) -> tuple[Stage, LayerRecord, Verdict]:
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
        layer, verdict = stage.cascade.layers[-1], self.judge(stage)
        record = LayerRecord(
            layer=len(stage.cascade.layers),
            rows=len(reached),
            columns=layer.importances.shape[1],
            trees=sum(forest.n_trees for forest in layer.forests),
            score=verdict.score,
            gate=gate,
            seconds=time.perf_counter() - started,
            confidence=confidence,
            correct=correct,
        )
        self.monitor.say(str(record))
        return stage, record, verdict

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
        self.monitor.begin_layer(layer)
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
