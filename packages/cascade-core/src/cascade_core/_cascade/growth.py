"""The one cascade loop: grow a layer, score it, let rows leave, and stop at the best."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cascade_core._cascade.audition import audition
from cascade_core._cascade.blending import Panel, Vectors, fit_carry, trusting
from cascade_core._cascade.blocks import ORIGINAL, BlockMaker
from cascade_core._cascade.history import LayerRecord
from cascade_core._cascade.layer import Answers, Layer, fit_learners, side_by_side
from cascade_core._cascade.model import Cascade
from cascade_core._cascade.recipe import Recipe
from cascade_core._cascade.repeats import Repeats
from cascade_core._cascade.screening import Survivors, fit_gate
from cascade_core._cascade.signal import is_beyond_a_leak, is_beyond_chance
from cascade_core._data.folds import HoldOut
from cascade_core._data.targets import Targets
from cascade_core._decision.rule import DecisionRules
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.budget import Interrupting, OutOfTimeError
from cascade_core._runtime.memory import require_memory
from cascade_core._runtime.monitor import Monitor


class Stage(NamedTuple):
    """The cascade as far as one layer, and what it says of the training rows."""

    cascade: Cascade
    answers: Answers
    """Every training row's held-out prediction, from the layer where it left."""
    exits: NDArray[np.int32]
    survivors: Survivors
    """The rows that the last layer trained on. `vectors` and `prediction` are its own for them."""
    vectors: Vectors
    prediction: Answers

    def with_gate(self, gate: float) -> "Stage":
        """Return the stage with another gate after its last layer."""
        *earlier, last = self.cascade.layers
        layers = (*earlier, replace(last, gate=gate))
        return self._replace(cascade=replace(self.cascade, layers=layers))


class _NoGainError(Exception):
    """Raised up to the loop when no learner is worth fitting for another layer."""


