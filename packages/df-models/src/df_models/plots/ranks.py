"""The critical-difference plot."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from df_models._evaluation.ranking import Ranking
from df_models._support.wording import printable
from df_models.plots import style


def plot_critical_difference(ranking: Ranking, *, ax: Axes | None = None) -> Axes:
    """Draw the models along their mean ranks, joining those that Nemenyi's test cannot tell apart.

    Parameters
    ----------
    ranking : Ranking
        What ``compare(...).ranking()`` returns.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    ranks, cliques = ranking.mean_ranks, ranking.cliques()
    n_models = len(ranks)
    n_left = (n_models + 1) // 2
    bars_depth = 0.5 * len(cliques) + 0.5
    depth = bars_depth + n_left
    ax = style.axes_or_new(ax, width=8.5, height=1.0 + 0.24 * depth)

    for place, (model, rank) in enumerate(ranks.items()):
        # The better half leads off to the left, the rest to the right, and no two lines cross.
        left = place < n_left
        level = bars_depth + 0.5 + (place if left else n_models - 1 - place)
        end = 1 if left else n_models
        ax.plot([rank, rank, end], [0, level, level], color=style.INK, linewidth=0.8, clip_on=False)
        ax.annotate(
            f"{printable(model)} ({rank:.2f})",
            (end, level),
            xytext=(-5 if left else 5, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            parse_math=False,
            usetex=False,
        )
    for place, clique in enumerate(cliques, start=1):
        span = [ranks[clique[0]], ranks[clique[-1]]]
        ax.plot(span, [0.5 * place] * 2, color=style.BLUE, linewidth=3.5, clip_on=False)

    ax.set(xlim=(1, n_models), ylim=(depth, 0), yticks=[])
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_title(
        f"Mean rank. Critical difference {ranking.critical_difference:.2f} at {ranking.alpha:g}; "
        f"Friedman p = {ranking.p_value:.2g}",
        size=10,
    )
    return ax
