"""Predicting a Dask DataFrame lazily, partition by partition."""

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from uuid import uuid4

import joblib
import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

Method = TypeVar("Method", bound=Callable[..., Any])


def over_partitions(method: Method) -> Method:
    """Let `predict` or `predict_proba` answer a Dask DataFrame with a lazy Series or DataFrame."""

    @wraps(method)
    def predict(self: Any, X: Any) -> Any:
        # Asked of the type, since a DataFrame's columns are attributes too.
        if hasattr(type(X), "map_partitions"):
            return _predict_lazily(self, method.__name__, X)
        return method(self, X)

    return cast("Method", predict)


def _predict_lazily(model: Any, method: str, frame: Any) -> Any:
    import dask

    check_is_fitted(model)
    empty = _empty_answer(model, method)
    # One node of the graph, which every partition reads. A copy, as the model may be fitted again.
    shipped = dask.delayed(copy.copy(model), name=f"model-{uuid4().hex}", traverse=False)
    return frame.map_partitions(_predict_partition, shipped, method, meta=empty)


def _predict_partition(partition: Any, model: Any, method: str) -> Any:
    empty = _empty_answer(model, method)
    if len(partition) == 0:
        return empty.set_axis(partition.index)
    with joblib.parallel_config(backend="sequential"):  # Dask runs partitions side by side.
        answers = getattr(model, method)(partition)
    labels = {"dtype": empty.dtype} if empty.ndim == 1 else {"columns": empty.columns}
    return type(empty)(answers, index=partition.index, **labels)


def _empty_answer(model: Any, method: str) -> Any:
    """Return a pandas object with no rows, and the columns and types of the method's answers."""
    import pandas as pd

    if not is_classifier(model):
        numbers = model.scale_.restore(np.empty((0, len(model.scale_.centres))))
        return pd.Series(numbers) if numbers.ndim == 1 else pd.DataFrame(numbers)
    if method == "predict":
        return pd.Series(model.classes_).iloc[:0]
    return pd.DataFrame(columns=model.classes_, dtype=np.float64)
