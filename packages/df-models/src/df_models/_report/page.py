"""Gathers what the report shows, and fills its template."""

import os
from collections import Counter
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

import df_models.plots as plots
from df_models._evaluation.names import spelt
from df_models._evaluation.predictions import (
    HELD_OUT,
    TEST,
    VALIDATION,
    Predictions,
    kept_predictions,
    predictions_of,
    score_name,
    target_names,
)
from df_models._models.base import AnyCascade
from df_models._models.mdgp import MDGPForestClassifier
from df_models._report.figures import svg
from df_models._report.results import by_output, headlines, reviews
from df_models._support.atomic import replacing
from df_models._support.wording import printable

_FORMULAS_PER_CLASS = 3
_MOST_FORMULAS = 30


def write_report(
    model: AnyCascade, path: str | os.PathLike[str], X: Any = None, y: ArrayLike | None = None
) -> None:
    """Write one HTML page that shows how good a model is, what it relies on and how it grew.

    The page needs no other file, no network and no script. An earlier file at `path` is replaced
    only once the new one is whole.

    Parameters
    ----------
    model : estimator
        A fitted classifier or regressor of this package.
    path : str or path-like
        The file to write.
    X, y : table and array-like, optional
        Test rows on which to judge the model. Without them, it is judged on the validation rows of
        its fit if it had any, and else on its held-out training rows. The page says which.
    """
    check_is_fitted(model)
    if not isinstance(model, AnyCascade):
        raise ValueError(f"write_report takes a deep forest; got {type(model).__name__}.")
    with replacing(path) as draft:
        predictions = predictions_of(model, X, y)
        page = _template().render(
            model=model,
            name=type(model).__name__,
            is_classifier=is_classifier(model),
            target=", ".join(getattr(model, "target_names_", ())),
            predictions=predictions,
            score_name=score_name(model),
            formulas=_top_formulas(model),
            **_results(model, predictions),
        )
        draft.write_text(page, encoding="utf-8")


def _template() -> Any:
    environment = Environment(
        loader=PackageLoader("df_models._report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        count="{:,}".format,
        percent=lambda share: spelt("accuracy", share, sign="%"),
        figure="{:.4g}".format,
        text=lambda value: printable(str(value)),
    )
    rows = {"HELD_OUT": HELD_OUT, "VALIDATION": VALIDATION, "TEST": TEST}
    return environment.get_template("report.html", globals={"svg": svg, "plots": plots, **rows})


def _results(model: AnyCascade, predictions: Predictions) -> dict[str, Any]:
    held_out = headlines(kept_predictions(model, HELD_OUT))
    shared = {"headlines": headlines(predictions), "held_out": next(iter(held_out.values()))}
    if not is_classifier(model):
        return shared | {"targets": target_names(model), "by_output": by_output(predictions)}
    known = predictions_of(model)
    usual, unguarded = (reviews(known, predictions, recall) for recall in (None, 0))
    points = [(each.share, each.accuracy) for each in usual + unguarded if each.share < 1]
    return shared | {"reviews": usual, "unguarded_reviews": unguarded, "review_points": points}


def _top_formulas(model: AnyCascade) -> list[tuple[int, Any]]:
    """Return (layer, formula) for each class's most important formulas, the classes together."""
    by_layer = model.formulas_ if isinstance(model, MDGPForestClassifier) else {}
    # Layers may share their formulas. Each is shown once, at the first.
    firsts = {f.text: (layer, f) for layer in reversed(by_layer) for f in by_layer[layer]}
    every = firsts.values()
    taken: Counter[Any] = Counter()
    top = []
    for layer, formula in sorted(every, key=lambda pair: -pair[1].importance):
        taken[formula.label] += 1
        if formula.label is None or taken[formula.label] <= _FORMULAS_PER_CLASS:
            top.append((layer, formula))
    class_order = list(taken)
    return sorted(top[:_MOST_FORMULAS], key=lambda pair: class_order.index(pair[1].label))
