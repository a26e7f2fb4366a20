"""What `dforest fit` prints about the model that it trained."""

from collections.abc import Sequence

from sklearn import metrics
from sklearn.base import is_classifier

from cascade_core import TableEncoder
from df_models._data_files.source import listed
from df_models._evaluation.metrics import METRICS, Confusion
from df_models._evaluation.predictions import Predictions, predictions_of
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


def fit_summary(model: AnyCascade, target: Sequence[str]) -> str:
    """Describe the columns that a model reads, and how it does on held-out training rows."""
    held_out = predictions_of(model)
    seconds = sum(record.seconds for record in model.history_)
    return "\n".join(
        [
            f"{type(model).__name__} on {len(held_out.true):,} rows: kept {model.n_layers_} of "
            f"{len(model.history_)} layers, grown in {seconds:.1f} s.",
            *_column_lines(model.encoder_),
            "",
            "Held-out results: each training row, judged by trees that did not see it.",
            "",
            _class_results(held_out) if is_classifier(model) else _errors(held_out, target),
        ]
    )


def percent(share: float) -> str:
    """Spell a share in percent, without the sign."""
    return f"{100 * share:.1f}"


def _column_lines(encoder: TableEncoder) -> list[str]:
    names = {
        title: list(dict.fromkeys(c.name for c in encoder.columns_ if c.kind == kind))
        for kind, title in KINDS.items()
    }
    names["Left out"] = list(encoder.dropped_)
    return [f"{title}: {listed(found)}" for title, found in names.items() if found]


def _class_results(held_out: Predictions) -> str:
    confusion = Confusion.of(held_out.true, held_out.predicted)
    columns = confusion.support, confusion.precision, confusion.recall, confusion.f1
    by_class = [
        [str(label), f"{rows:,}", *map(percent, shares)]
        for label, rows, *shares in zip(confusion.classes, *columns, strict=True)
    ]
    overall = [[METRICS[key], percent(score)] for key, score in confusion.scores().items()]
    header = ["class", "rows", "precision %", "recall %", "F1 %"]
    return aligned([header, *by_class]) + "\n\n" + aligned([["overall", "%"], *overall])


def _errors(held_out: Predictions, target: Sequence[str]) -> str:
    measures = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    rows = [
        [name, *(f"{measure(true, predicted):.4g}" for measure in measures)]
        for name, true, predicted in zip(target, held_out.true.T, held_out.predicted.T, strict=True)
    ]
    return aligned([["target", "R2", "RMSE", "MAE"], *rows])
