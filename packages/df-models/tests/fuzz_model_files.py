"""Damage the saved models in ways that keep their checksums right, then load and use them.

    python fuzz_model_files.py TRIES_PER_MODEL [SEED]

Each file must be refused with ModelFileError or give a model that works. Prints those that do
neither. Set NUMBA_BOUNDSCHECK=1 to catch a kernel that reads outside an array.
"""

import json
import random
import resource
import signal
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl

from cascade_core import DriftWarning
from df_models import ModelFileError, load
from df_models.model_file.arrays import ArrayReader, pack
from df_models.model_file.registry import RECORDS

SAVED = Path(__file__).with_name("saved_models")
MEMORY_CAP = 6 << 30
CPU_SECONDS_PER_FILE = 5
NUMBERS = [0, 1, -1, 2, 255, 256, 2**31 - 1, -(2**31), 2**40, 2**63 - 1]
VALUES = [*NUMBERS, 10**30, 0.5, 1e308, None, True, "", "x", [], {"tuple": []}, {"float": ["nan"]}]
REMOVED = object()


def unpack(path):
    """Return a file's document, with its arrays in their places."""
    with ZipFile(path) as archive, archive.open("arrays.bin") as member:
        arrays = ArrayReader(member, archive.getinfo("arrays.bin").file_size)
        return json.loads(
            archive.read("model.json"),
            object_hook=lambda node: arrays.read(*node["array"]) if "array" in node else node,
        )


def repack(document, path):
    packed = []

    def describe(array):
        packed.append(pack(array))
        return {"array": [array.dtype.str, list(array.shape)]}

    with ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(document, default=describe))
        archive.writestr("arrays.bin", b"".join(packed))


def places(node, name=""):
    """Yield the container, the key and a readable name of every value inside `node`."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            is_field = isinstance(key, str) and key not in ("record", "estimator", "tuple")
            own_name = f"{name}.{key}" if is_field else name
            yield node, key, own_name
            yield from places(node[key], own_name)


def damaged_array(array, rng):
    changed = array.copy()
    if array.size and array.dtype.kind in "iuf" and rng.random() < 0.6:
        cells, at = changed.reshape(-1), rng.randrange(array.size)
        near = [cells[at] + 1, cells[at] - 1, cells.max() + 1, cells.max() + 256, rng.choice(cells)]
        extreme = [np.nan, np.inf, 3e38, -1e308, 1e-320] if array.dtype.kind == "f" else []
        where = at if rng.random() < 0.8 else slice(None)
        cells[where] = np.array(rng.choice([*NUMBERS, *near, *extreme])).astype(array.dtype)
        return changed
    array = np.atleast_1d(array)
    shapes = [array[:-1], array[1:], array[:0], array[::-1], array[..., :-1], array[..., :0]]
    shapes += [array.T, array.ravel(), array[None], np.concatenate([array, array]), np.array(1)]
    dtypes = ["i1", "i4", "i8", "u8", "f2", "f4", "f8", "?", "U3"] * (array.dtype.kind in "biuf")
    return rng.choice([*shapes, *map(array.astype, dtypes)])


def damaged(value, others, rng):
    if isinstance(value, np.ndarray) and rng.random() < 0.85:
        return damaged_array(value, rng)
    choices = [rng.choice(VALUES), rng.choice(others), REMOVED]
    if isinstance(value, list):
        choices += [value[::-1], value * 2, value[:-1]]
    if isinstance(value, int):
        choices += [value + 1, value - 1, rng.choice(NUMBERS)]
    if isinstance(value, str):
        choices += [rng.choice([*RECORDS, "date", "category", "number"])]
    return rng.choice(choices)


@contextmanager
def replaced(container, key, value):
    before = container.copy()
    if value is REMOVED:
        del container[key]
    else:
        container[key] = value
    yield
    container.clear()
    container.update(before) if isinstance(container, dict) else container.extend(before)


def use(model, rows):
    """Do what users do with a model. If its columns were changed, it may refuse the table."""
    try:
        model.encoder_.transform(rows)
    except ValueError:
        return
    model.n_jobs = None  # A bad parameter is refused by name where it is used.
    for method in ("predict", "predict_proba", "transform", "exit_layer", "staged_predict"):
        if hasattr(model, method):
            assert len(list(getattr(model, method)(rows))), method
    for name in ("feature_importances_", "formulas_", "fitness_logs_"):
        if hasattr(type(model), name):
            getattr(model, name)


def fuzz(source, draft, rows, n_tries, rng):
    """Yield what became of each of `n_tries` damaged copies of a file."""
    document = unpack(source)
    found = list(places(document))
    others = [container[key] for container, key, _ in places(unpack(source))]
    weights = [8 if isinstance(container[key], np.ndarray) else 1 for container, key, _ in found]
    use(load(source), rows)  # Compiles the kernels, outside the time limit.
    for container, key, name in rng.choices(found, weights, k=n_tries):
        value = damaged(container[key], others, rng)
        with replaced(container, key, value):
            repack(document, draft)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_FILE)  # It ends the process.
        try:
            use(load(draft), rows)
            yield "worked"
        except ModelFileError:
            yield "refused"
        except Exception as error:
            print(f"{source.stem}{name} = {value!r:.60}: {error!r:.150}".replace("\n", ""))
            yield "failed"
        signal.setitimer(signal.ITIMER_PROF, 0)


def main(n_tries, seed=0):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    warnings.simplefilter("ignore", RuntimeWarning)  # Absurd numbers may overflow.
    warnings.simplefilter("ignore", DriftWarning)
    outcomes, rng = Counter(), random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(SAVED.rglob("*.dforest")):
            rows = pl.read_csv(source.with_name("rows.csv"))
            outcomes.update(fuzz(source, Path(folder, "draft"), rows, n_tries, rng))
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
