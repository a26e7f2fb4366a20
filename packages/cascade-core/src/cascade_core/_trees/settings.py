"""A forest's parameters as users give them, and what they mean for given data."""

import math
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from cascade_core._runtime.checks import check_choice, check_number
from cascade_core._trees.sample import Sample
from cascade_core._trees.workspace import Rules

KINDS = ("random", "extra", "completely_random")
_NO_LIMIT = 2**62


@dataclass(frozen=True, kw_only=True)
class ForestSettings:
    """One forest's kind, size and tree parameters, which mean what they do in scikit-learn."""

    kind: str
    n_estimators: int
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = "sqrt"
    least_leaf: int = 1
    """A floor under `min_samples_leaf`, which a cascade may raise."""
    bag_share: float = 1.0
    """The share of its bootstrap sample that a tree learns from, which a cascade may lower."""

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, KINDS)
        check_number("n_estimators", self.n_estimators, low=1, integer=True)
        check_number("max_depth", self.max_depth, low=1, integer=True, optional=True)
        _check_amount("min_samples_split", self.min_samples_split, 2)
        _check_amount("min_samples_leaf", self.min_samples_leaf, 1)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, low=0, high=0.5)
        if isinstance(self.max_features, str):
            check_choice("max_features", self.max_features, ("sqrt", "log2"))
        elif self.max_features is not None:
            _check_amount("max_features", self.max_features, 1)

    @classmethod
    def of(cls, estimator: Any, **given: Any) -> "ForestSettings":
        """Read the settings that are not `given` from an estimator's parameters."""
        names = {field.name for field in fields(cls)} - {"least_leaf", "bag_share", *given}
        return cls(**{name: getattr(estimator, name) for name in names}, **given)

    def resolve(self, sample: Sample, *, must_bootstrap: bool) -> Rules:
        """Return the rules by which to grow on this sample."""
        n_rows, n_columns = len(sample.labels), len(sample.codes)
        min_leaf = max(_count(self.min_samples_leaf, n_rows), self.least_leaf)
        return Rules(
            random_thresholds=self.kind != "random",
            bootstrap=must_bootstrap or self.kind == "random",
            max_features=max(1, min(n_columns, self._count_features(n_columns))),
            max_depth=int(min(self.max_depth or _NO_LIMIT, _NO_LIMIT)),
            min_samples_split=max(_count(self.min_samples_split, n_rows), 2 * min_leaf),
            min_samples_leaf=min_leaf,
            bag_share=float(self.bag_share),
            min_weight_leaf=int(self.min_weight_fraction_leaf * sample.amounts[0].sum()),
        )

    def _count_features(self, n_columns: int) -> int:
        if self.kind == "completely_random":
            return 1
        if self.max_features is None:
            return n_columns
        if isinstance(self.max_features, str):
            return int((math.sqrt if self.max_features == "sqrt" else math.log2)(n_columns))
        return int(self.max_features * (1 if _is_count(self.max_features) else n_columns))


def _is_count(amount: Any) -> bool:
    return isinstance(amount, Integral)


def _count(amount: float, n_rows: int) -> int:
    return int(min(amount, n_rows + 1)) if _is_count(amount) else math.ceil(amount * n_rows)


def _check_amount(name: str, amount: Any, least: int) -> None:
    if _is_count(amount):
        check_number(name, amount, low=least, integer=True)
    else:
        check_number(f"{name}, unless an integer,", amount, low=1e-12, high=1)
