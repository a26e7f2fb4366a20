"""The scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from cascade_core import Monitor
from cascade_core.toolkit import (
    Floats,
    ReadsTables,
    bin_columns,
    check_choice,
    check_number,
    check_weights,
    draw_seed,
    learn_table,
    map_tasks,
)
from gp_features._estimator.features import collect_features
from gp_features._formulas.formula import Formula
from gp_features._programs.nodes import MAX_SIZE, OPERATORS, PUBLISHED_OPERATORS
from gp_features._programs.terminals import Terminals, fit_terminals
from gp_features._search.breeding import Rules
from gp_features._search.evolution import Data, Outcome, Plan, Population, evolve
from gp_features._search.goals import read_goals, read_rows
from gp_features._search.selection import choose, draw_probe


@dataclass(kw_only=True, eq=False, repr=False)
class GPFeatureConstructor(
    ReadsTables, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Build features by genetic programming, with one population for each class.

    A population evolves formulas that tell its class from the rest. In each generation one decision
    tree is grown on all their columns, and a formula's fitness is its share of that tree's decrease
    in impurity. The fittest of the last generation become the features, leaving out constants and
    columns that order the rows as another does. The defaults are those of MDGP-Forest (Lin, Xu, Liu
    and Chen, Pattern Recognition 170, 2026).

    Parameters
    ----------
    population_size : int, default=50
        Programs in each population.
    n_generations : int, default=20
        Generations scored, counting the first, random one.
    n_features_per_class : int, default=10
        The most features that a population gives. As many of its fittest, up to half of it, pass
        unchanged into each next generation.
    crossover_rate, mutation_rate : float, default=0.5 and 0.2
        The chances that a child takes a subtree from a second parent, and a new random subtree.
    tournament_size : int, default=3
        A parent is the fittest of this many, drawn at random.
    max_depth : int, default=5
        The most operators between a program's root and a leaf.
    max_size : int, default=25
        The most nodes in a program, from 3 to 255.
    operators : sequence of str, default=("add", "sub", "mul", "div", "sqrt", "neg")
        "div" is a / sqrt(1 + b**2), and "sqrt" is sqrt(abs(a)). There are also "min", "max", "log",
        which is log(abs(a) + 1e-6), and "ratio", which is a / b with 1e-6 for a b nearer to zero.
    scaling : {"minmax", "magnitude"}, default="minmax"
        Map each numeric column to [0, 1], or divide it by its largest absolute value. The latter
        shifts nothing, so products and ratios keep their physical meaning.
    per_class : bool, default=True
        False merges the populations into one, as large and with as many features as all together,
        which is scored on all classes or outputs at once.
    max_rows : int, optional
        Score each population on a sample of this many rows, which keeps rare classes whole.
    max_context : int or None, default=64
        A class's population sees only this many context columns, the most correlated with its
        target. Context grows with the classes, so unbounded work would grow with their square.
    balanced : bool, default=False
        Give each class the same total weight in the fitness tree.
    target_type : {"auto", "classes", "numbers"}, default="auto"
        Numbers get a population for each output. "auto" takes `y` for numbers if it has several
        columns or fractions, or if a classifier would refuse it as a quantity.
    random_state : int or RandomState, optional
        One value gives the same features for any `n_jobs`.
    n_jobs : int, optional
        Populations that evolve at once, on threads or on the active joblib back end.
    verbose : int, default=0
        Report each finished population on stderr.

    Attributes
    ----------
    formulas_ : list of Formula
        The formula of each output column.
    features_ : ConstructedFeatures
        The fitted programs, and the fitness of each generation.
    encoder_ : TableEncoder
        How the input table is read.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> gp = GPFeatureConstructor(n_features_per_class=2, random_state=0)
    >>> gp.fit_transform(X, y).shape
    (150, 6)
    >>> [formula.label for formula in gp.formulas_]
    [0, 0, 1, 1, 2, 2]
    """

    population_size: int = 50
    n_generations: int = 20
    n_features_per_class: int = 10
    crossover_rate: float = 0.5
    mutation_rate: float = 0.2
    tournament_size: int = 3
    max_depth: int = 5
    max_size: int = 25
    operators: Sequence[str] = PUBLISHED_OPERATORS
    scaling: str = "minmax"
    per_class: bool = True
    max_rows: int | None = None
    max_context: int | None = 64
    balanced: bool = False
    target_type: str = "auto"
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        context: ArrayLike | None = None,
        rows: Sequence[ArrayLike] | None = None,
        classes: ArrayLike | None = None,
        monitor: Monitor | None = None,
    ) -> Self:
        """Evolve the features.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_rows, n_columns)
            May hold missing cells, and in a DataFrame text, categories and dates.
        y : array of shape (n_rows,) or (n_rows, n_outputs)
            Class labels or numbers.
        sample_weight : array of shape (n_rows,), optional
            The rows' weights in the fitness tree.
        context : array of shape (n_rows, n_context_columns), optional
            Columns that stand beside the programs in the fitness tree and win its ties, such as a
            model's held-out probabilities. A feature scores only for what they do not already say.
        rows : list of arrays of int, optional
            The rows on which each population is scored. One whose rows hold nothing to tell apart
            gives no features.
        classes : array, optional
            The class of each population. By default, the sorted labels of `y`.
        monitor : cascade_core.Monitor, optional
            Is told as populations finish, and may end the fit when its time is up.

        Returns
        -------
        self
        """
        self.check_parameters()
        rng = np.random.default_rng(draw_seed(self.random_state))
        self.__dict__.pop("features_", None)  # If this fit fails, they must not meet a new encoder.
        self.encoder_, (matrix, columns) = learn_table(X)
        n_rows = matrix.shape[0]
        weights = check_weights(sample_weight, n_rows)
        targets, labels = read_goals(y, weights, self.target_type, classes)
        labels = labels if self.per_class else (None,)
        populations = [
            Population(output if self.per_class else None, own_rows, int(rng.integers(2**63)))
            for output, own_rows in enumerate(read_rows(rows, len(labels), n_rows))
        ]
        counted = np.flatnonzero(weights)  # A row of no weight has no say in the scaling either.
        terminals = fit_terminals(matrix, counted, columns, self.scaling)
        plan = self._plan(terminals, n_merged=1 if self.per_class else targets.n_outputs)
        monitor = monitor or Monitor(self.verbose)
        with monitor.watching():
            codes = self._bin_context(context, n_rows)
            data = Data(matrix, terminals, codes, targets, draw_probe(counted, rng))
            outcomes = self._evolve(data, plan, populations, monitor)
        chosen = choose([outcome.candidates for outcome in outcomes], plan.n_features)
        fitness_log = np.stack([outcome.fitness_log for outcome in outcomes])
        self.features_ = collect_features(chosen, terminals, columns, labels, fitness_log)
        return self

    def transform(self, X: Any) -> Floats:
        """Compute the features, which are always finite.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        check_is_fitted(self)
        return self.features_.transform(self._read_table(X))

    @property
    def formulas_(self) -> list[Formula]:
        """The formula of each output column."""
        check_is_fitted(self)
        return self.features_.formulas()

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, perhaps read from a file, is safe to use."""
        self.features_.check(len(self.encoder_.columns_))

    @property
    def _n_features_out(self) -> int:
        return len(self.features_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "features_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter, as `fit` does, but before any work."""
        sizes = ("population_size", "n_features_per_class", "tournament_size")
        for name in (*sizes, "n_generations", "max_depth"):
            check_number(name, getattr(self, name), low=1, integer=True)
        for name in ("crossover_rate", "mutation_rate"):
            check_number(name, getattr(self, name), low=0, high=1)
        for name in ("per_class", "balanced"):
            check_choice(name, getattr(self, name), (True, False))
        check_number("max_size", self.max_size, low=3, high=MAX_SIZE, integer=True)
        check_number("max_rows", self.max_rows, low=2, integer=True, optional=True)
        check_number("max_context", self.max_context, low=1, integer=True, optional=True)
        check_choice("scaling", self.scaling, ("minmax", "magnitude"))
        check_choice("target_type", self.target_type, ("auto", "classes", "numbers"))
        if not isinstance(self.verbose, bool):
            check_number("verbose", self.verbose, low=0, integer=True)
        if not isinstance(self.operators, list | tuple) or not self.operators:
            raise ValueError(f"operators must be a list of names; got {self.operators!r}.")
        for name in self.operators:
            check_choice("Each of operators", name, OPERATORS)

    def _plan(self, terminals: Terminals, n_merged: int) -> Plan:
        # Plain ints and floats, so that the kernels are compiled for one signature.
        rules = Rules(
            operators=np.array([OPERATORS[name] for name in self.operators]),
            terminal_starts=terminals.starts(),
            max_depth=int(self.max_depth),
            max_size=int(self.max_size),
            tournament_size=int(self.tournament_size),
            crossover_rate=float(self.crossover_rate),
            mutation_rate=float(self.mutation_rate),
        )
        return Plan(
            rules=rules,
            population_size=n_merged * self.population_size,
            n_generations=self.n_generations,
            n_features=n_merged * self.n_features_per_class,
            max_rows=self.max_rows,
            max_context=self.max_context,
            balanced=self.balanced,
        )

    def _bin_context(self, context: ArrayLike | None, n_rows: int) -> NDArray[np.uint8]:
        if context is None:
            return np.empty((0, n_rows), np.uint8)
        values = check_array(context, ensure_all_finite="allow-nan", input_name="context")
        if len(values) != n_rows:
            raise ValueError(f"context has {len(values)} rows, but X has {n_rows}.")
        return bin_columns(values, self.n_jobs)[1]

    def _evolve(
        self, data: Data, plan: Plan, populations: list[Population], monitor: Monitor
    ) -> list[Outcome]:
        monitor.stage("GP populations", len(populations))
        outcomes = []
        for outcome in map_tasks(evolve, (data, plan), populations, self.n_jobs):
            outcomes.append(outcome)
            monitor.advance()
            if self.verbose:
                monitor.say(f"Evolved population {len(outcomes)} of {len(populations)}.")
        return outcomes
