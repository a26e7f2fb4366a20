"""matplotlib plots of a fitted model, and of a comparison.

Each function draws on `ax`, or on a new figure that pyplot knows nothing of, and returns the axes.
"""

from df_models.plots.cascade import plot_confidence, plot_fitness, plot_importances, plot_layers
from df_models.plots.errors import plot_confusion, plot_hardness, plot_predictions, plot_residuals
from df_models.plots.probabilities import plot_calibration, plot_precision_recall, plot_review
from df_models.plots.ranks import plot_critical_difference

__all__ = [
    "plot_calibration",
    "plot_confidence",
    "plot_confusion",
    "plot_critical_difference",
    "plot_fitness",
    "plot_hardness",
    "plot_importances",
    "plot_layers",
    "plot_precision_recall",
    "plot_predictions",
    "plot_residuals",
    "plot_review",
]
