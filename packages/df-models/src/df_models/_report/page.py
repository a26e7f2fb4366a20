"""Gathers what the report shows, and fills its template."""

import os
from collections import Counter
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import ArrayLike
from sklearn import metrics
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

import df_models.plots as plots
from df_models._evaluation.metrics import METRICS, Confusion
from df_models._evaluation.predictions import Predictions, predictions_of, score_name
from df_models._models.base import AnyCascade
from df_models._models.mdgp import MDGPForestClassifier
from df_models._report.figures import svg
from df_models._support.atomic import replacing
from df_models._support.wording import printable

_FORMULAS_PER_CLASS = 3
_MOST_FORMULAS = 30


def write_report(
    model: AnyCascade, path: str | os.PathLike[str], X: Any = None, y: ArrayLike | None = None
) -> None:
    """Write one HTML page that shows how good a model is, how it grew and what it relies on.

    The page needs no other file, no network and no script. An earlier file at `path` is replaced
    only once the new one is whole.

    Parameters
    ----------
    model : estimator
        A fitted classifier or regressor of this package.
    path : str or path-like
        The file to write.
    X, y : table and array-like, optional
        Test rows on which to judge the model. Without them, it is judged on the held-out
        predictions of its training rows. The page says which.
    """
    check_is_fitted(model)
    if not isinstance(model, AnyCascade):
        raise ValueError(f"write_report takes a deep forest; got {type(model).__name__}.")
    with replacing(path) as draft:
        predictions = predictions_of(model, X, y)
        results = _class_results if is_classifier(model) else _regression_results
        page = _template().render(
            model=model,
            name=type(model).__name__,
            is_classifier=is_classifier(model),
            is_held_out=X is None,
            predictions=predictions,
            score_name=score_name(model),
            formulas=_top_formulas(model),
            **results(predictions),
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
        percent="{:.1%}".format,
        figure="{:.4g}".format,
        text=lambda value: printable(str(value)),
    )
    return environment.get_template("report.html", globals={"svg": svg, "plots": plots})


def _class_results(predictions: Predictions) -> dict[str, Any]:
    confusion = Confusion.of(predictions.true, predictions.predicted)
    columns = confusion.classes, confusion.support, confusion.precision, confusion.recall
    return {
        "headlines": {METRICS[key]: f"{score:.1%}" for key, score in confusion.scores().items()},
        "results": list(zip(*columns, confusion.f1, strict=True)),
    }


def _regression_results(predictions: Predictions) -> dict[str, Any]:
    # In units of each output's largest value, since the square of a huge error would overflow.
    units = np.abs(predictions.true).max(axis=0)
    units[units == 0] = 1
    pair = predictions.true / units, predictions.predicted / units
    each = {"multioutput": "raw_values"}
    by_output = {
        "R²": metrics.r2_score(*pair, **each),
        "root mean squared error": units * metrics.root_mean_squared_error(*pair, **each),
        "mean absolute error": units * metrics.mean_absolute_error(*pair, **each),
    }
    return {
        "headlines": {name: f"{np.mean(scores):.4g}" for name, scores in by_output.items()},
        "results": list(zip(*by_output.values(), strict=True)),
    }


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
