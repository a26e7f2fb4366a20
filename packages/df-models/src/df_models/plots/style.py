"""The plots' common look, and how they show text that comes from the user."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from df_models._support.wording import printable

BLUE = "#2b6cb0"
PALE_BLUE = "#bcd4ee"
ORANGE = "#c05621"
GREY = "#a0aec0"
INK = "#2d3748"

_LONGEST_LABEL = 24


def axes_or_new(ax: Axes | None, width: float = 5.4, height: float = 3.4) -> Axes:
    """Return `ax`, or the axes of a new figure of the given size in inches."""
    if ax is None:
        ax = Figure(figsize=(width, height), layout="constrained").add_subplot()
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set_color(GREY)
        ax.tick_params(color=GREY, labelcolor=INK, labelsize=9)
    return ax


def height_for(n_bars: int) -> float:
    """Return the height in inches of a figure with so many horizontal bars."""
    return max(3.4, 0.8 + 0.2 * n_bars)


def short(label: object) -> str:
    """Return a label on one line, without its middle if it would crowd the plot out."""
    text, half = printable(str(label)), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def name_ticks(axis: Axis, labels: Iterable[object], **style: Any) -> None:
    """Put `labels` at 0, 1, 2 and so on, as plain text even if they hold dollar signs."""
    texts = [short(label) for label in labels]
    axis.set_ticks(range(len(texts)), texts, parse_math=False, usetex=False, **style)


def legend_above(ax: Axes, handles: list[Any], labels: Iterable[object]) -> None:
    """Put a legend of plain text above the axes, where it hides no data."""
    # matplotlib would skip labels that start with an underscore, so they go in afterwards.
    legend = ax.legend(
        handles,
        [""] * len(handles),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        frameon=False,
        fontsize=9,
        handlelength=1.2,
        columnspacing=1.2,
        borderpad=0,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=short(label), parse_math=False, usetex=False)
