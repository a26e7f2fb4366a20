"""MDGP-Forest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from cascade_core import BaseCascadeClassifier, Wiring
from cascade_core.toolkit import Floats, check_choice, check_number
from df_models._models.base import DeepForest
from df_models._models.mdgp_constructor import MDGPConstructor
from gp_features import Formula, GPFeatureConstructor
from gp_features.toolkit import PUBLISHED_OPERATORS, ConstructedFeatures, primitive_set, to_logbook
from imbalance_resample import OVAHardnessResampler


@dataclass(kw_only=True, eq=False, repr=False)
class MDGPForestClassifier(DeepForest, BaseCascadeClassifier):
    """MDGP-Forest: a cascade that evolves features for each class. For imbalanced classes.

    After the first layer, every class gets a one-against-the-rest copy of the data without its easy
    rows, and a population of formulas evolves on each copy. From Lin, Xu, Liu and Chen,
    Pattern Recognition 170, 112070, 2026.

    By default `predict` decides for macro-F1, so it may pick a class that is not the most probable.

    Parameters
    ----------
    search : {"climbing", "published"}
        "climbing" improves formulas step by step, and keeps those that add to the layer before on
        rows that it did not see. Later layers share them. "published" is the paper's evolution,
        run anew for each layer.
    population_size : int
        The formulas in each class's population.
    n_generations : int
        The most generations, counting the first.
    n_features_per_class : int
        The most evolved columns that a class gives a layer. 0 switches the evolution off.
    crossover_rate, mutation_rate : float
        The chances that a child takes a subtree from a second parent, and a new random subtree.
    operators : sequence of str or deap.gp.PrimitiveSet
        What formulas are made of; `gp_features.GPFeatureConstructor` lists the choices.
    scaling : {"none", "minmax", "magnitude"}
        Formulas read each column in its own units, mapped to [0, 1], or divided by its largest
        absolute value.
    toolbox : deap.base.Toolbox, optional
        Its `select`, `mate` and `mutate`, whichever it has, replace ours.
    initial_formulas : list, optional
        Members of every first generation: text such as "w / h**2", `Formula` objects or DEAP trees.
    max_gp_features : int or None
        With many classes, each gets fewer features, down to one, so that a layer has at most this
        many. More would crowd its other columns out.
    max_gp_rows : int or None
        Each population is scored on at most this many rows.
    per_class : bool
        False evolves one population for all classes: the paper's ablation No_MD.
    resampling : {"hardness", "random", "none"}
        How the copies are undersampled. The last two are the ablations D-RUS and No_HR.
    hardness_threshold : float
        A row is easy if some class has a held-out probability above 1 minus this.
    construct_first_layer : bool
        Evolve features for layer 1 too. Without `keep_original`, this is the ablation No_OF.
    keep_original : bool
        Layers read the original columns beside the evolved ones.
    screen : Screen, optional
        Lets confident rows leave after a layer, as the screeners of `confidence_screening` do.

    Attributes
    ----------
    formulas_ : dict of int to list of Formula
        By layer, the formulas of its evolved columns. Empty if none was worth keeping.
    logbook_ : deap.tools.Logbook
        The best and the mean fitness of each generation, by layer and population.
    primitive_set_ : deap.gp.PrimitiveSet
        The operators, and an argument for each column. It compiles `Formula.to_deap()`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = MDGPForestClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.93
    True
    """

    PUBLISHED: ClassVar[Mapping[str, Any]] = {
        "learners": ("random", "random", "extra", "extra"),
        "n_estimators": 50,
        "cv": 5,
        "scoring": "f1_macro",
        "decision": "argmax",
        "keep_original": False,
        "max_gp_features": None,
        "max_gp_rows": None,
        "search": "published",
        "operators": PUBLISHED_OPERATORS,
        "scaling": "minmax",
        "max_layers": 20,
    }

    scoring: str | Callable[..., float] = "brier_skill"
    decision: str | ArrayLike = "f1_macro"
    noisy_leaf_size: int = 8
    max_layers: int = 3
    patience: int = 1
    tol: float = 0

    search: str = "climbing"
    population_size: int = 50
    n_generations: int = 20
    n_features_per_class: int = 10
    crossover_rate: float = 0.5
    mutation_rate: float = 0.2
    operators: Any = GPFeatureConstructor.operators
    scaling: str = "none"
    toolbox: Any = None
    initial_formulas: Sequence[Any] | None = None
    max_gp_features: int | None = 100
    max_gp_rows: int | None = 3000
    per_class: bool = True
    resampling: str = "hardness"
    hardness_threshold: float = 0.05
    construct_first_layer: bool = False
    keep_original: bool = True
    screen: Any = None

    def wiring(self) -> Wiring:
        """Return the resampler and GP as a constructor, and the screen if there is one."""
        check_choice("resampling", self.resampling, ("hardness", "random", "none"))
        check_number("hardness_threshold", self.hardness_threshold, low=0, high=0.5)
        check_number("max_gp_rows", self.max_gp_rows, low=2, integer=True, optional=True)
        check_number("max_gp_features", self.max_gp_features, low=1, integer=True, optional=True)
        check_number("n_features_per_class", self.n_features_per_class, low=0, integer=True)
        for name in ("construct_first_layer", "keep_original"):
            check_choice(name, getattr(self, name), (False, True))
        gp = GPFeatureConstructor(
            search=self.search,
            population_size=self.population_size,
            n_generations=self.n_generations,
            n_features_per_class=max(1, self.n_features_per_class),
            crossover_rate=self.crossover_rate,
            mutation_rate=self.mutation_rate,
            operators=self.operators,
            scaling=self.scaling,
            toolbox=self.toolbox,
            initial_formulas=self.initial_formulas,
            max_rows=self.max_gp_rows,
            per_class=self.per_class,
        )
        gp.check_parameters()
        if self.n_features_per_class == 0:
            return Wiring((), self.screen)
        evolution = MDGPConstructor(
            gp=gp,
            resampler=OVAHardnessResampler(
                threshold=self.hardness_threshold, strategy=self.resampling
            ),
            max_features=self.max_gp_features,
            keeps_input=self.keep_original,
            first_layer=1 if self.construct_first_layer else 2,
        )
        return Wiring((evolution,), self.screen)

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
    def fitness_logs_(self) -> dict[int, Floats]:
        """By each search's layer: best and mean fitness, of shape (populations, generations, 2)."""
        return {layer: features.fitness_log for layer, features in self._searches()}

    @property
    def logbook_(self) -> Any:
        """A DEAP logbook, with an entry for each generation of each layer's populations."""
        by_layer = ((layer, features.records()) for layer, features in self._searches())
        return to_logbook([{"layer": layer, **each} for layer, own in by_layer for each in own])

    @property
    def primitive_set_(self) -> Any:
        """A DEAP primitive set, with an argument for each column."""
        return primitive_set(self.operators, self.encoder_)

    def _searches(self) -> Iterator[tuple[int, ConstructedFeatures]]:
        """Yield each search once, with the first layer that reads its features."""
        first_layers: dict[ConstructedFeatures, int] = {}
        for layer, features, _ in self._evolved():
            if first_layers.setdefault(features, layer) == layer:
                yield layer, features

    def _evolved(self) -> Iterator[tuple[int, ConstructedFeatures, Floats]]:
        for layer, step, importances in self.constructed_columns():
            if isinstance(step, ConstructedFeatures):
                yield layer, step, importances
