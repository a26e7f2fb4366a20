"""The scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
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
    require,
)
from gp_features._deap.logbook import to_logbook
from gp_features._deap.primitives import is_primitive_set, primitive_set, read_primitives
from gp_features._deap.seeds import check_formulas, read_formulas
from gp_features._deap.toolbox import ToolboxBreeder, check_toolbox
from gp_features._deap.vocabulary import Vocabulary
from gp_features._estimator.features import collect_features
from gp_features._formulas.formula import Formula
from gp_features._programs.nodes import MAX_SIZE, arity
from gp_features._programs.operators import DEFAULT_OPERATORS, OPERATORS
from gp_features._programs.terminals import fit_terminals
from gp_features._search.breeding import Breeder, Rules
from gp_features._search.climbing.finalists import with_guards
from gp_features._search.climbing.search import climb
from gp_features._search.goals import read_goals, read_rows
from gp_features._search.published import evolve
from gp_features._search.selection import choose, draw_probe
from gp_features._search.task import Data, Outcome, Plan, Population

_SEARCHES = {"climbing": climb, "published": evolve}


@dataclass(kw_only=True, eq=False, repr=False)
class GPFeatureConstructor(
    ReadsTables, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Build features by genetic programming, with one population for each class.

    A population evolves formulas that tell its class from the rest. Each generation breeds children
    and tries small changes to its best formulas, which are scored by what they explain less their
    length. A formula is kept only if it also holds on rows that the search did not see. Constants
    are left out, and so are columns that order the rows as another does.

    Parameters
    ----------
    search : {"climbing", "published"}, default="climbing"
        "published" is the plain evolution of MDGP-Forest (Lin, Xu, Liu and Chen, Pattern
        Recognition 170, 2026): fitness is a formula's share of one tree's decrease in impurity, and
        the fittest of the last generation are kept without proof.
    population_size : int, default=50
        Programs in each population.
    n_generations : int, default=20
        The most generations, counting the first. Climbing stops once it no longer gains.
    n_features_per_class : int, default=10
        The most features that a population gives. In the published search as many of its fittest,
        up to half of it, pass unchanged into each next generation.
    crossover_rate, mutation_rate : float, default=0.5 and 0.2
        The chances that a child takes a subtree from a second parent, and a new random subtree.
    tournament_size : int, default=3
        A parent is the fittest of this many, drawn at random.
    max_depth : int, default=5
        The most operators between a program's root and a leaf.
    max_size : int, default=25
        The most nodes in a program, from 3 to 255.
    operators : sequence of str or deap.gp.PrimitiveSet
        By default "add", "sub", "mul", "quotient", "min", "max", "power", "square", "cube", "sqrt",
        "abs", "exp", "ln", "sin" and "cos". There are also "neg"; "div", which is
        a / sqrt(1 + b**2); "log", which is log(abs(a) + 1e-6); and "ratio", which is a / b with
        1e-6 for a b nearer to zero. The primitives of a set are functions of whole columns.
    scaling : {"none", "minmax", "magnitude"}, default="none"
        Read each numeric column in its own units, map it to [0, 1], or divide it by its largest
        absolute value.
    toolbox : deap.base.Toolbox, optional
        Its `select`, `mate` and `mutate`, whichever it has, replace ours.
    initial_formulas : list, optional
        Members of every first generation: text such as "w / h**2", `Formula` objects or DEAP trees.
    per_class : bool, default=True
        False merges the populations into one, as large and with as many features as all together,
        which is scored on all classes or outputs at once.
    max_rows : int or None, default=3000
        Score each population on a sample of this many rows, which keeps rare classes whole.
    max_context : int or None, default=64
        A class's population sees only this many context columns, the most correlated with its
        target. Context grows with the classes, so unbounded work would grow with their square.
    balanced : bool, default=False
        Give each class the same total weight in the fitness.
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
    logbook_ : deap.tools.Logbook
        The best and the mean fitness of each population's generations.
    primitive_set_ : deap.gp.PrimitiveSet
        The operators, and an argument for each column. It compiles `Formula.to_deap()`.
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
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (600, 6))
    >>> y = X[:, 0] * X[:, 1] / X[:, 2] > 3
    >>> gp = GPFeatureConstructor(random_state=0).fit(X, y)
    >>> print(max(gp.formulas_, key=lambda formula: formula.importance))
    x0 * x1 / x2
    """

    search: str = "climbing"
    population_size: int = 50
    n_generations: int = 20
    n_features_per_class: int = 10
    crossover_rate: float = 0.5
    mutation_rate: float = 0.2
    tournament_size: int = 3
    max_depth: int = 5
    max_size: int = 25
    operators: Any = DEFAULT_OPERATORS
    scaling: str = "none"
    toolbox: Any = None
    initial_formulas: Sequence[Any] | None = None
    per_class: bool = True
    max_rows: int | None = 3000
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
            The rows' weights in the fitness.
        context : array of shape (n_rows, n_context_columns), optional
            What is known already, such as a model's held-out probabilities. A feature counts only
            for what these columns do not say, so there may be no features at all.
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
        vocabulary = Vocabulary(self.operators, terminals, columns)
        n_merged = 1 if self.per_class else targets.n_outputs
        plan = self._plan(vocabulary, n_merged, seed=populations[0].seed % 2**32)
        monitor = monitor or Monitor(self.verbose)
        with monitor.watching():
            known, probe = self._read_context(context, n_rows), draw_probe(counted, rng)
            data = Data(matrix, terminals, vocabulary.primitives, known, targets, probe)
            outcomes = self._evolve(data, plan, populations, monitor)
        chosen = choose([outcome.candidates for outcome in outcomes], plan.n_features)
        if is_plain := self.search == "climbing":
            chosen = [with_guards(own, data, self.max_size) for own in chosen]
        self.features_ = collect_features(
            chosen,
            outcomes,
            data,
            vocabulary,
            labels=labels,
            n_generations=self.n_generations,
            is_plain=is_plain,
        )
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

    @property
    def logbook_(self) -> Any:
        """A DEAP logbook, with an entry for each generation of each population."""
        check_is_fitted(self)
        return to_logbook(self.features_.records())

    @property
    def primitive_set_(self) -> Any:
        """A DEAP primitive set, with an argument for each column."""
        check_is_fitted(self)
        return primitive_set(self.operators, self.encoder_)

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, perhaps read from a file, is safe to use."""
        require(hasattr(self, "features_"), "the constructor is not fitted")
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
        check_choice("scaling", self.scaling, ("none", "minmax", "magnitude"))
        check_choice("search", self.search, tuple(_SEARCHES))
        check_choice("target_type", self.target_type, ("auto", "classes", "numbers"))
        if not isinstance(self.verbose, bool):
            check_number("verbose", self.verbose, low=0, integer=True)
        if min(map(arity, self._operator_nodes())) >= self.max_size:
            raise ValueError("max_size must exceed the arguments of at least one of operators.")
        check_toolbox(self.toolbox)
        check_formulas(self.initial_formulas, self.population_size)

    def _operator_nodes(self) -> list[int]:
        if is_primitive_set(self.operators):
            return [primitive.node for primitive in read_primitives(self.operators)]
        if not isinstance(self.operators, list | tuple) or not self.operators:
            raise ValueError(
                "operators must be a list of names or a deap.gp.PrimitiveSet; got "
                f"{self.operators!r}."
            )
        for name in self.operators:
            check_choice("Each of operators", name, OPERATORS)
        return [OPERATORS[name] for name in self.operators]

    def _plan(self, vocabulary: Vocabulary, n_merged: int, seed: int) -> Plan:
        # Plain ints and floats, so that the kernels are compiled for one signature.
        rules = Rules(
            operators=np.array(self._operator_nodes(), np.int64),
            terminal_starts=vocabulary.terminals.starts(),
            max_depth=int(self.max_depth),
            max_size=int(self.max_size),
            tournament_size=int(self.tournament_size),
            crossover_rate=float(self.crossover_rate),
            mutation_rate=float(self.mutation_rate),
            constants=np.array(vocabulary.constants(seed), np.int64),
        )
        return Plan(
            rules=rules,
            make_breeder=(
                Breeder
                if self.toolbox is None
                else partial(ToolboxBreeder, self.toolbox, vocabulary)
            ),
            initial=read_formulas(self.initial_formulas or (), vocabulary, rules),
            population_size=n_merged * self.population_size,
            n_generations=self.n_generations,
            n_features=n_merged * self.n_features_per_class,
            max_rows=self.max_rows,
            max_context=self.max_context,
            balanced=self.balanced,
        )

    def _read_context(self, context: ArrayLike | None, n_rows: int) -> NDArray[Any]:
        if context is None:
            return np.empty((0, n_rows), np.uint8)
        values = check_array(context, ensure_all_finite="allow-nan", input_name="context")
        if len(values) != n_rows:
            raise ValueError(f"context has {len(values)} rows, but X has {n_rows}.")
        if self.search == "published":
            return bin_columns(values, self.n_jobs)[1]
        return np.asarray(values.T)

    def _evolve(
        self, data: Data, plan: Plan, populations: list[Population], monitor: Monitor
    ) -> list[Outcome]:
        monitor.stage("GP populations", len(populations))
        outcomes = []
        for outcome in map_tasks(_SEARCHES[self.search], (data, plan), populations, self.n_jobs):
            outcomes.append(outcome)
            monitor.advance()
            if self.verbose:
                monitor.say(f"Evolved population {len(outcomes)} of {len(populations)}.")
        return outcomes
