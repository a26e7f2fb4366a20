"""Plots of how far a classifier's probabilities can be trusted, and of what review would gain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike
from sklearn.metrics import precision_recall_curve

from cascade_core.toolkit import Floats, check_number
from df_models._evaluation.predictions import Predictions, class_predictions_of
from df_models._models.base import AnyCascade
from df_models.plots import style

_POINTS_IN_A_CURVE = 200
_FEWEST_ROWS = 20
"""A share of fewer rows is mostly noise."""
_CALIBRATION_BINS = 10


def plot_precision_recall(
    model: AnyCascade | Predictions,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    top: int = 6,
    ax: Axes | None = None,
) -> Axes:
    """Draw each class's precision against its recall, with a dot where the decision rule is.

    Parameters
    ----------
    model : classifier
        A fitted model.
    X, y : table and array-like, optional
        Test rows. Without them, the model's validation rows or held-out training rows are drawn.
    top : int, default=6
        The most classes to show: those with the most rows.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    check_number("top", top, low=1, integer=True)
    predictions = class_predictions_of(model, X, y)
    truth, chosen = map(predictions.numbered, (predictions.true, predictions.predicted))
    sizes = np.bincount(truth)[: len(predictions.classes)]
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(top, np.count_nonzero(sizes))])
    ax, lines = style.axes_or_new(ax, height=3.7), []
    for number in shown:
        is_own = truth == number
        precision, recall, _ = precision_recall_curve(is_own, predictions.proba[:, number])
        # The last point, of no recall, is only a convention.
        kept = np.unique(
            np.searchsorted(-recall[:-1], -np.linspace(0, 1, _POINTS_IN_A_CURVE)[1:], "right") - 1
        )
        lines += ax.plot(recall[kept], precision[kept], linewidth=1.5)
        if (picked := is_own[chosen == number]).size:
            ax.plot(picked.sum() / sizes[number], picked.mean(), "o", c=lines[-1].get_color())
    style.legend_above(ax, list(lines), predictions.classes[shown])
    _in_percent(ax, xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.03))
    return ax


def plot_calibration(
    model: AnyCascade | Predictions,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw how often a class is true against the probability that it was given.

    Of two classes, the one that is looked for is drawn; more are pooled. The bars are 95%
    intervals. The parameters are those of `plot_confusion`.
    """
    predictions = class_predictions_of(model, X, y)
    proba, positive = predictions.proba, predictions.separation.positive
    is_true = predictions.numbered(predictions.true)[:, None] == np.arange(proba.shape[1])
    drawn = slice(None) if positive is None else predictions.classes.tolist().index(positive)
    proba, is_true = proba[:, drawn].ravel(), is_true[:, drawn].ravel()
    bins = np.minimum(proba * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
    counts = np.bincount(bins)
    given, found = (
        np.bincount(bins, each)[counts > 0] / counts[counts > 0] for each in (proba, is_true)
    )

    ax = style.axes_or_new(ax, height=3.7)
    (ideal,) = ax.plot([0, 1], [0, 1], "--", color=style.GREY, linewidth=1)
    ax.vlines(given, *_wilson_interval(found, counts[counts > 0]), color=style.PALE_BLUE, lw=3)
    (line,) = ax.plot(given, found, "o-", color=style.BLUE, markersize=4)
    style.legend_above(
        ax, [line, ideal], ["all classes" if positive is None else positive, "ideal"]
    )
    limits = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.03)}
    _in_percent(ax, xlabel="Probability given", ylabel="Share that was true", **limits)
    return ax


def _wilson_interval(shares: Floats, counts: Any) -> tuple[Floats, Floats]:
    pull = 1.96**2 / counts
    centres = (shares + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
    return centres - reach, centres + reach


def plot_review(
    model: AnyCascade | Predictions,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    points: Sequence[tuple[float, float]] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draw the accuracy of the other rows against the share sent for review, least sure first.

    `points` are pairs of share and accuracy to mark. The other parameters are those of
    `plot_confusion`.
    """
    predictions = class_predictions_of(model, X, y)
    truth, chosen = map(predictions.numbered, (predictions.true, predictions.predicted))
    confidence = predictions.proba[np.arange(len(chosen)), chosen]
    # Rows that tie are reviewed together: their order may tell of their labels.
    _, level, sizes = np.unique(-confidence, return_inverse=True, return_counts=True)
    n_passing, n_right = sizes.cumsum(), np.bincount(level, truth == chosen).cumsum()
    wanted = np.linspace(min(_FEWEST_ROWS, len(truth)), len(truth), _POINTS_IN_A_CURVE)
    kept = np.unique(n_passing.searchsorted(wanted))

    ax = style.axes_or_new(ax, height=3.7)
    shares, accuracy = 1 - n_passing[kept] / len(truth), n_right[kept] / n_passing[kept]
    legend = {"least sure first": ax.plot(shares, accuracy, color=style.BLUE)[0]}
    if points:
        legend["the table's settings"] = ax.plot(*np.transpose(points), "o", color=style.ORANGE)[0]
    style.legend_above(ax, list(legend.values()), legend)
    low = min(ax.get_ylim()[0], 0.99)
    limits = {"xlim": (-0.02, 1.02), "ylim": (low, 1 + (1 - low) / 30)}
    _in_percent(ax, xlabel="Rows sent for review", ylabel="Accuracy of the others", **limits)
    return ax


def _in_percent(ax: Axes, **settings: Any) -> None:
    ax.set(**settings)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
