"""Back ends other than Dask's."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV

from cascade_core import BinnedForestClassifier
from cascade_core._runtime.parallel import split_range
from cascade_core.toolkit import map_tasks

X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize("backend", ["sequential", "threading", "loky"])
def test_every_back_end_gives_the_same_forest(backend):
    forest = BinnedForestClassifier(n_estimators=10, n_jobs=2, random_state=0)
    with joblib.parallel_config(backend=backend):
        proba = forest.fit(X, y).predict_proba(X)
    assert_array_equal(proba, forest.fit(X, y).predict_proba(X))


def test_large_arrays_reach_processes_writable_so_that_nothing_is_compiled_again():
    with joblib.parallel_config(backend="loky"):
        flags = map_tasks(lambda array, _: array.flags.writeable, np.zeros(10**6), range(2), 2)
        assert list(flags) == [True, True]


def test_fits_in_joblib_s_processes_share_the_cores(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    one_part_a_thread = joblib.delayed(split_range)(10**6, 1, 10**6, -1)
    for parts in joblib.Parallel(n_jobs=2)([one_part_a_thread] * 2):
        assert len(parts) == max(1, joblib.cpu_count() // 2)


def test_a_parallel_search_over_parallel_fits_equals_a_serial_one():
    def scores(n_jobs):
        forest = BinnedForestClassifier(n_estimators=10, n_jobs=n_jobs, random_state=0)
        search = GridSearchCV(forest, {"max_depth": [1, 3]}, n_jobs=n_jobs)
        return search.fit(X, y).cv_results_["mean_test_score"]

    assert_array_equal(scores(2), scores(1))
