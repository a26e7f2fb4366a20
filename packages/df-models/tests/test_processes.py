"""Threads, forks, fresh processes, and compile caches that are empty or cannot be written."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_wine

from df_models import MDGPForestClassifier

X, y = load_wine(return_X_y=True)
FIT = """
import os, pickle, sys
from sklearn.datasets import load_wine
from df_models import MDGPForestClassifier
X, y = load_wine(return_X_y=True)
def fit():
    return MDGPForestClassifier(scoring="neg_log_loss", random_state=0, n_jobs=2).fit(X, y)
"""
BIN = """
import numpy as np
from cascade_core import Monitor
from cascade_core.toolkit import bin_columns
with Monitor(verbose=1).watching():
    print(bin_columns(np.array([[5.0], [3.0]]))[1])
"""


def fit(_=None):
    return MDGPForestClassifier(scoring="neg_log_loss", random_state=0, n_jobs=2).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fit()


def start(script, **environment):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", script], env=os.environ | environment, **pipes)


def finish(process, given=b""):
    out, err = process.communicate(given, timeout=300)
    assert process.returncode == 0, err.decode()
    return out, err


def test_two_fits_and_many_predictions_in_threads(model):
    with ThreadPoolExecutor(4) as pool:
        models = [*pool.map(fit, range(2)), *[model] * 6]
        for proba in pool.map(lambda each: each.predict_proba(X + 0.1), models):
            np.testing.assert_array_equal(proba, model.predict_proba(X + 0.1))


def test_another_process_fits_the_same_model_and_opens_our_pickle(model):
    script = FIT + "ours = pickle.load(sys.stdin.buffer)\n"
    script += "pickle.dump([m.predict_proba(X + 0.1) for m in (ours, fit())], sys.stdout.buffer)"
    process = start(script, PYTHONHASHSEED="7", OPENBLAS_NUM_THREADS="1")
    for proba in pickle.loads(finish(process, pickle.dumps(model))[0]):
        np.testing.assert_array_equal(proba, model.predict_proba(X + 0.1))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fit_after_a_fork():
    script = FIT + "score = fit().held_out_score_\n"
    script += "if os.fork() == 0: os._exit(42 * (fit().held_out_score_ == score))\n"
    script += "print(os.waitstatus_to_exitcode(os.wait()[1]))"
    assert finish(start(script))[0].strip() == b"42"


def test_workers_share_an_empty_compile_cache_and_say_so_only_at_first(tmp_path):
    workers = [start(BIN, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(3)]
    outs, errs = zip(*map(finish, workers), strict=True)
    assert {out.strip() for out in outs} == {b"[[2 1]]"}
    assert b"Compiling for the first time" in b"".join(errs)
    assert finish(start(BIN, NUMBA_CACHE_DIR=str(tmp_path))) == (outs[0], b"")


def test_kernels_run_where_no_folder_is_writable():
    # Permissions would not bind root, so fail the probe by which numba tries each folder.
    read_only = "import tempfile\ndef refuse(**_): raise PermissionError\n"
    out, err = finish(start(read_only + "tempfile.TemporaryFile = refuse\n" + BIN))
    assert out.strip() == b"[[2 1]]"
    assert b"Compiling" in err
