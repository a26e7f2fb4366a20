"""`to_onnx`. This module loads without the optional package `onnx`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from df_models._models.base import Predictor
from df_models._support.atomic import check_replaceable, replacing

if TYPE_CHECKING:
    from onnx import ModelProto


def to_onnx(model: Predictor, path: str | os.PathLike[str] | None = None) -> "ModelProto":
    """Rewrite a fitted model in ONNX's standard operators, to run it without these packages.

    There is one input of shape (rows, 1) for each column that the model reads, under the column's
    name: doubles with NaN for a gap, strings with "" for a gap, and dates as seconds since 1970.
    The columns of an array are ``x0``, ``x1``, and so on. The outputs are ``prediction`` and, for
    a classifier, ``probabilities``.

    Parameters
    ----------
    model : estimator
        A fitted deep forest, cascade or binned forest.
    path : str or path-like, optional
        Where to write it. After an error, an earlier file there is still whole.

    Returns
    -------
    onnx.ModelProto

    Raises
    ------
    ValueError
        If the model scans, or holds a learner, a constructor or a function of your own.
    ImportError
        Without the extra ``onnx``.
    """
    if find_spec("onnx") is None:
        raise ImportError(
            "Exporting to ONNX needs the extra 'onnx': pip install 'df-models[onnx]'.", name="onnx"
        )
    from df_models._onnx.model import build_model

    if path is not None:
        check_replaceable(Path(path))
    exported = build_model(model)
    if path is not None:
        with replacing(path) as draft:
            draft.write_bytes(exported.SerializeToString())
    return exported
