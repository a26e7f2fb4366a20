"""Score classifiers on the same folds, and rank them across data sets."""

from df_models.comparison.folds import stratified_folds
from df_models.comparison.metrics import METRICS, Confusion
from df_models.comparison.ranking import Ranking
from df_models.comparison.results import Comparison, Run
from df_models.comparison.runner import compare

__all__ = ["METRICS", "Comparison", "Confusion", "Ranking", "Run", "compare", "stratified_folds"]
