"""What every metric is called in a table, how it is spelt, and which way is better."""

from df_models._evaluation.errors import ERROR_METRICS
from df_models._evaluation.metrics import METRICS
from df_models._evaluation.probabilities import PROBABILITY_METRICS

NAMES = METRICS | PROBABILITY_METRICS | ERROR_METRICS
LOWER_IS_BETTER = {"log_loss", "rmse", "mae"}
IN_PERCENT = {*METRICS, "roc_auc", "average_precision"}


def spelt(metric: str, score: float, *, sign: str = "", digits: int = 4) -> str:
    """Spell a score, with `sign` after it if it is in percent. A dash stands for none."""
    if score != score:
        return "-"
    if metric in IN_PERCENT:
        return f"{100 * score:.1f}{sign}"
    if metric == "log_loss":
        return f"{score:.3f}"
    return f"{score:,.0f}" if 10**digits <= abs(score) < 1e12 else f"{score:.{digits}g}"
