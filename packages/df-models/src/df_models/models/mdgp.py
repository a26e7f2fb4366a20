"""MDGP-Forest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cascade_core import BaseCascadeClassifier, Constructor, Wiring, check_choice, check_number
from df_models.models.base import DeepForest
from df_models.models.mdgp_constructor import MDGPConstructor
from df_models.models.ridge import RidgeConstructor
from gp_features import ConstructedFeatures, Formula, GPFeatureConstructor
from imbalance_resample import OVAHardnessResampler


@dataclass(kw_only=True, eq=False, repr=False)
class MDGPForestClassifier(DeepForest, BaseCascadeClassifier):
    """MDGP-Forest."""

    PUBLISHED: ClassVar[Mapping[str, Any]] = {
        "n_estimators": 50,
        "cv": 5,
        "group_repeats": False,
        "decision": "argmax",
        "keep_original": False,
        "max_gp_rows": None,
        "require_signal": False,
        "blend_layers": False,
        "ridge_scores": False,
        "operators": GPFeatureConstructor.operators,
        "scaling": "minmax",
        "max_layers": 20,
        "patience": 1,
        "n_generations": 20,
    }

    scoring: str | Callable[..., float] = "f1_macro"
    decision: str | ArrayLike = "f1_macro"
    max_layers: int = 3

    population_size: int = 50
    n_generations: int = 20
    n_features_per_class: int = 10
    crossover_rate: float = 0.5
    mutation_rate: float = 0.2
    operators: Sequence[str] = ("add", "sub", "mul", "ratio")
    scaling: str = "magnitude"
    max_gp_rows: int | None = 1000
    per_class: bool = True
    resampling: str = "hardness"
    hardness_threshold: float = 0.05
    construct_first_layer: bool = False
    keep_original: bool = True
    ridge_scores: bool = True
    screen: Any = None

    def wiring(self) -> Wiring:
        """Return the resampler and GP as a constructor, and the screen if there is one."""
        check_choice("resampling", self.resampling, ("hardness", "random", "none"))
        check_number("hardness_threshold", self.hardness_threshold, low=0, high=0.5)
        check_number("max_gp_rows", self.max_gp_rows, low=2, integer=True, optional=True)
        for name in ("construct_first_layer", "keep_original", "ridge_scores"):
            check_choice(name, getattr(self, name), (False, True))
        gp = GPFeatureConstructor(
            population_size=self.population_size,
            n_generations=self.n_generations,
            n_features_per_class=self.n_features_per_class,
            crossover_rate=self.crossover_rate,
            mutation_rate=self.mutation_rate,
            operators=self.operators,
            scaling=self.scaling,
            max_rows=self.max_gp_rows,
            per_class=self.per_class,
        )
        gp.check_parameters()
        constructors: list[Constructor] = [RidgeConstructor()] if self.ridge_scores else []
        constructors += [
            MDGPConstructor(
                gp=gp,
                resampler=OVAHardnessResampler(
                    threshold=self.hardness_threshold, strategy=self.resampling
                ),
                keeps_input=self.keep_original,
                first_layer=1 if self.construct_first_layer else 2,
            )
        ]
        return Wiring(tuple(constructors), self.screen)

    @property
    def formulas_(self) -> dict[int, list[Formula]]:
        """By layer: the formulas of its evolved columns, and their importance in its forests."""
        return {
            layer: [
                replace(formula, importance=importance)
                for formula, importance in zip(features.formulas(), shares.tolist(), strict=True)
            ]
            for layer, features, shares in self._evolved()
        }

    @property
    def fitness_logs_(self) -> dict[int, NDArray[np.float64]]:
        """By layer: the best and the mean fitness, of shape (populations, generations, 2)."""
        return {layer: features.fitness_log for layer, features, _ in self._evolved()}

    def _evolved(self) -> Iterator[tuple[int, ConstructedFeatures, NDArray[np.float64]]]:
        for layer, step, importances in self.constructed_columns():
            if isinstance(step, ConstructedFeatures):
                yield layer, step, importances
