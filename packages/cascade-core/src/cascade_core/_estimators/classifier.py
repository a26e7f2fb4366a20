"""The cascade as a classifier."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from cascade_core._cascade.growth import Stage, Verdict
from cascade_core._cascade.seams import Wiring
from cascade_core._data.background import Background
from cascade_core._data.encoder import learn_table
from cascade_core._data.labels import read_labels, read_validation_labels, weigh_classes
from cascade_core._data.targets import Targets
from cascade_core._decision.held_out import HeldOutSummary
from cascade_core._decision.rule import DecisionRules, check_decision
from cascade_core._decision.scoring import Scorer, Truth
from cascade_core._estimators.cascade import BaseCascade, as_chain
from cascade_core._estimators.for_users import check_for_users, target_names
from cascade_core._estimators.partitions import over_partitions
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import check_weights, require
from cascade_core._trees.estimator import check_classes


@dataclass(kw_only=True, eq=False, repr=False)
class BaseCascadeClassifier(ClassifierMixin, BaseCascade):
    """The base of every cascade classifier. A model fills its seams by overriding `wiring`.

    Parameters
    ----------
    scoring : str or scorer
        Decides when to stop: any scikit-learn scorer, or "brier_skill". That is the R² of the
        probabilities, which is steadier than a count of hits where classes are small.
    decision : {"argmax", "f1_macro", "balanced_accuracy"} or array
        How `predict` picks a class from the probabilities: the largest, the best for that metric,
        or the least expected cost under a matrix `costs[true, predicted]` in the order of
        `classes_`. `predict_proba` is not affected. It may be changed on a fitted model.
    class_weight : dict or "balanced", optional
        Multiplies `sample_weight`, by label.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    held_out_proba_ : array
        Each training row's probabilities, from learners that did not see it. Not saved.
    training_labels_ : array
        Each training row's index into `classes_`. Not saved.
    target_names_ : tuple of str
        The names that `y` had, if any.
    background_, validation_summary_
        Made-up rows like the training rows, and the results on `X_val` if that was given.
    """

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
        self.encoder_, table = learn_table(X, y, "classes", sample_weight)
        classes, labels = read_labels(y, table.values.shape[0])
        self.classes_, self.training_labels_ = classes, labels
        check_decision(self.decision, len(classes))
        weights = check_weights(sample_weight, len(labels))
        weights = weigh_classes(self.class_weight, classes, labels, weights)
        validation = self._read_validation(X_val, y_val)
        truth = judged = Truth(X, labels, weights)
        if validation is not None:
            own_classes, own_labels = read_validation_labels(y_val, classes, validation.shape[0])
            judged = Truth(X_val, own_labels, np.ones(len(own_labels)), own_classes)

        def judge(stage: Stage) -> Verdict:
            rules = DecisionRules.fit(stage.answers.of_learners, labels, weights)
            proba = stage.answers.final
            if validation is not None:
                proba, _ = stage.cascade.predict(validation, self.n_jobs)
            score = scorer.of_classes(proba, rules.rule(self.decision), classes, judged)
            return Verdict(score, rules)

        targets = Targets.of_classes(labels, len(classes), weights)
        stage, self.history_, verdicts = self._grow(recipe, table, targets, groups, judge, rng)
        self.rules_ = tuple(cast(DecisionRules, verdict.rules) for verdict in verdicts)
        self.held_out_proba_, self.held_out_score_ = stage.answers.final, verdicts[-1].score
        if validation is not None:
            rule = self.rules_[-1].rule(self.decision)
            self.held_out_score_ = scorer.of_classes(self.held_out_proba_, rule, classes, truth)
            proba, _ = stage.cascade.predict(validation, self.n_jobs)
            self.validation_summary_ = HeldOutSummary.of_other_rows(
                own_classes, own_labels, classes, proba
            )
        self.target_names_, self.background_ = target_names(y), Background.of(table, weights)
        self.cascade_, self.held_out_exit_layer_ = stage.cascade, stage.exits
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
        return np.asarray(self.classes_[self.rules_[-1].rule(self.decision).choose(proba)])

    def decide(self, proba: ArrayLike) -> NDArray[Any]:
        """Return the classes that the decision rule picks from these probabilities."""
        check_is_fitted(self)
        proba = np.asarray(proba, np.float64)
        if proba.ndim != 2 or proba.shape[1] != len(self.classes_):
            raise ValueError(
                f"proba needs {len(self.classes_)} columns; its shape is {proba.shape}."
            )
        return np.asarray(self.classes_[self.rules_[-1].rule(self.decision).choose(proba)])

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield the probabilities of the cascade cut after each of its layers."""
        return self._answer_by_layer(X)

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """Yield the predictions of the cascade cut after each of its layers."""
        for depth, proba in enumerate(self._answer_by_layer(X)):
            yield self.classes_[self.rules_[depth].rule(self.decision).choose(proba)]

    @cached_property
    def held_out_summary_(self) -> HeldOutSummary:
        """The held-out results, without the rows' order."""
        return HeldOutSummary.of_classes(self.training_labels_, self.held_out_proba_)

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is safe to use."""
        n_classes = check_classes(self.classes_)
        self._check_cascade(n_classes, is_regression=False)
        check_for_users(self, n_classes, is_regression=False)
        require(len(self.rules_) == self.n_layers_, "a layer has no decision rule")
        check_decision(self.decision, n_classes)
        for rules in self.rules_:
            rules.check(n_classes)


@dataclass(kw_only=True, eq=False, repr=False)
class CascadeClassifier(BaseCascadeClassifier):
    """Layers of forests, each reading the columns and the class vectors of the layer before.

    Layers are added while a score on held-out predictions improves, and the cascade is then cut
    back to its best layer.

    Parameters
    ----------
    constructor : transformer, Constructor or list of them, optional
        Makes further columns for the layers. A scikit-learn transformer that learns from `y` is
        fitted out of fold. In a list, each reads the last one that replaced its input.
    screen : Screen, optional
        Lets confident rows leave after a layer, as the screeners of `confidence_screening` do.
    max_tree_growth : float
        As rows leave, forests get up to this many times `n_estimators` trees.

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
