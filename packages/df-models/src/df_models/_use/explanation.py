"""A model's contributions in the form that shap plots."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier

from cascade_core.toolkit import given_cells
from df_models._evaluation.predictions import column_names, target_names
from df_models._models.base import Predictor
from df_models._support.wording import printable, shortened
from df_models._use.contributions import Contributions

if TYPE_CHECKING:
    import shap

_LONGEST_IN_A_PLOT = 40


def explain(model: Predictor, X: Any, *, background: Any = None) -> "shap.Explanation":
    """Say what each of your columns adds to the model's answer for each row.

    The contributions are Shapley values, estimated from a few hundred predictions for each row.
    With the base value they add up exactly to `predict_proba`, or to a regressor's `predict`. A row
    gets the same ones every time, whichever rows come with it.

    Parameters
    ----------
    model : estimator
        A fitted or loaded deep forest, or a binned forest.
    X : table
        The rows to explain, as you would give them to `predict`.
    background : table, optional
        The rows to compare with, of which up to 100 are used. By default they are made-up rows,
        kept in the model, whose columns are spread as in training.

    Returns
    -------
    shap.Explanation
        Of shape (rows, columns, classes) for a classifier, so that ``explanation[0, :, "severe"]``
        is one row and one class. For a regressor it is (rows, columns), or (rows, columns, outputs)
        if `y` had two dimensions. Its ``data`` has your own cells.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from df_models import GCForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GCForestClassifier(max_layers=1, random_state=0).fit(X, y)
    >>> explain(model, X[:5]).shape
    (5, 4, 3)
    """
    try:
        import shap
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            'explain needs shap, which the extra "explain" installs: pip install shap'
        ) from error
    contributions = Contributions(model, background)
    values = contributions.of(model.encoder_.transform(X))
    base = np.tile(contributions.base, (len(values), 1))
    outputs = None
    if is_classifier(model):
        outputs = list(map(str, model.classes_))
    elif model.scale_.is_flat:
        values, base = values[:, :, 0], base[:, 0]
    else:
        outputs = target_names(model)
    cells = given_cells(model.encoder_, X)
    return shap.Explanation(
        values,
        base_values=base,
        data=cells,
        display_data=np.frompyfunc(_for_a_plot, 1, 1)(cells) if cells.dtype == object else None,
        feature_names=column_names(model),
        output_names=outputs,
    )


def _for_a_plot(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # matplotlib would read what stands between two dollar signs as mathematics.
    return printable(shortened(cell, _LONGEST_IN_A_PLOT)).replace("$", r"\$")
