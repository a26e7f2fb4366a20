"""Plots of what a model gets wrong, on test rows or on its held-out training rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from cascade_core.toolkit import check_number
from df_models._evaluation.predictions import Predictions, class_predictions_of, predictions_of
from df_models._models.base import AnyCascade
from df_models.plots import style
from imbalance_resample import instance_hardness

_MOST_COUNTED_CLASSES = 15
_MOST_NAMED_CLASSES = 40
_MOST_POINTS = 2000


def plot_confusion(
    model: AnyCascade | Predictions,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the confusion matrix, shaded by the share of each true class so that rare ones show.

    Parameters
    ----------
    model : classifier
        A fitted model.
    X, y : table and array-like, optional
        Test rows. Without them, the model's validation rows or held-out training rows are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    predictions = class_predictions_of(model, X, y)
    confusion = predictions.confusion
    n_classes = len(confusion.classes)
    ax = style.axes_or_new(ax, height=min(3.2 + 0.12 * n_classes, 5.4))
    shares = confusion.counts / np.maximum(confusion.support, 1)[:, None]
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    if n_classes <= _MOST_COUNTED_CLASSES:
        for row, column in np.argwhere(confusion.counts).tolist():
            colour = "white" if shares[row, column] > 0.55 else style.INK
            count = str(confusion.counts[row, column])
            ax.text(column, row, count, ha="center", va="center", c=colour, size=8, in_layout=False)
    if n_classes <= _MOST_NAMED_CLASSES:
        crowded = n_classes * max(len(style.short(label)) for label in confusion.classes) > 45
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        style.name_ticks(ax.xaxis, confusion.classes, **slant)
        style.name_ticks(ax.yaxis, confusion.classes)
    ax.set(xlabel="Predicted class", ylabel="True class")
    return ax


def plot_hardness(
    model: AnyCascade | Predictions,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    top: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw the spread of each class's hardness, 1 − p(true class), the hardest class first.

    Parameters
    ----------
    model : classifier
        A fitted model.
    X, y : table and array-like, optional
        Test rows. Without them, the model's validation rows or held-out training rows are drawn.
    top : int, default=30
        The most classes to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    check_number("top", top, low=1, integer=True)
    predictions = class_predictions_of(model, X, y)
    labels, codes = np.unique(predictions.true, return_inverse=True)
    known = np.isin(labels, predictions.classes)[codes]
    hardness = np.ones(len(codes))  # A class that the model never met has probability 0.
    hardness[known] = instance_hardness(
        predictions.proba[known], predictions.true[known], predictions.classes
    )
    spreads = np.array(
        [np.percentile(hardness[codes == code], [5, 25, 50, 75, 95]) for code in range(len(labels))]
    )
    hardest = np.argsort(-spreads[:, 2], kind="stable")[:top]
    low, lower, median, upper, high = spreads[hardest].T
    places = np.arange(len(hardest))

    ax = style.axes_or_new(ax, height=style.height_for(len(hardest)))
    most = ax.hlines(places, low, high, color=style.GREY, linewidth=1)
    half = ax.hlines(places, lower, upper, color=style.PALE_BLUE, linewidth=9)
    (middle,) = ax.plot(median, places, "o", color=style.BLUE, markersize=5)
    style.name_ticks(ax.yaxis, labels[hardest])
    style.legend_above(ax, [middle, half, most], ["median", "half of the rows", "90% of them"])
    ax.set(xlabel="Hardness: 1 − p(true class)", xlim=(-0.02, 1.02), ylim=(len(places) - 0.5, -0.5))
    return ax


def plot_predictions(
    model: AnyCascade | Predictions,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    output: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a regressor's predictions against the true values, for up to 2,000 rows.

    Parameters
    ----------
    model : regressor
        A fitted model.
    X, y : table and array-like, optional
        Test rows. Without them, the model's validation rows or held-out training rows are drawn.
    output : int, default=0
        Which column of the targets to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    true, predicted = _one_output(model, X, y, output)
    shown = np.random.default_rng(0).permutation(len(true))[:_MOST_POINTS]
    ax = style.axes_or_new(ax)
    ax.plot(true[shown], predicted[shown], ".", color=style.BLUE, alpha=0.4, markeredgewidth=0)
    ends = [true.min(), true.max()]
    ax.plot(ends, ends, "--", color=style.ORANGE, linewidth=1)
    ax.set(xlabel="True value", ylabel="Prediction")
    return ax


def plot_residuals(
    model: AnyCascade | Predictions,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    output: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram of a regressor's errors. The parameters are those of `plot_predictions`."""
    true, predicted = _one_output(model, X, y, output)
    ax = style.axes_or_new(ax)
    ax.stairs(*np.histogram(predicted - true, bins=40), fill=True, color=style.PALE_BLUE)
    ax.axvline(0, linestyle="--", color=style.ORANGE, linewidth=1)
    ax.set(xlabel="Prediction − true value", ylabel="Rows")
    return ax


def _one_output(
    model: AnyCascade | Predictions, X: Any, y: ArrayLike | None, output: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    predictions = predictions_of(model, X, y)
    if len(predictions.classes):
        raise ValueError("This plot is for regressors; for a classifier, see plot_confusion.")
    check_number("output", output, low=0, high=predictions.true.shape[1] - 1, integer=True)
    return predictions.true[:, output], predictions.predicted[:, output]
