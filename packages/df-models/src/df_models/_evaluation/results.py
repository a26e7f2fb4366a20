"""What a comparison found, as numbers and as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cascade_core.toolkit import Floats, check_choice
from df_models._evaluation.names import LOWER_IS_BETTER, NAMES, spelt
from df_models._evaluation.ranking import Ranking
from df_models._evaluation.scoring import TIMES
from df_models._support.wording import aligned

_LEGEND = (
    "After ± is the standard deviation over repeats, if there are several. Times are for one fold."
)
_LEGEND_OF_CLASSES = (
    "Recalls, and the scores above log loss, are in percent. For log loss, lower is better.\n"
    "G-mean is the square root of macro recall times macro specificity.\n"
)


@dataclass(frozen=True)
class Run:
    """One model's result on one repeat of one data set's folds.

    Attributes
    ----------
    data, model : str
        The names of the data set and the model.
    repeat : int
        Counted from 0.
    scores : dict of str to float
        The metrics of the folds' pooled predictions, and the mean ``fit_seconds`` and
        ``predict_seconds`` of a fold.
    recalls : dict of str to float
        Each class's recall. A regressor has none.
    """

    data: str
    model: str
    repeat: int
    scores: dict[str, float]
    recalls: dict[str, float]


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`. Print it for the tables.

    Attributes
    ----------
    runs : tuple of Run
        Every result. ``Comparison(a.runs + b.runs)`` joins two comparisons.
    metric : str, optional
        What the methods go by unless they are told: the first of `compare`'s `scoring`. Without
        it, that is ``"f1_macro"``, or ``"r2"`` for regressors.
    """

    runs: tuple[Run, ...]
    metric: str | None = None

    @property
    def metrics(self) -> list[str]:
        """The keys of the scores that any run has, apart from the times."""
        keys = dict.fromkeys(key for run in self.runs for key in run.scores if key not in TIMES)
        return [*(key for key in NAMES if key in keys), *(key for key in keys if key not in NAMES)]

    @property
    def models(self) -> list[str]:
        """The models' names, in the order given."""
        return list(dict.fromkeys(run.model for run in self.runs))

    @property
    def data_sets(self) -> list[str]:
        """The data sets' names, in the order given."""
        return list(dict.fromkeys(run.data for run in self.runs))

    def mean(self, metric: str | None = None) -> Floats:
        """Return the means over repeats, of shape (n_data_sets, n_models); NaN where none ran.

        `metric` is one of `metrics`, ``"fit_seconds"`` or ``"predict_seconds"``.
        """
        return np.array([[_mean(cell) for cell in row] for row in self._cells(metric)])

    def spread(self, metric: str | None = None) -> Floats:
        """Return the standard deviations over repeats, like `mean`; NaN for a single repeat."""
        return np.array([[_spread(cell) for cell in row] for row in self._cells(metric)])

    def recalls(self, data: str | None = None) -> dict[str, dict[str, float]]:
        """Return each class's mean recall under each model, on `data` (by default the first)."""
        data = self.data_sets[0] if data is None else data
        check_choice("data", data, self.data_sets)
        found: dict[str, dict[str, list[float]]] = {}
        for run in self.runs:
            if run.data == data:
                for label, recall in run.recalls.items():
                    found.setdefault(label, {}).setdefault(run.model, []).append(recall)
        return {
            label: {model: _mean(recalls) for model, recalls in by_model.items()}
            for label, by_model in found.items()
        }

    def ranking(self, metric: str | None = None, alpha: float = 0.05) -> Ranking:
        """Rank the models by `metric`, over the data sets that all of them ran on."""
        metric = self._chosen(metric)
        sign = -1 if metric in LOWER_IS_BETTER else 1
        return Ranking.of(sign * self._shared_means(metric), self.models, alpha)

    def records(self) -> list[dict[str, Any]]:
        """Return one flat dict for each run, ready for ``pandas.DataFrame`` or a CSV writer."""
        return [
            {"data": run.data, "model": run.model, "repeat": run.repeat, **run.scores}
            for run in self.runs
        ]

    def table(self, metric: str | None = None) -> str:
        """Return each data set's scores and recalls as text, then the ranks by `metric`."""
        metric, has_classes = self._chosen(metric), any(run.recalls for run in self.runs)
        parts = []
        for data in self.data_sets:
            parts.append(self._score_table(data))
            if has_classes:
                parts.append(self._recall_table(data))
        if min(self._shared_means(metric).shape) > 1:
            parts.append(self._rank_table(metric))
        return "\n\n".join([*parts, _LEGEND_OF_CLASSES * has_classes + _LEGEND])

    def __repr__(self) -> str:
        return self.table()

    def _values(self, data: str, model: str, metric: str) -> list[float]:
        runs = (run for run in self.runs if (run.data, run.model) == (data, model))
        return [run.scores[metric] for run in runs if metric in run.scores]

    def _chosen(self, metric: str | None, *others: str) -> str:
        metric = metric or self.metric or ("r2" if "r2" in self.metrics else "f1_macro")
        check_choice("metric", metric, list(dict.fromkeys([*self.metrics, *NAMES, *others])))
        return metric

    def _cells(self, metric: str | None) -> list[list[list[float]]]:
        metric, models = self._chosen(metric, *TIMES), self.models
        return [[self._values(data, model, metric) for model in models] for data in self.data_sets]

    def _shared_means(self, metric: str) -> Floats:
        means = self.mean(metric)
        return np.asarray(means[~np.isnan(means).any(axis=1)])

    def _score_table(self, data: str) -> str:
        rows = [[data, *self.models]]
        for metric in self.metrics:
            cells = (_cell(metric, self._values(data, m, metric)) for m in self.models)
            rows.append([NAMES.get(metric, metric), *cells])
        for key, name in TIMES.items():
            seconds = (_mean(self._values(data, m, key)) for m in self.models)
            rows.append([name, *(f"{value:.3f}" for value in seconds)])
        return aligned(rows)

    def _recall_table(self, data: str) -> str:
        rows = [["recall of class", *self.models]]
        for label, recalls in self.recalls(data).items():
            rows.append([label, *(spelt("accuracy", recalls.get(m, np.nan)) for m in self.models)])
        return aligned(rows)

    def _rank_table(self, metric: str) -> str:
        ranking = self.ranking(metric)
        means = dict(zip(self.models, self._shared_means(metric).mean(axis=0), strict=True))
        rows = [["across data sets", "mean rank", f"mean {NAMES.get(metric, metric)}"]]
        rows += [
            [m, f"{rank:.2f}", spelt(metric, means[m])] for m, rank in ranking.mean_ranks.items()
        ]
        return (
            f"{aligned(rows)}\n"
            f"Friedman test: chi-square {ranking.statistic:.2f}, p = {ranking.p_value:.3g}. "
            f"Nemenyi critical difference at {ranking.alpha:g}: {ranking.critical_difference:.2f}."
        )


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else np.nan


def _spread(values: Sequence[float]) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else np.nan


def _cell(metric: str, values: Sequence[float]) -> str:
    mean = spelt(metric, _mean(values))
    return f"{mean} ± {spelt(metric, _spread(values), digits=2)}" if len(values) > 1 else mean
