"""Fits and predictions on a real cluster of two worker processes."""

import os
import signal
import subprocess
import sys
import time
import uuid

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from cascade_core import (
    BinnedForestClassifier,
    BinnedForestRegressor,
    CascadeClassifier,
    CascadeRegressor,
    Monitor,
)
from cascade_core._runtime.parallel import count_workers
from cascade_core._trees import binning_kernels, growing, walking
from cascade_core.toolkit import map_tasks

cloudpickle = pytest.importorskip("cloudpickle")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pd = pytest.importorskip("pandas")

X, y = make_classification(600, 8, n_informative=5, n_classes=3, random_state=0)
SMALL = {"n_estimators": 8, "max_layers": 2, "random_state": 0}


@pytest.fixture(scope="module")
def cluster_client():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers cannot import it.
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    wait_until(lambda: len(cluster_client.nthreads()) == 2)  # A killed one is started again.
    return cluster_client


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def on(client):
    return joblib.parallel_config(backend="dask", client=client)


def worker_pids(client):
    return list(client.run(os.getpid).values())


def count_compiled_versions():
    """Run on a worker. A read-only array would have given a kernel a second version."""
    kernels = (growing.grow_trees, walking.add_leaves, binning_kernels.look_up)
    signatures = [signature for kernel in kernels for signature in kernel.signatures]
    assert "readonly" not in str(signatures)
    return max(len(kernel.signatures) for kernel in kernels)


class Parcel:
    """Shared data that gets a new stamp whenever it arrives somewhere."""

    def __init__(self):
        self.stamp, self.array = uuid.uuid4(), np.zeros(300_000)

    def __setstate__(self, state):
        vars(self).update(state, stamp=uuid.uuid4())


def describe(parcel, task):
    time.sleep(0.05)
    return task, os.getpid(), parcel.stamp, parcel.array.flags.writeable


def test_tasks_come_in_order_from_both_workers_and_the_data_goes_once_to_each(client):
    with on(client):
        tasks, pids, stamps, writable = zip(
            *map_tasks(describe, Parcel(), range(12), 1), strict=True
        )
    assert tasks == tuple(range(12))
    assert set(pids) == set(worker_pids(client))
    assert len(set(stamps)) == 2
    assert all(writable)  # Kernels would be compiled again for a read-only array.


def test_a_task_s_error_is_raised_as_it_is(client):
    with on(client), pytest.raises(ZeroDivisionError):
        list(map_tasks(divmod, 1, [1, 0], None))


def test_closing_early_cancels_the_other_tasks(client, tmp_path):
    def leave_mark(folder, task):
        time.sleep(0.05)
        (folder / str(task)).touch()

    with on(client):
        results = map_tasks(leave_mark, tmp_path, range(200), None)
        next(results)
        results.close()
    wait_until(
        lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )
    assert len(list(tmp_path.iterdir())) < 100


def test_a_fit_uses_both_workers_and_equals_the_local_one(client):
    with on(client), distributed.get_task_stream(client) as stream:
        spread = CascadeClassifier(**SMALL).fit(X, y)
    local = CascadeClassifier(**SMALL).fit(X, y)
    assert len({task["worker"] for task in stream.data}) == 2
    assert max(client.run(count_compiled_versions).values()) == 1
    assert_array_equal(spread.held_out_proba_, local.held_out_proba_)
    assert_array_equal(spread.predict_proba(X), local.predict_proba(X))


def test_a_fit_inside_a_worker_keeps_to_its_thread(client):
    search = GridSearchCV(BinnedForestClassifier(random_state=0, n_jobs=-1), {"max_depth": [1, 5]})
    with on(client):
        assert joblib.Parallel()(joblib.delayed(count_workers)(-1) for _ in "ab") == [1, 1]
        spread = search.fit(X, y).cv_results_["mean_test_score"]
    assert_array_equal(spread, search.fit(X, y).cv_results_["mean_test_score"])


@pytest.fixture
def frame():
    return pd.DataFrame(X, columns=list("abcdefgh"), index=np.arange(len(X)) * 2)


def test_a_dask_frame_is_predicted_on_the_cluster(client, frame):
    model = CascadeClassifier(**SMALL).fit(frame, y)
    lazy = model.predict_proba(dd.from_pandas(frame, npartitions=4))
    assert_array_equal(client.compute(lazy).result(), model.predict_proba(frame))
    assert max(client.run(count_compiled_versions).values()) == 1


@pytest.mark.parametrize(
    ("model", "target", "method"),
    [
        (CascadeClassifier(**SMALL), np.array(["u", "v", "w"])[y], "predict"),
        (CascadeRegressor(**SMALL), X[:, 0], "predict"),
        (BinnedForestClassifier(n_estimators=5), y == 1, "predict"),
        (BinnedForestClassifier(n_estimators=5), y, "predict_proba"),
        (BinnedForestRegressor(n_estimators=5), X[:, :2], "predict"),
    ],
)
def test_partitions_keep_their_index_and_may_be_empty(frame, model, target, method):
    predict = getattr(model.fit(frame, target), method)
    partitions = dd.from_pandas(frame, npartitions=4)
    partitions = partitions.map_partitions(lambda part: part.loc[400:])
    lazy, expected = predict(partitions), predict(frame.loc[400:])
    model.fit(frame[["a"]], target)  # The lazy result belongs to the earlier fit.
    answers = lazy.compute(scheduler="sync")
    assert lazy.npartitions == 4
    assert_array_equal(answers, expected)
    assert_array_equal(answers.index, frame.loc[400:].index)


def test_an_unfitted_model_refuses_a_dask_frame_at_once(frame):
    with pytest.raises(NotFittedError):
        CascadeClassifier().predict(dd.from_pandas(frame, npartitions=2))


def test_dask_is_not_imported_otherwise():
    code = (
        "import sys, cascade_core;"
        "cascade_core.BinnedForestClassifier(n_jobs=2).fit([[0], [1]], [0, 1]).predict([[0]]);"
        "assert not {'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_fit_survives_a_killed_worker(client):
    victims = worker_pids(client)[:1]

    class Killing(Monitor):
        def advance(self, n=1):
            if n and victims:
                os.kill(victims.pop(), signal.SIGKILL)

    class Unlucky(CascadeClassifier):
        def make_monitor(self):
            return Killing()

    with on(client):
        spread = Unlucky(**SMALL).fit(X, y)
    assert not victims
    assert_array_equal(spread.held_out_proba_, CascadeClassifier(**SMALL).fit(X, y).held_out_proba_)


def test_the_data_is_sent_again_when_every_copy_is_lost(client):
    pids = worker_pids(client)
    with on(client):
        results = map_tasks(describe, Parcel(), range(12), None)
        first = next(results)
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        rest = list(results)
    assert [task for task, *_ in [first, *rest]] == list(range(12))
    assert rest[-1][1] not in pids
