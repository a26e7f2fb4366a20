"""The resampler, as a scikit-learn estimator."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import validate_data

from imbalance_resample.containers import as_numbers, take_rows
from imbalance_resample.hardness import Floats, Predictions, check_threshold, read_proba
from imbalance_resample.held_out import held_out_proba, seeded_clone, split_rows
from imbalance_resample.labels import Indices, encode_labels, read_labels
from imbalance_resample.undersampling import DropAtRandom, DropEasy, KeepAll

_STRATEGIES = ("hardness", "random", "none")


@dataclass(kw_only=True, eq=False, repr=False)
class OVAHardnessResampler(BaseEstimator):
    """Make a one-vs-all copy of the rows for each class, without the rows that teach nothing.

    In the copy for class c, the rows of c are positive and the rest negative. If the positives
    are fewer than half, the copy drops the negatives that are easy and right (EPCI) and those that
    are easily taken for c (EPII). Otherwise it drops the positive EPCIs. A side that would be
    emptied keeps its hardest rows, up to as many as the other side has. See `instance_types`.

    Parameters
    ----------
    threshold : float in [0, 0.5], default=0.05
        A row is easy when one class has a probability above ``1 - threshold``.
    strategy : {"hardness", "random", "none"}, default="hardness"
        Drop easy rows, drop random rows until the sides are equal, or drop nothing.
    estimator : classifier with ``predict_proba``, optional
        Cross-validated when `fit` is given no probabilities. By default a random forest, which
        also reads DataFrames with text, dates and missing cells.
    cv : int, splitter or iterable of folds, default=5
        An integer gives shuffled stratified folds, or folds of whole groups if there are any.
    random_state : int or RandomState, optional
        Seeds the folds, the random strategy, and the estimator unless it has a seed of its own.
    n_jobs : int, optional
        Folds fitted at once.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    class_rows_ : list of ndarray
        For each class, the row numbers of its copy, rising.
    sample_indices_ : ndarray
        The row numbers that `fit_resample` returns, for weights and groups to follow them.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` has column names.

    References
    ----------
    Lin, Xu, Liu and Chen, "MDGP-forest: A novel deep forest for multi-class imbalanced learning
    based on multi-class disassembly and feature construction enhanced by genetic programming",
    Pattern Recognition 170, 112070, 2026.

    Examples
    --------
    >>> from imbalance_resample import OVAHardnessResampler
    >>> y = ["common", "common", "common", "rare"]
    >>> proba = [[0.99, 0.01], [0.7, 0.3], [0.98, 0.02], [0.4, 0.6]]
    >>> [rows.tolist() for rows in OVAHardnessResampler().class_rows(y, proba)]
    [[1, 3], [1, 3]]
    """

    threshold: float = 0.05
    strategy: str = "hardness"
    estimator: Any = None
    cv: Any = 5
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    def class_rows(
        self, y: ArrayLike, proba: ArrayLike, classes: ArrayLike | None = None
    ) -> list[Indices]:
        """Return the rows of each class's copy. Needs no `fit`.

        Parameters
        ----------
        y : array-like of shape (n_rows,)
            The true labels.
        proba : array-like of shape (n_rows, n_classes)
            Probabilities from a model that did not train on these rows.
        classes : array-like of shape (n_classes,), optional
            The label of each column of `proba`. By default, the sorted labels of `y`.

        Returns
        -------
        list of ndarray
            Rising row numbers for each column of `proba`. All rows, for a class that has none.
        """
        self._check_parameters()
        return self._rule(Predictions.read(proba, y, classes)).copies()

    def multiclass_rows(
        self, y: ArrayLike, proba: ArrayLike, classes: ArrayLike | None = None
    ) -> Indices:
        """Undersample without making copies: drop every EPCI and EPII. Needs no `fit`.

        A class that would be emptied keeps its hardest rows: as many as the largest class that
        is left, or as the smallest class had, whichever is more. The random strategy cuts every
        class down to the smallest. The arguments are those of `class_rows`.

        Returns
        -------
        ndarray
            Rising row numbers.
        """
        self._check_parameters()
        return np.flatnonzero(self._rule(Predictions.read(proba, y, classes)).in_multiclass())

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        proba: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the rows, from `proba` or else by cross-validating the estimator.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,)
        proba : array-like of shape (n_rows, n_classes), optional
            Held-out probabilities, with a column for each of the sorted labels.
        groups : array-like of shape (n_rows,), optional
            Rows of one group are held out together.

        Returns
        -------
        self
        """
        self._check_parameters()
        labels = read_labels(y)
        classes, codes = encode_labels(labels)
        check_consistent_length(X, labels, groups)
        validate_data(self, X, skip_check_array=True)
        if proba is not None:
            matrix = read_proba(proba, len(codes), len(classes))
        elif self.strategy == "hardness":
            matrix = self._cross_validate(X, labels, classes, codes, groups)
        else:  # The other strategies read no probabilities.
            matrix = np.broadcast_to(1 / len(classes), (len(codes), len(classes)))
        rule = self._rule(Predictions(matrix, codes))
        self.classes_ = classes
        self.class_rows_ = rule.copies()
        self.sample_indices_ = np.flatnonzero(rule.in_training_set())
        return self

    def fit_resample(
        self,
        X: Any,
        y: ArrayLike,
        proba: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> tuple[Any, Any]:
        """Return one undersampled training set, as imbalanced-learn's ``Pipeline`` expects.

        Its rows are those of `multiclass_rows`, except that by hardness a class smaller than
        the average loses none. That shrinks data that is mostly easy; it neither balances the
        classes nor promises a better score. The arguments are those of `fit`.

        Returns
        -------
        X, y
            The rows `sample_indices_`, in the containers and dtypes that were given.
        """
        rows = self.fit(X, y, proba, groups).sample_indices_
        return take_rows(X, rows), take_rows(y, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _check_parameters(self) -> None:
        check_threshold(self.threshold)
        if self.strategy not in _STRATEGIES:
            raise ValueError(f"strategy must be one of {_STRATEGIES}; got {self.strategy!r}.")
        n_jobs: object = self.n_jobs
        if n_jobs == 0 or not isinstance(n_jobs, Integral | None):
            raise ValueError(f"n_jobs must be None or an integer other than 0; got {n_jobs!r}.")
        seed: object = self.random_state
        if not isinstance(seed, np.random.RandomState | None) and not (
            isinstance(seed, Integral) and 0 <= int(seed) < 2**32
        ):
            raise ValueError(f"random_state must be a 32-bit seed or a RandomState; got {seed!r}.")

    def _random(self) -> np.random.RandomState:
        if self.random_state is None:  # scikit-learn would hand out numpy's global generator.
            return np.random.RandomState()
        random: np.random.RandomState = check_random_state(self.random_state)
        return random

    def _rule(self, predictions: Predictions) -> KeepAll:
        if self.strategy == "hardness":
            return DropEasy(predictions, self.threshold)
        if self.strategy == "random":
            return DropAtRandom(predictions, self._random().random(len(predictions.proba)))
        return KeepAll(predictions)

    def _cross_validate(
        self,
        X: Any,
        labels: NDArray[Any],
        classes: NDArray[Any],
        codes: Indices,
        groups: ArrayLike | None,
    ) -> Floats:
        random = self._random()
        folds = split_rows(self.cv, X, codes, groups, random)
        estimator = self.estimator
        if estimator is None:
            estimator, X = RandomForestClassifier(), as_numbers(X)
            labels, classes = codes, np.arange(len(classes))
        estimator = seeded_clone(estimator, random)
        return held_out_proba(estimator, X, labels, classes, folds, self.n_jobs)
