"""Plots of how a cascade grew, and of what it relies on."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from cascade_core.toolkit import check_choice, check_number
from df_models._evaluation.predictions import column_names, score_name
from df_models._models.base import AnyCascade
from df_models._models.mdgp import MDGPForestClassifier
from df_models.plots import style

_FEWEST_ROWS_IN_A_BIN = 15
_MOST_NAMED_POPULATIONS = 10


def plot_layers(model: AnyCascade, *, ax: Axes | None = None) -> Axes:
    """Draw the score after each layer, over bars of the rows that reached it.

    Parameters
    ----------
    model : estimator
        A fitted model. Layers that it grew and then cut off are grey.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    check_is_fitted(model)
    layers, rows, scores, kept = np.array(
        [(record.layer, record.rows, record.score, record.kept) for record in model.history_]
    ).T
    ax = style.axes_or_new(ax)
    bars = ax.bar(layers, rows, 0.6, color=np.where(kept, style.PALE_BLUE, "#e2e8f0").tolist())
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Layer", ylabel="Rows", xlim=(0.4, len(layers) + 0.6))

    right = ax.twinx()
    right.plot(layers, scores, "o--", color=style.GREY)
    (line,) = right.plot(layers[kept > 0], scores[kept > 0], "o-", color=style.BLUE)
    right.set_ylabel(score_name(model), color=style.BLUE)
    right.tick_params(color=style.GREY, labelcolor=style.BLUE, labelsize=9)
    right.ticklabel_format(axis="y", useOffset=False)
    right.margins(y=0.3)
    right.set_frame_on(False)

    legend = {"score": line, "rows in the layer": bars[0]}
    if not kept[-1]:
        legend["layer cut off"] = bars[-1]
    style.legend_above(ax, list(legend.values()), legend)
    return ax


def plot_confidence(
    model: AnyCascade, *, layer: int = 1, n_bins: int = 40, ax: Axes | None = None
) -> Axes:
    """Draw a layer's held-out accuracy in bins of falling confidence, and its gate.

    Parameters
    ----------
    model : classifier
        A fitted model.
    layer : int, default=1
        The layer, counted from 1.
    n_bins : int, default=40
        The most bins to draw. Rows of equal confidence always share a bin.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    check_is_fitted(model)
    check_number("layer", layer, low=1, high=len(model.history_), integer=True)
    check_number("n_bins", n_bins, low=1, integer=True)
    record = model.history_[layer - 1]
    if record.confidence is None or record.correct is None:
        raise ValueError("This plot is for classifiers: a regressor has no confidence.")
    order = np.argsort(-record.confidence)
    confidence, correct = record.confidence[order], record.correct[order]
    edges = _bin_edges(confidence, n_bins)
    accuracy, mean_confidence = (
        np.add.reduceat(values, edges[:-1], dtype=float) / np.diff(edges)
        for values in (correct, confidence)
    )

    ax = style.axes_or_new(ax)
    centres = (edges[:-1] + edges[1:]) / 2
    legend: dict[str, Any] = {
        "accuracy": ax.stairs(accuracy, edges, fill=True, color=style.PALE_BLUE),
        "confidence": ax.plot(centres, mean_confidence, ".-", color=style.BLUE, markersize=4)[0],
    }
    if record.gate is not None:
        n_passing = int(np.sum(confidence >= record.gate))
        label = f"gate at {record.gate:.3f}" if n_passing else "no row passes the gate"
        legend[label] = ax.axvline(n_passing, color=style.ORANGE, linestyle="--", clip_on=False)
    style.legend_above(ax, list(legend.values()), legend)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    floor = max(0, min(accuracy.min(), mean_confidence.min()) - 0.1)
    ax.set(xlabel=f"Rows in layer {layer}, most confident first")
    ax.set(xlim=(0, edges[-1]), ylim=(floor, 1 + (1 - floor) / 50))
    return ax


def _bin_edges(falling: NDArray[np.floating], n_bins: int) -> NDArray[np.intp]:
    """Cut sorted confidences into even bins, each stretched to the end of a run of ties."""
    n_rows = len(falling)
    n_bins = max(1, min(n_bins, n_rows // _FEWEST_ROWS_IN_A_BIN))
    last_rows = np.arange(1, n_bins + 1) * n_rows // n_bins - 1
    return np.union1d(0, np.searchsorted(-falling, -falling[last_rows], side="right"))


def plot_fitness(model: AnyCascade, *, layer: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the best fitness of each GP population by generation, and the mean of all programs.

    Parameters
    ----------
    model : MDGPForestClassifier
        A fitted model.
    layer : int, optional
        A key of ``model.fitness_logs_``; by default the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    check_is_fitted(model)
    logs = model.fitness_logs_ if isinstance(model, MDGPForestClassifier) else {}
    if not logs:
        raise ValueError("This model has no layer with constructed features.")
    layer = min(logs) if layer is None else layer
    check_choice("layer", layer, list(logs))
    # A population that has stopped repeats its last fitness. Draw until all have stopped.
    changes = np.flatnonzero(np.diff(logs[layer], axis=1).any(axis=(0, 2)))
    best, mean = logs[layer][:, : 2 + changes.max(initial=0)].T
    generations = np.arange(1, len(best) + 1)

    ax = style.axes_or_new(ax)
    lines = ax.plot(generations, best, ".-", linewidth=1.2, markersize=3)
    if best.shape[1] == len(model.classes_) <= _MOST_NAMED_POPULATIONS:
        labels = list(model.classes_)
    else:
        for line in lines:
            line.set(color=style.BLUE, alpha=0.5)
        lines, labels = lines[:1], ["a population's best"]
    lines += ax.plot(generations, mean.mean(axis=1), "--", color=style.INK, linewidth=1.2)
    style.legend_above(ax, lines, [*labels, "mean of all programs"])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel=f"Generation, before layer {layer}", ylabel="Best fitness", ylim=(0, None))
    return ax


def plot_importances(model: AnyCascade, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """Draw the importances of the user's own columns, the largest first.

    Parameters
    ----------
    model : estimator
        A fitted model.
    top : int, default=15
        The most columns to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    check_is_fitted(model)
    check_number("top", top, low=1, integer=True)
    importances, names = model.feature_importances_, column_names(model)
    largest = np.argsort(-importances, kind="stable")[:top]
    ax = style.axes_or_new(ax, height=style.height_for(len(largest)))
    ax.barh(range(len(largest)), importances[largest], 0.65, color=style.BLUE)
    style.name_ticks(ax.yaxis, [names[column] for column in largest])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Share of the importance", xlim=(0, None), ylim=(len(largest) - 0.5, -0.5))
    return ax
