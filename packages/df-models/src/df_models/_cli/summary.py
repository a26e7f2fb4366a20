"""What `dforest fit` prints about the model that it trained."""

from sklearn.base import is_classifier

from cascade_core import TableEncoder
from df_models._data_files.source import listed
from df_models._evaluation.errors import ERROR_METRICS, errors_by_output
from df_models._evaluation.names import IN_PERCENT, NAMES, spelt
from df_models._evaluation.predictions import (
    HELD_OUT,
    Predictions,
    kept_predictions,
    predictions_of,
    target_names,
)
from df_models._models.base import AnyCascade
from df_models._support.wording import aligned

KINDS = {
    "number": "Numbers",
    "category": "Categories",
    "date": "Dates",
    "boolean": "Booleans",
    "text": "Free text",
    "empty": "Empty",
}


def fit_summary(model: AnyCascade, validation: str | None) -> str:
    """Describe a model's columns, and its results on held-out rows or on those of `validation`."""
    held_out = kept_predictions(model, HELD_OUT)
    seconds = sum(record.seconds for record in model.history_)
    title = "Held-out results: each training row, judged by trees that did not see it."
    judged = {"held-out": held_out}
    if validation:
        title = f"Validation results: {validation}, which the model did not learn from."
        judged = {"validation": predictions_of(model), **judged}
    results = _class_results(judged) if is_classifier(model) else _errors(judged, model)
    return "\n".join(
        [
            f"{type(model).__name__} on {len(held_out.true):,} rows: kept {model.n_layers_} of "
            f"{len(model.history_)} layers, grown in {seconds:.1f} s.",
            *_column_lines(model.encoder_),
            *("", title, "", results),
        ]
    )


def percent(share: float) -> str:
    """Spell a share in percent, without the sign."""
    return spelt("accuracy", share)


def _column_lines(encoder: TableEncoder) -> list[str]:
    names = {
        title: list(dict.fromkeys(c.name for c in encoder.columns_ if c.kind == kind))
        for kind, title in KINDS.items()
    }
    names["Left out"] = list(encoder.dropped_)
    return [f"{title}: {listed(found)}" for title, found in names.items() if found]


def _class_results(judged: dict[str, Predictions]) -> str:
    first = next(iter(judged.values()))
    header = ["class", "rows", "precision %", "recall %", "F1 %", "AUC %", "avg. precision %"]
    by_class = [
        [str(label), f"{rows:,}", *map(percent, shares)] for label, rows, shares in first.by_class()
    ]
    baseline = first.baseline()
    scores = [each.class_scores() for each in (*judged.values(), baseline)]
    overall = [
        [NAMES[key], *(spelt(key, each.get(key, float("nan"))) for each in scores)]
        for key in scores[0]
    ]
    titles = ["overall", *judged, f"always {str(baseline.predicted[0])!r:.30}"]
    positive = first.separation.positive
    of_whom = "the means over the classes" if positive is None else f"those of {str(positive)!r}"
    not_percent = " and ".join(NAMES[key] for key in scores[0] if key not in IN_PERCENT)
    note = (
        f"Scores are in percent, except {not_percent}, where lower is better.\n"
        f"The overall AUC and average precision are {of_whom}."
    )
    return "\n\n".join([aligned([header, *by_class]), aligned([titles, *overall]), note])


def _errors(judged: dict[str, Predictions], model: AnyCascade) -> str:
    every = judged | {"always the mean": next(iter(judged.values())).baseline()}
    errors = {rows: errors_by_output(each.true, each.predicted) for rows, each in every.items()}
    lines = [
        [f"{name}, {rows}", *(spelt(key, own[key][output]) for key in ERROR_METRICS)]
        for output, name in enumerate(target_names(model))
        for rows, own in errors.items()
    ]
    return aligned([["target", "R2", "RMSE", "MAE"], *lines])
