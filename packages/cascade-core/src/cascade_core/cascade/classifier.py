"""The cascade as a classifier."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from cascade_core.base import check_classes
from cascade_core.cascade.estimator import BaseCascade, as_chain
from cascade_core.cascade.growth import Stage
from cascade_core.cascade.scoring import Scorer
from cascade_core.cascade.seams import Wiring
from cascade_core.checks import check_weights, require, require_array
from cascade_core.decision import DecisionRule, check_decision, fit_rule
from cascade_core.labels import match_labels, read_labels, weigh_classes
from cascade_core.partitions import over_partitions
from cascade_core.tables.encoder import fit_table
from cascade_core.trees.targets import Targets

Floats = NDArray[np.float64]


@dataclass(kw_only=True, eq=False, repr=False)
class BaseCascadeClassifier(ClassifierMixin, BaseCascade):
    """The base of every cascade classifier. `CascadeClassifier` describes its parameters."""

    scoring: str | Callable[..., float] = "accuracy"
    decision: str | ArrayLike = "argmax"
    class_weight: dict[Any, float] | str | None = None

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Grow the cascade.

        Parameters
        ----------
        X : table
            An array, a sparse matrix, or a pandas or polars frame as it is.
        y : labels
            Text, integers or booleans.
        sample_weight : array, optional
            Follows its row through trees, folds, gates, constructors and scores.
        groups : array, optional
            Rows of one group, such as a patient, are held out together.
        X_val, y_val : optional
            A validation set, which then decides when to stop.
        """
        rng = self._begin_fit()
        recipe = self._read_recipe("predict_proba", is_validated=X_val is not None)
        scorer = Scorer(self.scoring)
        table = fit_table(self, X)
        classes, labels = read_labels(y, table.values.shape[0])
        self.classes_, self.training_labels_ = classes, labels
        check_decision(self.decision, len(classes))
        weights = check_weights(sample_weight, len(labels))
        weights = weigh_classes(self.class_weight, classes, labels, weights)
        validation = self._read_validation(X_val, y_val)
        if validation is not None:
            val_labels = match_labels(y_val, classes, validation.shape[0])
        rules: dict[int, DecisionRule] = {}

        def judge(stage: Stage) -> float:
            rule = fit_rule(self.decision, stage.answers, labels, weights)
            rules[len(stage.cascade.layers)] = rule
            if validation is None:
                return scorer.of_classes(stage.answers, rule, classes, labels, weights)
            proba, _ = stage.cascade.predict(validation, self.n_jobs)
            return scorer.of_classes(proba, rule, classes, val_labels, np.ones(len(proba)))

        targets = Targets.of_classes(labels, len(classes), weights)
        proba = self._grow(recipe, table, targets, groups, judge, rng).answers
        self.rules_ = tuple(rules[depth + 1] for depth in range(self.n_layers_))
        self.held_out_proba_ = proba
        self.held_out_score_ = scorer.of_classes(proba, self.rules_[-1], classes, labels, weights)
        return self

    @over_partitions
    def predict_proba(self, X: Any) -> Floats:
        """Return each row's class probabilities, in the order of `classes_`.

        The decision rule does not change them, so `predict` may pick a less probable class.
        """
        return self._answer(X)

    @over_partitions
    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class, chosen by the decision rule."""
        proba = self._answer(X)
        return np.asarray(self.classes_[self.rules_[-1].choose(proba)])

    def decide(self, proba: ArrayLike) -> NDArray[Any]:
        """Return the classes that the decision rule picks from these probabilities."""
        check_is_fitted(self)
        proba = np.asarray(proba, np.float64)
        if proba.ndim != 2 or proba.shape[1] != len(self.classes_):
            raise ValueError(
                f"proba needs {len(self.classes_)} columns; its shape is {proba.shape}."
            )
        return np.asarray(self.classes_[self.rules_[-1].choose(proba)])

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield the probabilities of the cascade cut after each of its layers."""
        return self._answer_by_layer(X)

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """Yield the predictions of the cascade cut after each of its layers."""
        for depth, proba in enumerate(self._answer_by_layer(X)):
            yield self.classes_[self.rules_[depth].choose(proba)]

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is safe to use."""
        n_classes = check_classes(self.classes_)
        n_rows = self._check_cascade(n_classes, is_regression=False)
        require(len(self.rules_) == self.n_layers_, "a layer has no decision rule")
        for rule in self.rules_:
            rule.check(n_classes)
        labels = self.training_labels_
        require_array("held_out_proba_", self.held_out_proba_, np.float64, n_rows, n_classes)
        require_array("training_labels_", labels, np.int32, n_rows)
        require(0 <= labels.min() <= labels.max() < n_classes, "a training label is unknown")


@dataclass(kw_only=True, eq=False, repr=False)
class CascadeClassifier(BaseCascadeClassifier):
    """Layers of forests, each reading the columns and the class vectors of the layer before.

    Layers are added while a score on held-out predictions improves, and the cascade is then cut
    back to its best layer. Every deep forest of this project has these parameters, apart from the
    first three, and these attributes.

    Parameters
    ----------
    constructor : Constructor or list of them, optional
        Makes each layer's columns. In a list, each reads what the ones before it left.
    screen : Screen, optional
        Lets confident rows leave after a layer, as the screeners of `confidence_screening` do.
    max_tree_growth : float
        As rows leave, forests get up to this many times `n_estimators` trees.
    learners : list
        What each layer has: "random", "extra" or "completely_random" for one of our forests, a
        `BinnedForestClassifier` for one with its own settings, or any scikit-learn classifier.
        Those others are fitted out of fold, and get medians for missing cells if they need them.
    n_estimators, max_depth, min_samples_split, min_samples_leaf, max_features
        For each forest named in `learners`, as in scikit-learn.
    min_weight_fraction_leaf : float
        Likewise.
    noisy_leaf_size : int
        From layer 2 on, a leaf has at least this many rows times (1 - R²)², where R² is that of
        the layer before. So clean data gets full trees, and noisy data smaller ones.
    final_estimator : classifier or forest kind, optional
        Makes the prediction from the best layer's columns and class vectors.
    cv : None, int or splitter
        How training rows are held out: None for out of bag, else out of fold. A splitter must
        hold out every row once, as for `cross_val_predict`.
    group_repeats : bool
        Hold identical rows out together, and remember their labels outside the trees. Without it,
        such rows make held-out scores too good from layer 2 on.
    require_signal : bool
        If layer 1 does no better than chance, keep a later one only if it explains a quarter of
        the variance. Stacking alone can lift a held-out score on noise by several points.
    blend_layers : bool
        Mix each layer's answer with that of the layer before, in the proportion that has the least
        held-out squared error.
    scoring : str or scorer
        Decides when to stop: any scikit-learn scorer, or "brier_skill". That is the R² of the
        probabilities, which is steadier than a count of hits where classes are small.
    max_layers, patience, tol
        Growth stops at `max_layers`, or after `patience` layers that do not raise the best score by
        more than `tol`.
    max_time : float, optional
        Seconds after which the layer in hand is dropped and the best cascade so far is kept.
        Layer 1 and a final estimator are always finished.
    decision : {"argmax", "f1_macro", "balanced_accuracy"} or array
        How `predict` picks a class from the probabilities: the largest, the best for that metric,
        or the least expected cost under a matrix `costs[true, predicted]` in the order of
        `classes_`. `predict_proba` is not affected.
    class_weight : dict or "balanced", optional
        Multiplies `sample_weight`.
    random_state, n_jobs, verbose
        As in scikit-learn. The model does not depend on `n_jobs`.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    history_ : list of LayerRecord
        Rows, score, gate and time of every layer grown.
    held_out_proba_, held_out_exit_layer_ : arrays
        For each training row, its probabilities from trees that did not see it, and the layer that
        gave them.
    held_out_score_ : float
        Their score, by `scoring`.
    training_labels_ : array
        Each training row's index into `classes_`.
    encoder_ : TableEncoder
        How the table's columns are read.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> cascade = CascadeClassifier(random_state=0).fit(*load_iris(return_X_y=True))
    >>> cascade.held_out_score_ > 0.9
    True
    """

    constructor: Any = None
    screen: Any = None
    max_tree_growth: float = 1

    def wiring(self) -> Wiring:
        """Return the constructors and the screen as they were given."""
        return Wiring(as_chain(self.constructor), self.screen, self.max_tree_growth)