class Verdict(NamedTuple):
    """What an estimator makes of a stage."""

    score: float
    """Higher is better."""
    rules: DecisionRules | None = None
    """For a classifier, the decision rules that were fitted to reach that score."""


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
        self._require_room()
        stage, record, verdict = self._grow(None, Survivors.everyone(len(self.targets.labels)))
        best, best_record, history, verdicts = stage, record, [record], [verdict]
        trusted = not self.recipe.require_signal or is_beyond_chance(
            stage.answers.final, self.targets
        )
        # Only the layers between the first and a final estimator may be dropped for lack of time.
        timed = replace(self, monitor=Interrupting(self.monitor, self.recipe.budget))
        last_gain = 1
        while record.layer < min(self.recipe.max_layers, last_gain + self.recipe.patience):
            survivors = stage.survivors.after(
                stage.prediction.final, record.gate, self.targets, self.rng
            )
            if survivors is None or not self.recipe.affords_a_layer_on(stage.vectors):
                break
            try:
                stage, record, verdict = timed._grow(stage, survivors)
            except _NoGainError:
                break
            except OutOfTimeError:
                self.monitor.say("The time budget is spent: keeping the best cascade so far.")
                break
            history.append(record)
            verdicts.append(verdict)
            is_credible = trusted or is_beyond_a_leak(stage.answers.final, self.targets)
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

    def _require_room(self) -> None:
        """Refuse at the start a fit whose vectors and answers alone would not fit in memory."""
        n_rows, n_outputs = len(self.targets.labels), self.targets.n_outputs
        n_vectors = len(self.recipe.learners) + 2 * self.recipe.ridge_scores
        advice = "Train on a sample of the rows, or merge rare classes."
        if self._is_large:  # The audition may keep a single learner.
            n_vectors = 1
        else:
            advice = f"Use fewer learners, ridge_scores=False or a lower large_table. {advice}"
        what = f"The held-out predictions of {n_rows:,} rows and {n_outputs:,} classes or outputs"
        require_memory(n_rows * n_outputs * (16 + 4 * n_vectors), what, advice)

    @property
    def _is_large(self) -> bool:
        return self.recipe.is_large(self.targets, self.blocks.is_sparse)

    def _grow(
        self, previous: Stage | None, survivors: Survivors, *, is_final: bool = False
    ) -> tuple[Stage, LayerRecord, Verdict]:
        """Add the layer after `previous`, set its gate, and score the cascade."""
        started = time.perf_counter()
        stage = self._add_layer(previous, survivors, is_final)
        reached = survivors.rows[survivors.waiting]
        confidence = correct = gate = None
        if not self.targets.is_regression:
            confidence = stage.answers.final.max(axis=1)[reached]
            correct = (stage.answers.final.argmax(axis=1) == self.targets.labels)[reached]
            if self.recipe.wiring.screen is not None and not is_final:
                weights = self.targets.weights[reached]
                gate = fit_gate(self.recipe.wiring.screen, confidence, correct, weights)
                stage = stage.with_gate(gate)
            order = np.lexsort((correct, -confidence))  # So that no entry points to its row.
            confidence, correct = confidence[order], correct[order]
        layer, verdict = stage.cascade.layers[-1], self.judge(stage)
        record = LayerRecord(
            layer=len(stage.cascade.layers),
            rows=len(reached),
            columns=layer.importances.shape[1],
            trees=layer.n_trees,
            score=verdict.score,
            gate=gate,
            seconds=time.perf_counter() - started,
            confidence=confidence,
            correct=correct,
        )
        self.monitor.say(str(record))
        return stage, record, verdict

    def _add_layer(self, previous: Stage | None, survivors: Survivors, is_final: bool) -> Stage:
        rows, earlier, is_large = survivors.rows, None, self._is_large
        data = self._describe(previous, rows)
        if is_final and previous is not None:
            learners, blocks = [self.recipe.final_estimator], previous.cascade.layers[-1].blocks
        else:
            learners = self.recipe.learners_for(data, len(self.targets.labels), is_large)
            blocks = self.blocks.choose(data, rows)
            if previous is not None and self.recipe.blend_layers:
                earlier = previous.prediction.take(previous.survivors.rows.searchsorted(rows))
        inputs = [self.blocks.columns(block, rows) for block in blocks]
        data = replace(data, table=self.blocks.table(blocks[0], rows))
        if is_large and not is_final:
            learners = audition(learners, inputs, data, self.recipe)
        if not learners:
            raise _NoGainError
        layer, vectors = fit_learners(learners, blocks, inputs, data)
        layer, prediction = self._combine(layer, vectors, earlier, rows)
        return self._extend(previous, layer, survivors, vectors, prediction)

    def _combine(
        self, layer: Layer, vectors: Vectors, earlier: Answers | None, rows: NDArray[np.intp]
    ) -> tuple[Layer, Answers]:
        """Fit, on held-out vectors, how the layer makes its answer. Return it with the answers."""
        targets, is_regression = self.targets.take(rows), self.targets.is_regression
        if self.recipe.calibrate:
            before = None if earlier is None else earlier.of_learners
            panel = Panel(vectors, layer.floors(targets), before, targets, self.rng)
            blend, _ = panel.fit()
            if self.repeats.has_agreeing_twins and earlier is None:
                blend = trusting(blend, len(layer.forests))
            layer = replace(layer, blend=blend)
        answers, copies = layer.answer(vectors, None, earlier, is_regression), None
        if self.repeats.copies is not None and self.repeats.held_out_copies is not None:
            strength = self.repeats.copies.take(rows).fit_strength(answers.final, targets)
            if strength < math.inf:
                layer, copies = (
                    replace(layer, strength=strength),
                    self.repeats.held_out_copies.take(rows),
                )
                answers = layer.answer(vectors, copies, earlier, is_regression)
        if layer.blend is None and earlier is not None:
            layer = replace(layer, carry=fit_carry(answers.final, earlier.final, targets))
            answers = layer.answer(vectors, copies, earlier, is_regression)
        return layer, answers

    def _describe(self, previous: Stage | None, rows: NDArray[np.intp]) -> LayerData:
        layer, enhanced, prediction = 1, None, None
        if previous is not None:
            places = previous.survivors.rows.searchsorted(rows)
            layer = len(previous.cascade.layers) + 1
            enhanced = side_by_side(previous.vectors[places])
            prediction = previous.prediction.of_learners[places]
        self.monitor.begin_layer(layer)
        return LayerData(
            layer=layer,
            table=self.blocks.table(ORIGINAL, rows),
            targets=self.targets.take(rows),
            classes=self.classes,
            hold_out=self.hold_out.take(rows),
            enhanced=enhanced,
            prediction=prediction,
            rng=self.rng,
            n_jobs=self.n_jobs,
            monitor=self.monitor,
            budget=self.recipe.budget,
        )

    def _extend(
        self,
        previous: Stage | None,
        layer: Layer,
        survivors: Survivors,
        vectors: Vectors,
        prediction: Answers,
    ) -> Stage:
        layers = (layer,) if previous is None else (*previous.cascade.layers, layer)
        answers, exits = prediction, np.ones(len(vectors), np.int32)
        if previous is not None:
            answers, exits = Answers(*map(np.copy, previous.answers)), previous.exits.copy()
            reached = survivors.rows[survivors.waiting]
            exits[reached] = len(layers)
            for everyones, own in zip(answers, prediction, strict=True):
                everyones[reached] = own[survivors.waiting]
        blocks = self.blocks.blocks[: 1 + max(max(each.blocks) for each in layers)]
        # A memory says something of each row, so it is kept only if it is of use.
        memory = self.repeats.memory if min(each.strength for each in layers) < math.inf else None
        cascade = Cascade(tuple(blocks), layers, memory, self.targets.is_regression)
        return Stage(cascade, answers, exits, survivors, vectors, prediction)
