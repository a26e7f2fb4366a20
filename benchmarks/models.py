"""The models that the studies can name: ours, and the peers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gplearn.genetic import SymbolicTransformer
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from cascade_core import DecisionRuleClassifier
from df_models import (
    DBCForestClassifier,
    GCForestClassifier,
    GCForestCSClassifier,
    GCForestRegressor,
    MDGPForestClassifier,
)
from gp_features import GPFeatureConstructor

_CLASSES = {
    "mdgp": MDGPForestClassifier,
    "dbc": DBCForestClassifier,
    "gcforestcs": GCForestCSClassifier,
    "gcforest": GCForestClassifier,
}
DEFAULTS = {name: model() for name, model in _CLASSES.items()}
OURS = DEFAULTS | {f"{name}-published": model.as_published() for name, model in _CLASSES.items()}
OURS["mdgp-without-gp"] = MDGPForestClassifier(n_features_per_class=0)

PLAIN_PEERS = {
    "rf": RandomForestClassifier(200),
    "rf-balanced": RandomForestClassifier(200, class_weight="balanced"),
    "lightgbm": LGBMClassifier(n_jobs=1, verbose=-1),
    "lightgbm-balanced": LGBMClassifier(class_weight="balanced", n_jobs=1, verbose=-1),
}
PEERS = PLAIN_PEERS | {
    f"{name}+rule": DecisionRuleClassifier(estimator=peer) for name, peer in PLAIN_PEERS.items()
}
REGRESSORS = {
    "gcforest": GCForestRegressor(),
    "rf": RandomForestRegressor(200),
    "lightgbm": LGBMRegressor(n_jobs=1, verbose=-1),
}


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicPerClass(TransformerMixin, BaseEstimator):
    """gplearn's transformer with the budget of `GPFeatureConstructor`'s defaults.

    gplearn looks for correlation with a number, so each class gets a population of its own, with
    that class's indicator as its target.
    """

    random_state: int | None = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve the populations."""
        ours = GPFeatureConstructor()
        seeds = np.random.default_rng(self.random_state)
        fits = (
            delayed(
                SymbolicTransformer(
                    population_size=ours.population_size,
                    hall_of_fame=ours.population_size,
                    generations=ours.n_generations,
                    n_components=ours.n_features_per_class,
                    tournament_size=ours.tournament_size,
                    function_set=("add", "sub", "mul", "div", "sqrt", "neg"),
                    random_state=int(seeds.integers(2**31)),
                ).fit
            )(X, (y == label).astype(float))
            for label in np.unique(y)
        )
        self.transformers_ = Parallel(self.n_jobs)(fits)
        return self

    def transform(self, X: Any) -> Any:
        """Return every population's features, within the range that float32 learners accept."""
        features = np.hstack([transformer.transform(X) for transformer in self.transformers_])
        return np.nan_to_num(features).clip(-1e30, 1e30)
