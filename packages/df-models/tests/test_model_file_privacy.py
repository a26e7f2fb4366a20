"""A model file must not give its training rows away."""

import numpy as np
import pandas as pd
import pytest
from fuzz_model_files import places, unpack

from df_models import GCForestRegressor, MDGPForestClassifier, load, save

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 9, (250, 4)), columns=["age", "dose", "weight", "height"])
SALARY = 30_000 + 5000 * X["age"] + RNG.normal(0, 3000, 250)
SMALL = {"n_estimators": 10, "max_layers": 2, "random_state": 0}


def arrays_in(path):
    values = (container[key] for container, key, _ in places(unpack(path)))
    return [value for value in values if isinstance(value, np.ndarray)]


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.dforest"
    rows = [*range(250), 0, 1]  # A few repeats are no reason to remember every row.
    save(
        MDGPForestClassifier(**SMALL).fit(X.iloc[rows], (X["dose"] > X["weight"]).iloc[rows]), path
    )
    return path


def test_no_landmark_is_a_row(classifier):
    scores = load(classifier).cascade_.layers[0].ridge.scores
    gaps = np.abs(scores.landmarks[:, None] - scores.points(X.to_numpy())).max(axis=2)
    assert gaps.min() > 1e-3


def test_the_bins_edges_do_not_give_the_values(classifier):
    bins, ages = load(classifier).cascade_.blocks[0].bins, np.sort(X["age"])
    assert not np.isclose(bins.edges[:249], (ages[1:] + ages[:-1]) / 2, rtol=1e-9).any()


def test_nothing_is_kept_for_each_row_in_its_place(classifier):
    assert load(classifier).cascade_.memory is None
    labels = (X["dose"] > X["weight"]).to_numpy()
    for array in arrays_in(classifier):
        if array.ndim and len(array) == 252 and array.dtype.kind in "biuf":
            column = array.reshape(252, -1)[:250, -1].astype(float)
            assert np.ptp(column) == 0 or abs(np.corrcoef(column, labels)[0, 1]) < 0.3


def test_a_regressor_keeps_no_exact_target_and_still_knows_its_score(tmp_path):
    fitted = GCForestRegressor(**SMALL).fit(X, SALARY)
    save(fitted, tmp_path / "model")
    model = load(tmp_path / "model")
    leaves = model.scale_.restore(model.cascade_.layers[0].forests[0].trees.leaves.astype(float))
    truth, answers = model.held_out_summary_.truth, model.held_out_summary_.answers
    for kept in (leaves, truth):
        assert np.isin(SALARY.round(1), kept.round(1)).mean() < 0.05
    assert 1 - ((answers - truth) ** 2).mean() / truth.var() == pytest.approx(
        fitted.held_out_score_
    )


@pytest.mark.parametrize("n_shared", [0, 100])
def test_a_postcode_that_one_row_has_is_not_kept(n_shared):
    codes = pd.Categorical(["shared"] * n_shared + [f"AB{i}" for i in range(250 - n_shared)])
    table = X.assign(postcode=codes)
    model = GCForestRegressor(**SMALL).fit(table, SALARY)
    assert set(model.encoder_.columns_[-1].categories) <= {"shared"}
    assert model.score(table, SALARY) > 0.9
