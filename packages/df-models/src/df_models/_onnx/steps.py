"""The columns that constructors make for a layer."""

import numpy as np

from cascade_core import MultiGrainedScanner
from cascade_core.toolkit import Calendar, CategoryStatistics, Grain, RidgeScores, Transformed
from df_models._onnx.formulas import formula_columns
from df_models._onnx.graph import Value, join
from df_models._onnx.refusals import is_ours, name_of
from df_models._onnx.ridge import ridge_scores
from gp_features import GPFeatureConstructor
from gp_features.toolkit import ConstructedFeatures

_DAY = 86400
_FARTHEST_SECOND = 1e15
_WEEKDAY_OF_EPOCH = 3
_DAYS_IN_400_YEARS = 146_097
_DAYS_SINCE_MARCH_OF_YEAR_0 = 719_468


def construct(step: object, values: Value) -> Value:
    """Return a step's columns, as doubles."""
    if isinstance(step, Transformed):
        step = step.transformer_
    if is_ours(step, GPFeatureConstructor, "transform"):
        step = step.features_
    match step:
        case Calendar():
            return _calendar(step, values)
        case CategoryStatistics():
            return _statistics(step, values)
        case RidgeScores():
            return join(list(ridge_scores(step, values))).cast(np.float64)
        case ConstructedFeatures():
            return formula_columns(step, values)
        case Grain() | MultiGrainedScanner():
            raise ValueError(
                "Cannot export this model: it uses scanning (MultiGrainedScanner). "
                "Fit it without a scanner."
            )
    raise ValueError(
        f"Cannot export this model: its constructor {name_of(step)} is not one of ours."
    )


def _statistics(step: CategoryStatistics, values: Value) -> Value:
    codes, n_levels = values.take(step.columns, axis=1), np.diff(step.offsets) - 1
    is_level = (codes < n_levels) & ~(codes < 0)
    places = codes.unless(~is_level, n_levels).cast(np.int64) + step.offsets[:-1]
    return values.graph.constant(step.statistics).take(places).cast(np.float64)


def _calendar(step: Calendar, values: Value) -> Value:
    dates = values.take(step.columns, axis=1)
    seconds = dates.unless(dates.is_nan(), 0).apply("Clip", -_FARTHEST_SECOND, _FARTHEST_SECOND)
    remainder = seconds.apply("Mod", _DAY, fmod=1)
    since_midnight = remainder.unless(remainder < 0, remainder + _DAY)
    days = ((seconds - since_midnight) / _DAY).apply("Round").cast(np.int64)
    weekdays = ((days + _WEEKDAY_OF_EPOCH) % 7).cast(np.float64)
    choices = join([weekdays, since_midnight / 3600, _month(days).cast(np.float64)])
    n_outputs = len(step.columns)
    chosen = choices.take(step.parts * n_outputs + np.arange(n_outputs), axis=1)
    return chosen.unless(dates.is_nan(), np.nan)


def _month(days: Value) -> Value:
    """Count years from March, so that a leap day is the last. Five months then have 153 days."""
    day = (days + _DAYS_SINCE_MARCH_OF_YEAR_0) % _DAYS_IN_400_YEARS
    year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365
    day_of_year = day - (year * 365 + year / 4 - year / 100)
    return ((day_of_year * 5 + 2) / 153 + 2) % 12 + 1
