"""`dforest predict`: stream a file through a saved model."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import is_classifier

from cascade_core import BaseCascadeClassifier, Table
from df_models._cli.arguments import PROBABILITY_NOTE, read_options
from df_models._cli.inputs import read_labelled
from df_models._cli.models import load_model
from df_models._cli.outputs import check_output
from df_models._data_files.datasets import read_batches
from df_models._data_files.writing import write_table
from df_models._models.base import Predictor
from df_models._support.progress import counting
from df_models._use.reasons import Reasons
from df_models._use.review import Recall, ReviewRule, results_for_review, warn_if_none_passes

log = logging.getLogger(__name__)

ROWS_EXPLAINED_AT_ONCE = 200
NOTABLE_SHARE = 0.02


def run(args: Namespace) -> None:
    """Carry out the command."""
    check_output(args.output, args.model, args.file, args.validation)
    model = load_model(args)
    names = [*args.id, *_result_names(model, args)]
    if len(set(names)) < len(names):
        raise ValueError(f"--id would give two columns of the output one name: {names}.")
    if args.proba and not np.array_equal(model.get_params().get("decision", "argmax"), "argmax"):
        log.info(PROBABILITY_NOTE)

    answers = _Answers(model, args)
    with counting("Predicting", "rows", shown=not args.quiet) as advance:
        n_rows = write_table(args.output, names, answers.batches(advance))
    if args.review and n_rows:
        log.info(_review_note(answers.n_marked[0], answers.n_marked[1], n_rows))
    if args.output:
        log.info(f"Wrote {n_rows:,} predictions to {args.output}.")


class _Answers:
    """Makes the output's columns."""

    def __init__(self, model: Predictor, args: Namespace) -> None:
        self._model, self._args = model, args
        self._review_rules = _review_rules(model, args)
        self._reasons = Reasons(model, args.reasons) if args.reasons else None
        self.n_marked = np.zeros(len(self._review_rules), int)

    def batches(self, advance: Callable[[int], object]) -> Iterator[list[pa.Array]]:
        """Yield them batch by batch, and at the end report on the whole file's gaps."""
        args, encoder, all_gaps = self._args, self._model.encoder_, None
        quoted = list(dict.fromkeys(c.name for c in encoder.columns_)) if args.reasons else []
        for X, carried, is_skipped in read_batches(
            args.file, read_options(args), encoder.columns_, [*args.id, *quoted], args.on_error
        ):
            table, gaps = encoder.transform_batch(X)
            all_gaps = gaps if all_gaps is None else all_gaps + gaps
            # Reasons take hundreds of predictions a row, so they are written as they come.
            step = ROWS_EXPLAINED_AT_ONCE if args.reasons else len(X)
            for first in range(0, len(X), step):
                rows = slice(first, first + step)
                texts = [column[rows] for column in carried]
                ids = [pa.array(column, pa.string()) for column in texts[: len(args.id)]]
                cells = dict(zip(quoted, texts[len(args.id) :], strict=True))
                part = Table(table.values[rows], table.columns)
                yield [*ids, *self._results(part, cells, is_skipped[rows])]
                advance(len(part.values))
        if all_gaps is not None and (drift := encoder.describe_drift(all_gaps)):
            log.warning(f"{args.file}: {drift}")

    def _results(
        self, table: Table, cells: dict[str, NDArray[Any]], is_skipped: NDArray[np.bool_]
    ) -> list[pa.Array]:
        model, n_rows = self._model, len(is_skipped)
        if is_classifier(model):
            proba = model.predict_proba(table)
            has_rule = isinstance(model, BaseCascadeClassifier)
            predicted = model.decide(proba) if has_rule else model.classes_[proba.argmax(axis=1)]
            answers = [predicted, *(proba.T if self._args.proba else ())]
        else:
            predicted = model.predict(table)
            answers = list(predicted.reshape(n_rows, -1).T)
        rows = pa.array(np.arange(n_rows), mask=is_skipped)  # A null takes a null.
        results = [pa.array(column.tolist()).take(rows) for column in answers]
        if self._review_rules:
            chosen = model.classes_.searchsorted(predicted)
            marked = [rule.marks(proba, chosen) | is_skipped for rule in self._review_rules]
            self.n_marked += np.sum(marked, axis=1)
            results.append(pa.array(marked[0]))
        if self._reasons:
            reasons = zip(*self._reasons.of(table.values, predicted, cells), strict=True)
            results += [pa.array(column, pa.string()).take(rows) for column in reasons]
        return results


def _result_names(model: Predictor, args: Namespace) -> list[str]:
    if is_classifier(model):
        names = ["prediction", *(f"proba_{label}" for label in model.classes_ if args.proba)]
    elif args.proba or args.review:
        option = "--proba" if args.proba else "--review"
        raise ValueError(f"{option} needs a classifier, and this model is a regressor.")
    else:
        numbers = range(1, len(model.scale_.centres) + 1)
        names = ["prediction"] if len(numbers) == 1 else [f"prediction_{i}" for i in numbers]
    reasons = [f"reason_{i + 1}" for i in range(args.reasons or 0)]
    return [*names, *["review"] * bool(args.review), *reasons]


def _review_rules(model: Predictor, args: Namespace) -> list[ReviewRule]:
    """Return the rule that was asked for, and that for the accuracy alone to compare it with."""
    if args.target and not args.validation:
        raise ValueError("--target names the labels of a --validation file, and there is none.")
    if not args.review:
        if args.review_recall or args.validation:
            raise ValueError("--review-recall and --validation only serve --review. Add it.")
        return []
    labelled = read_labelled(args.validation, model, args) if args.validation else ()
    known = results_for_review(model, *labelled)
    asked = ReviewRule.fit(known, args.review, _recall(args.review_recall))
    warn_if_none_passes(asked, known, args.review)
    return [asked, ReviewRule.fit(known, args.review, recall=0)]


def _review_note(n_marked: int, n_for_accuracy: int, n_rows: int) -> str:
    note = f"{n_marked:,} of {n_rows:,} rows ({n_marked / n_rows:.1%}) need review."
    if n_marked - n_for_accuracy > NOTABLE_SHARE * n_rows:
        note += (
            f" The accuracy alone would take {n_for_accuracy / n_rows:.1%}; the rest keep rare "
            "classes from slipping through. --review-recall sets how strictly."
        )
    return note


def _recall(given: list[tuple[str, float]]) -> Recall:
    by_label = dict(given)
    if "" in by_label and len(given) > 1:
        raise ValueError(
            "--review-recall takes one share for all classes, or LABEL=SHARE for some."
        )
    return by_label.get("", by_label or None)
