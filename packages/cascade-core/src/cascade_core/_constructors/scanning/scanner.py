"""The scanner: a scikit-learn transformer, and a constructor for the cascade."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from cascade_core._cascade.repeats import Repeats
from cascade_core._constructors.scanning.grain import Grain
from cascade_core._constructors.scanning.layout import Layout
from cascade_core._constructors.scanning.learning import GrainPlan, fit_grain
from cascade_core._constructors.scanning.published import published_settings
from cascade_core._constructors.scanning.window import Window
from cascade_core._data.encoder import learn_table
from cascade_core._data.folds import HoldOut, encode_groups, plan_hold_out
from cascade_core._data.labels import read_targets
from cascade_core._data.table import Table
from cascade_core._learners.layer_data import LayerData
from cascade_core._runtime.arrays import Matrix
from cascade_core._runtime.checks import check_choice, check_number, check_weights, require
from cascade_core._runtime.monitor import Monitor
from cascade_core._trees.binning import bin_columns
from cascade_core._trees.estimator import TreeEstimator, check_classes
from cascade_core._trees.settings import KINDS, ForestSettings

Features = NDArray[np.float32]


@dataclass(kw_only=True, eq=False, repr=False)
class MultiGrainedScanner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TreeEstimator):
    """Slides windows over sequences or images, and describes a row by its patches' class vectors.

    For each window, called a grain, forests learn the rows' patches, each labelled as its row.
    Alone, the scanner returns all grains' columns side by side. In a cascade the grains take turns,
    one for each layer, and the cascade decides `target_type`, `cv`, the seed and the threads.

    Parameters
    ----------
    shape : tuple, optional
        What a row is: `(length,)`, `(height, width)` or `(height, width, channels)`. A sequence
        with channels is `(length, 1, channels)`. By default, a sequence over all the columns, or
        the shape of a row if X has 3 or 4 dimensions.
    channels_first : bool
        The shape is `(channels, length)` or `(channels, height, width)` instead.
    windows : list
        Each is a length, a `(height, width)`, or a float: that share of each side, at least 2.
    stride : int, pair or "auto"
        The step between patches. "auto" is the smallest that gives at most 200 patches a row.
    pooling : int, pair or "auto"
        How many neighbouring patches along each axis have their vectors averaged into one cell.
        "auto" is the fewest that give at most 49 cells a row.
    max_patches : int, "auto" or None
        The size of the sample of patches that a grain learns; None for all. "auto" is 400,000, or
        as many as fit into 128 MB.
    differences : bool
        A patch also holds the differences between neighbouring values, which show edges.
    position : bool
        A patch also holds where it lies.
    keep_input : bool
        In a cascade, a layer reads the original columns beside the grain's.
    learners : list of {"random", "extra", "completely_random"}
        Each grain's forests.
    min_samples_leaf : int or float
        The fewest patches in a leaf; a float is a share of all patches.
    target_type : {"auto", "classes", "numbers"}
        What `y` is. Numbers are centred and scaled, and so are the vectors that predict them.
    cv : None, int or splitter
        How `fit_transform` holds out rows: None for out of bag, else out of fold.

    Attributes
    ----------
    grains_ : tuple of Grain
        One for each window. The columns made are ordered by grain, cell, forest and class.
    classes_ : array or None
        The classes; None for a numeric target.
    row_shape_ : tuple or None
        `shape`, or that of the training array's rows.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(n_class=3, return_X_y=True)
    >>> scanner = MultiGrainedScanner(shape=(8, 8), windows=[4], stride=2, n_estimators=10)
    >>> scanner.fit_transform(X, y).shape  # 9 patches, 2 forests, 3 classes
    (537, 54)
    """

    shape: tuple[int, ...] | None = None
    channels_first: bool = False
    windows: Sequence[float | tuple[int, int]] = (1 / 7, 1 / 4, 1 / 9)
    stride: int | tuple[int, int] | str = "auto"
    pooling: int | tuple[int, int] | str = "auto"
    max_patches: int | str | None = "auto"
    differences: bool = True
    position: bool = True
    keep_input: bool = True
    learners: Sequence[str] = ("random", "extra")
    n_estimators: int = 30
    min_samples_leaf: float = 10
    target_type: str = "auto"
    cv: Any = None

    @classmethod
    def as_published(
        cls, paper: str = "gcforest", shape: tuple[int, ...] | None = None, **overrides: Any
    ) -> Self:
        """Return a scanner with the settings of `paper`, "gcforest" or "dbc", for this `shape`."""
        spatial = (shape or ())[1:] if overrides.get("channels_first") else (shape or ())[:2]
        is_image = len(spatial) == 2 and min(spatial) > 1
        return cls(shape=shape, **{**published_settings(paper, is_image), **overrides})

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, groups: Any = None
    ) -> Self:
        """Fit every grain. Rows of one of the `groups`, such as a patient, stay together."""
        self._fit(X, y, sample_weight, groups)
        return self

    def fit_transform(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, *, groups: Any = None
    ) -> Features:
        """Fit, and return each row's columns from trees that saw none of its patches.

        So they differ from `transform(X)`, and are fit to train the next model on.
        """
        return self._scan(*self._fit(X, y, sample_weight, groups))

    def transform(self, X: Any) -> Features:
        """Return the columns of new rows."""
        values = self._read_table(_flatten(X, getattr(self, "row_shape_", None))[0])
        return self._scan(values, None, Monitor())

    @property
    def keeps_input(self) -> bool:
        """Whether a cascade's layer reads the original columns too."""
        return self.keep_input

    def variant(self, layer: int, /) -> int:
        """Return the number of the grain whose turn it is at this layer of a cascade."""
        return (layer - 1) % len(self._read_list("windows"))

    def construct(self, data: LayerData, /) -> tuple[Grain, Features]:
        """Fit the grain of a cascade's layer. Return it with the rows' held-out columns."""
        plan = self._plan_grains(self.shape, data.table)[self.variant(data.layer)]
        values, n_jobs, monitor = data.table.values, data.n_jobs, data.monitor
        grain = fit_grain(plan, values, data.targets, data.hold_out, data.rng, n_jobs, monitor)
        return grain, grain.scan(values, data.hold_out, n_jobs, monitor)

    def check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is safe to use."""
        require(self.grains_, "the scanner has no grains")
        for grain in self.grains_:
            grain.check(len(self.encoder_.columns_))
            if self.classes_ is not None:
                require(check_classes(self.classes_) == grain.n_outputs, "classes_ is not valid")

    def _fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, groups: Any
    ) -> tuple[Matrix, HoldOut, Monitor]:
        """Fit the grains, and return what it takes to scan the training rows."""
        rng = self._begin_fit()
        flat, self.row_shape_ = _flatten(X, self.shape)
        self.encoder_, table = learn_table(flat)
        plans, values = self._plan_grains(self.row_shape_, table), table.values
        weights = check_weights(sample_weight, values.shape[0])
        targets, self.classes_ = read_targets(y, weights, self.target_type)
        groups = None if groups is None else encode_groups(groups, len(weights))
        monitor = self.make_monitor()
        with monitor.watching():
            repeats = Repeats.find(values, bin_columns(values, self.n_jobs)[1], targets, groups)
            hold_out = plan_hold_out(self.cv, repeats.units, targets.labels, rng, values, y, groups)
            self.grains_ = tuple(
                fit_grain(plan, values, targets, hold_out, rng, self.n_jobs, monitor)
                for plan in plans
            )
        return values, hold_out, monitor

    def _scan(self, values: Matrix, hold_out: HoldOut | None, monitor: Monitor) -> Features:
        with monitor.watching():
            parts = [grain.scan(values, hold_out, self.n_jobs, monitor) for grain in self.grains_]
        return np.hstack(parts)

    def _plan_grains(self, shape: Any, table: Table) -> list[GrainPlan]:
        """Check the parameters, and say what each grain is to be."""
        if others := [column.name for column in table.columns if column.kind == "category"]:
            raise ValueError(f"A scanner reads numbers only, but {others[0]!r} has categories.")
        for name in ("position", "keep_input"):
            check_choice(name, getattr(self, name), (False, True))
        if not (isinstance(self.max_patches, str) and self.max_patches == "auto"):
            check_number("max_patches", self.max_patches, low=1, integer=True, optional=True)
        for kind in self._read_list("learners"):
            check_choice("Each of a scanner's learners", kind, KINDS)
        forests = [ForestSettings.of(self, kind=kind) for kind in self.learners]
        layout = Layout.of(shape, self.channels_first, self.differences, len(table.columns))
        windows = [
            Window.of(layout.sides, size, self.stride, self.pooling)
            for size in self._read_list("windows")
        ]
        return [
            GrainPlan(layout, window, bool(self.position), forests, self.max_patches)
            for window in windows
        ]

    def _read_list(self, name: str) -> Sequence[Any]:
        items = getattr(self, name)
        if not isinstance(items, list | tuple) or not items:
            raise ValueError(f"{name} must be a list that is not empty; got {items!r}.")
        return items

    @property
    def _n_features_out(self) -> int:
        return sum(grain.n_features for grain in self.grains_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "grains_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _flatten(X: Any, shape: Any) -> tuple[Any, Any]:
    """Return X as a table, and its rows' shape. Any further axes must agree with `shape`."""
    if not (isinstance(X, np.ndarray) and X.ndim > 2):
        return X, shape
    if shape is not None and not np.array_equal(shape, X.shape[1:]):
        raise ValueError(f"X has rows of shape {X.shape[1:]}, but the scanner's shape is {shape}.")
    return X.reshape(len(X), math.prod(X.shape[1:])), X.shape[1:]
