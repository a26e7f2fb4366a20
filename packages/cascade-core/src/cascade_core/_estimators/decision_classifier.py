"""The cascades' decision rules, for any other classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from cascade_core._data.containers import take_rows
from cascade_core._data.folds import deal_folds, fit_out_of_fold
from cascade_core._data.labels import encode_labels
from cascade_core._decision.rule import DecisionRules, check_decision
from cascade_core._runtime.arrays import Floats
from cascade_core._runtime.checks import check_number
from cascade_core._runtime.monitor import Monitor


@dataclass(eq=False, repr=False)
class DecisionRuleClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Any probabilistic classifier, with a decision rule fitted on its out-of-fold probabilities.

    Parameters
    ----------
    estimator : classifier
        It must have `predict_proba`.
    decision : {"f1_macro", "balanced_accuracy", "argmax"} or array
        As in `CascadeClassifier`.
    cv : int
        The number of stratified folds. They are the same for every fit on the same labels.

    Attributes
    ----------
    estimator_ : classifier
        Fitted on all rows.
    """

    estimator: Any
    _: KW_ONLY
    decision: str | ArrayLike = "f1_macro"
    cv: int = 5

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit the estimator, and the rule on its cross-validated probabilities."""
        check_number("cv", self.cv, low=2, integer=True)
        self.estimator_ = clone(self.estimator).fit(X, y)
        self.classes_, labels = encode_labels(y, len(np.asarray(y)))
        check_decision(self.decision, len(self.classes_))
        proba = self._cross_validate(indexable(X)[0], labels)
        self.rules_ = DecisionRules.fit(proba, labels, np.ones(len(labels)))
        return self

    def _cross_validate(self, X: Any, labels: NDArray[np.int32]) -> Floats:
        # Not cross_val_predict, which warns of a class too small to be in every fold.
        folds = deal_folds(np.arange(len(labels)), labels, self.cv, np.random.default_rng(0))
        tasks = [(clone(self.estimator), folds == fold) for fold in np.unique(folds)]
        return fit_out_of_fold(_fit_fold, (X, self.classes_, labels), tasks, 1, Monitor())[1]

    def predict_proba(self, X: Any) -> Floats:
        """Return the estimator's own probabilities, which the rule does not change."""
        check_is_fitted(self, "rules_")
        return np.asarray(self.estimator_.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class, chosen by the rule."""
        proba = self.predict_proba(X)
        return np.asarray(self.classes_[self.rules_.rule(self.decision).choose(proba)])

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in `fit`."""
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of the columns seen in `fit`."""
        return np.asarray(self.estimator_.feature_names_in_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _fit_fold(
    shared: tuple[Any, NDArray[Any], NDArray[np.int32]], task: tuple[Any, NDArray[np.bool_]]
) -> tuple[None, Floats]:
    (X, classes, labels), (estimator, fold) = shared, task
    train, test = np.flatnonzero(~fold), np.flatnonzero(fold)
    X_train, X_test = take_rows(X, train), take_rows(X, test)
    if get_tags(estimator).input_tags.pairwise:  # Its columns are the training rows too.
        X_train, X_test = X_train[:, train], X_test[:, train]
    estimator.fit(X_train, classes[labels[train]])
    proba = np.zeros((len(test), len(classes)))
    proba[:, classes.searchsorted(estimator.classes_)] = estimator.predict_proba(X_test)
    return None, proba
