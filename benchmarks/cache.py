"""Keeps finished results, so that studies share their baselines and can be resumed."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib

from df_models._support.atomic import replacing


def cached(output: Path, model: Any, setting: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
    """Return ``compute()``, or what it gave before for equal parameters and an equal `setting`.

    Results are filed by the model's class. After a change to the code, delete that folder.
    """
    path = output / "cache" / type(model).__name__ / f"{joblib.hash((model, setting))}.json"
    if not path.exists():
        result = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_text(result)
    return json.loads(path.read_text())
