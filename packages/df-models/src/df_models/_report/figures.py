"""The report's plots, as SVG that goes straight into the page."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Text stays text, which keeps the page small and searchable and lets the browser pick the fonts.
# The salt makes the SVG's ids, and so the page, the same on every run.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "report", "axes.labelsize": 9.5}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def svg(plot: Callable[..., Axes], subject: Any, **options: Any) -> Markup:
    """Return ``plot(subject, **options)`` as an ``<svg>`` element, whatever the user's style is."""
    document = io.StringIO()
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # matplotlib's font only measures the text; the browser has fonts for the other scripts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = plot(subject, **options).figure
        assert isinstance(figure, Figure)
        figure.savefig(document, format="svg", metadata=_NO_METADATA)
    text = document.getvalue()
    return Markup(text[text.index("<svg") :])  # matplotlib has escaped the labels.
