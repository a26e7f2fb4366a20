"""MDGP-Forest on a real cluster of two worker processes."""

import joblib
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification

from df_models import MDGPForestClassifier

distributed = pytest.importorskip("distributed")


def test_trees_and_populations_are_spread_and_give_the_local_model():
    X, y = make_classification(300, 6, n_informative=4, n_classes=4, random_state=0)
    settings = {"n_estimators": 8, "n_generations": 3, "max_layers": 2, "random_state": 0}
    local = MDGPForestClassifier(**settings).fit(X, y)
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
        distributed.get_task_stream(client) as stream,
    ):
        spread = MDGPForestClassifier(**settings).fit(X, y)
    for name in ("grow_batch", "boost_fold", "climb"):
        assert len({task["worker"] for task in stream.data if name in task["key"]}) == 2
    assert [each.score for each in spread.history_] == [each.score for each in local.history_]
    assert_array_equal(spread.predict_proba(X), local.predict_proba(X))
