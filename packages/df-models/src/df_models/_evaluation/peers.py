"""Lets classifiers that want plain numbers take part in a comparison on a messy table."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import get_tags

from cascade_core import TableEncoder

_OUR_PACKAGES = {"cascade_core", "gp_features", "df_models"}
# Rarer categories share one indicator, so that a column of postcodes cannot exhaust the memory.
_MAX_INDICATORS = 100


def reads_tables(model: Any) -> bool:
    """Tell whether the first thing that `model` does with a table is to encode it."""
    if isinstance(model, Pipeline):
        return reads_tables(model[0])
    if getattr(model, "estimator", None) is not None:
        return reads_tables(model.estimator)
    is_ours = any(base.__module__.split(".")[0] in _OUR_PACKAGES for base in type(model).__mro__)
    return is_ours or isinstance(model, ColumnTransformer | OneHotEncoder)


def encoder_for(model: Any) -> Any:
    """Return the unfitted encoder that gives `model` a table in the form that suits it.

    Models that take missing values are trees, which do well on category codes. The others would
    read an order into the codes, so they get indicators.
    """
    return TableEncoder() if get_tags(model).input_tags.allow_nan else IndicatorEncoder()


@dataclass(kw_only=True, eq=False, repr=False)
class IndicatorEncoder(TransformerMixin, BaseEstimator):
    """Turn categories into indicator columns, and fill other gaps with the column's median."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the categories and the medians."""
        self.table_ = TableEncoder().fit(X)
        categories = [
            i for i, column in enumerate(self.table_.columns_) if column.kind == "category"
        ]
        self.filler_ = SimpleImputer(strategy="median", keep_empty_features=True)
        if categories:
            indicators = OneHotEncoder(
                handle_unknown="infrequent_if_exist",
                max_categories=_MAX_INDICATORS,
                sparse_output=False,
            )
            self.filler_ = make_column_transformer((indicators, categories), remainder=self.filler_)
        self.filler_.fit(self.table_.transform(X))
        return self

    def transform(self, X: Any) -> Any:
        """Return a matrix of numbers with no gaps."""
        return self.filler_.transform(self.table_.transform(X))
