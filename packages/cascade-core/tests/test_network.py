import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_info, threadpool_limits

from cascade_core import CascadeClassifier, CascadeRegressor
from cascade_core._learners.network import pass_through
from cascade_core._learners.network_kernels import Lessons, Trainee, Weights, train
from cascade_core._runtime.linear_algebra import one_blas_thread

ALONE = {"learners": ["network"], "ridge_scores": False, "max_layers": 1, "random_state": 0}


def classes(n_classes):
    return make_classification(
        3000, 10, n_informative=6, n_classes=n_classes, flip_y=0.05, random_state=0
    )


@pytest.mark.parametrize("is_regression", [False, True])
def test_the_slopes_are_those_of_the_loss(is_regression):
    rng = np.random.default_rng(0)
    weights = Weights.zeros(4, 5, 3)
    weights.flat[:] = rng.normal(0, 0.7, len(weights.flat))
    inputs, numbers = (rng.normal(size=(16, n)).astype(np.float32) for n in (4, 3 * is_regression))
    labels, start = rng.integers(3, size=16, dtype=np.int32), np.float32([0.3, -1, 0])
    trainee = Trainee.of(weights, 16)
    train(trainee, Lessons(inputs, labels, numbers, start), np.arange(16)[None], np.zeros(1))

    def loss(place, shift):
        nudge = Weights.zeros(4, 5, 3)
        nudge.flat[place] = 1
        _, scales, first, *rest = (
            w + shift * n.astype(float) for w, n in zip(weights, nudge, strict=True)
        )
        scores = pass_through(inputs, [first * scales[:, None], *rest], np.matmul)
        if is_regression:
            return ((scores - numbers) ** 2).sum() / 2
        scores += start
        return (np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(16), labels]).sum()

    slopes = [(loss(at, 1e-6) - loss(at, -1e-6)) / 2e-6 for at in range(len(weights.flat))]
    assert_allclose(trainee.slopes.flat, slopes, atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 6])
def test_it_beats_a_forest_on_slanted_classes_and_its_held_out_loss_is_honest(n_classes):
    X, y = classes(n_classes)
    network = CascadeClassifier(**ALONE).fit(X[:1500], y[:1500])
    forest = CascadeClassifier(**ALONE | {"learners": ["random"]}).fit(X[:1500], y[:1500])
    loss = log_loss(y[1500:], network.predict_proba(X[1500:]))
    assert loss < log_loss(y[1500:], forest.predict_proba(X[1500:]))
    assert log_loss(y[:1500], network.held_out_proba_) > 0.85 * loss


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_it_learns_one_output_or_several_from_the_right_columns(n_outputs):
    X, y = make_friedman1(2000, noise=0.5, random_state=0)
    y = np.c_[y, 1e6 * X[:, :2]][:, :n_outputs]
    model = CascadeRegressor(**ALONE).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.95
    assert model.feature_importances_[:5].sum() > 0.9


def test_weights_are_learnt():
    X, y = np.repeat([[0.0], [1.0]], 200, axis=0), np.tile([0, 1], 200)
    model = CascadeClassifier(**ALONE, group_repeats=False)
    proba = model.fit(X, y, np.where(X[:, 0] == y, 9, 1)).predict_proba([[0], [1]])
    assert_allclose(proba[:, 1], [0.1, 0.9], atol=0.04)


def test_one_seed_gives_one_model_and_a_row_one_answer():
    X, y = classes(6)
    one, two = (CascadeClassifier(**ALONE, n_jobs=n).fit(X[:600], y[:600]) for n in (1, 2))
    proba = one.predict_proba(X)
    assert_array_equal(two.predict_proba(X), proba)
    assert_array_equal(one.predict_proba(X[2500:2503]), proba[2500:2503])


def test_as_a_final_estimator_it_reads_the_class_vectors():
    X, y = classes(2)
    model = CascadeClassifier(**ALONE | {"learners": ["extra"]}, final_estimator="network")
    model.fit(X[:1500], y[:1500]).check_state()
    assert model.cascade_.layers[1].importances[0, -2:].sum() > 0.01
    assert model.score(X[1500:], y[1500:]) > 0.85


def test_without_a_column_that_varies_it_gives_the_classes_shares():
    model = CascadeClassifier(**ALONE, group_repeats=False)
    model.fit(np.ones((200, 2)), np.arange(200) % 4 == 0).check_state()
    assert_allclose(model.predict_proba([[1, 5]]), [[0.75, 0.25]], atol=0.03)


def test_fits_that_overlap_keep_blas_on_one_thread_until_the_last_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = threads()
        with one_blas_thread():
            with one_blas_thread():
                assert 1 in threads()
            assert 1 in threads()
        assert threads() == before
