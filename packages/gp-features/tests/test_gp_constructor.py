import random
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from cascade_core import Monitor
from gp_features import GPFeatureConstructor
from gp_features._programs.operators import OPERATORS, PUBLISHED_OPERATORS

X, y = load_wine(return_X_y=True)
NOISE = np.random.default_rng(0).random((300, 6))


def small(**parameters):
    defaults = {"n_generations": 4, "n_features_per_class": 3, "random_state": 0}
    return GPFeatureConstructor(**defaults | parameters)


def published(**parameters):
    paper = {"search": "published", "operators": PUBLISHED_OPERATORS, "scaling": "minmax"}
    return small(**paper | parameters)


@pytest.fixture(params=[small, published], ids=["climbing", "published"])
def either(request):
    return request.param


def labels(gp):
    return [formula.label for formula in gp.formulas_]


def columns_read(gp, feature):
    return set(gp.features_.sources().toarray()[feature].nonzero()[0])


def test_each_class_gets_its_features_fittest_first():
    gp = published().fit(X, np.array(["c", "a", "b"])[y])
    assert labels(gp) == [*"aaabbbccc"]
    assert gp.transform(X).shape == (len(X), 9)
    assert (np.diff(gp.features_.fitness.reshape(3, 3)) <= 0).all()
    best, mean = gp.features_.fitness_log.T
    assert best.shape == (4, 3)
    assert ((mean > 0) & (mean <= best)).all()


def test_two_classes_have_two_populations():
    assert labels(published().fit(X, y > 0)) == [False] * 3 + [True] * 3


def test_one_population_for_all_classes_gives_as_many_features():
    gp = published(per_class=False).fit(X, y, rows=[np.arange(170)])
    assert labels(gp) == [None] * 9
    assert len(gp.features_.fitness_log) == 1


def test_features_let_one_split_find_an_oblique_boundary():
    above = NOISE[:, 0] > NOISE[:, 1]
    stump = DecisionTreeClassifier(max_depth=1, random_state=0)
    with_gp = make_pipeline(GPFeatureConstructor(random_state=0), stump)
    assert cross_val_score(stump, NOISE, above, cv=3).mean() < 0.8
    assert cross_val_score(with_gp, NOISE, above, cv=3).mean() > 0.95


def test_features_say_what_the_context_does_not():
    both = (NOISE[:, 0] > 0.7) & (NOISE[:, 1] > 0.2)
    gp = published(max_size=3, operators=["neg"], n_features_per_class=6)
    assert columns_read(gp.fit(NOISE, both), 0) == {0}
    assert columns_read(gp.fit(NOISE, both, context=NOISE[:, :1]), 0) == {1}


def test_a_bounded_context_keeps_each_class_its_own_column():
    context = np.column_stack([np.eye(3)[y], NOISE[: len(y)]])
    assert not published(max_context=1).fit(X, y, context=context).features_.fitness_log.any()


@pytest.mark.parametrize("chosen", [0, 1])
@pytest.mark.parametrize("means", ["rows", "sample_weight"])
def test_rows_and_weights_decide_what_is_learnt(either, chosen, means):
    half = np.arange(300) % 2
    large = NOISE[np.arange(300), half] > 0.5
    options = {
        "rows": [np.flatnonzero(half == chosen)] * 2,
        "sample_weight": np.where(half == chosen, 1000, 1),
    }
    gp = either(operators=["neg"]).fit(NOISE, large, **{means: options[means]})
    assert columns_read(gp, gp.features_.fitness.argmax()) == {chosen}


def test_balancing_is_weighing_classes_by_their_rarity():
    two = np.arange(256) % 4 == 0
    weighted = published().fit(NOISE[:256], two, sample_weight=np.where(two, 3, 1))
    balanced = published(balanced=True).fit(NOISE[:256], two)
    np.testing.assert_allclose(
        balanced.features_.fitness_log[:, 0], weighted.features_.fitness_log[:, 0], atol=0.02
    )


def test_a_small_sample_still_finds_a_rare_class(either):
    values = np.random.default_rng(0).random((20_000, 4))
    gp = either(max_rows=200, operators=["neg"]).fit(values, values[:, 2] > 0.9995)
    assert columns_read(gp, 0) == {2}


def test_a_population_with_nothing_to_tell_apart_gives_no_features():
    gp = published().fit(X, y, rows=[[], np.flatnonzero(y != 1), np.arange(len(y))])
    assert labels(gp) == [2] * 3


def test_classes_may_name_a_class_that_y_lacks():
    assert labels(published().fit(X, y, classes=[2, 7, 0, 1]))[::3] == [2, 0, 1]


@pytest.mark.parametrize(
    ("target", "target_type", "n_populations"),
    [
        (NOISE[:, 0], "auto", 1),
        (NOISE[:, 0] * 1e300, "auto", 1),
        (NOISE[:, :2], "auto", 2),
        (np.round(NOISE[:, 0] * 1000), "auto", 1),
        (np.round(NOISE[:, 0] * 2), "numbers", 1),
    ],
)
def test_a_numeric_output_gets_one_population(target, target_type, n_populations):
    gp = published(target_type=target_type).fit(NOISE, target)
    assert labels(gp) == [None] * 3 * n_populations
    assert all(output in columns_read(gp, 3 * output) for output in range(n_populations))


def test_whole_floats_are_classes():
    assert labels(published().fit(X, y * 1.0))[::3] == [0, 1, 2]


def test_no_feature_is_constant_or_orders_the_rows_as_another():
    features = GPFeatureConstructor(random_state=0).fit_transform(X[:, :2], y)
    assert np.ptp(features, axis=0).min() > 1e-9
    assert abs(np.triu(stats.spearmanr(features).statistic, 1)).max() < 1 - 1e-12


def test_a_long_run_on_noise_keeps_to_the_caps():
    gp = published(n_generations=200, max_size=11).fit(NOISE[:60], np.arange(60) % 2)
    assert gp.features_.programs.shape[0] == 6
    assert gp.features_.programs.shape[1] <= 11


def test_sources_give_each_feature_a_share_of_the_columns_that_change_it(either):
    gp = either().fit(X, y)
    sources = gp.features_.sources().toarray()
    np.testing.assert_allclose(sources.sum(axis=1), 1)
    for column in range(X.shape[1]):
        changed = gp.transform(X + np.eye(X.shape[1])[column]) != gp.transform(X)
        assert not changed[:, sources[:, column] == 0].any()


def test_constant_columns_give_no_features(either):
    gp = either().fit(np.ones((6, 2)), [0, 1] * 3)
    gp.check_state()
    assert gp.transform(np.zeros((4, 2))).shape == (4, 0)
    assert (gp.formulas_, gp.features_.sources().shape) == ([], (0, 2))


def test_five_rows_with_classes_of_one_row_work(either):
    assert {-1, 10} <= set(labels(either().fit(X[:5], [-1, 3, 3, 3, 10]))) <= {-1, 3, 10}


CELLS = st.floats(allow_infinity=False) | st.sampled_from([0.0, 1e300, -1.7e308, 5e-324])


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    arrays(float, (60, 3), elements=CELLS),
    arrays(float, (5, 3), elements=CELLS),
    st.sampled_from([small, published]),
)
def test_features_are_finite_and_independent_of_the_batch(training, new, make):
    training[::2, 0] = NOISE[:30, 0]
    gp = make(operators=tuple(OPERATORS)).fit(training, np.arange(60) % 2)
    gp.check_state()
    features = gp.transform(new)
    assert np.isfinite(features.astype(np.float32)).all()
    np.testing.assert_array_equal(features, np.vstack([gp.transform(row[None]) for row in new]))
    assert all(formula.text for formula in gp.formulas_)


def test_a_large_batch_equals_its_parts():
    gp = small().fit(X, y)
    np.testing.assert_array_equal(
        gp.transform(np.tile(X, (400, 1))), np.tile(gp.transform(X), (400, 1))
    )


@pytest.mark.parametrize(
    "convert",
    [np.float32, np.int16, np.asfortranarray, sparse.csr_array, sparse.csc_matrix, pd.DataFrame],
)
@pytest.mark.parametrize("n_columns", [5, 200])
def test_every_container_gives_the_same_features(either, convert, n_columns):
    counts = np.random.default_rng(0).poisson(0.7, (len(y), n_columns)) * 1.0
    counts.flags.writeable = False
    np.testing.assert_array_equal(
        either().fit_transform(convert(counts), y), either().fit_transform(counts, y)
    )


def test_pandas_and_polars_give_the_same_formulas(either):
    cells = {"colour": ["red", "blue", None, "red"] * 10, "size": [1.0, None, 3.0, 4.0] * 10}
    fits = [either().fit(frame(cells), [0, 1, 1, 0] * 10) for frame in (pd.DataFrame, pl.DataFrame)]
    assert fits[0].formulas_ == fits[1].formulas_ != []


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(X[:, :3], columns=["a", "b", "c"])
    gp = small().fit(frame, y)
    np.testing.assert_array_equal(gp.transform(frame[["c", "a", "b"]]), gp.transform(frame))
    with pytest.raises(ValueError, match="missing:\n- b"):
        gp.transform(frame[["a", "c"]])


def test_a_wide_sparse_matrix_is_never_made_dense(either):
    wide = sparse.random_array((2000, 3000), density=0.002, format="csr", random_state=0)
    either().fit(X, y)  # Compiling takes memory too.
    tracemalloc.start()
    either().fit_transform(wide, np.arange(2000) % 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2000 * 3000 * 8 / 4


def test_the_seed_alone_decides_the_features(either):
    expected = either().fit_transform(X, y)
    np.testing.assert_array_equal(either(n_jobs=2).fit_transform(X, y), expected)
    assert not np.array_equal(either(random_state=1).fit_transform(X, y), expected)


def test_the_global_random_states_are_left_alone(either):
    def states():
        return random.getstate(), np.random.get_state()  # noqa: NPY002

    before = states()
    either(random_state=None).fit(X, y)
    np.testing.assert_equal(states(), before)


def test_a_second_fit_equals_a_fresh_one():
    used = small().fit(pd.DataFrame({"a": X[:, 0]}), y > 0)
    assert used.fit(X, y).formulas_ == clone(used).fit(X, y).formulas_


def test_a_failed_fit_leaves_no_features_to_be_used_on_the_wrong_columns():
    gp = small().fit(X, y)
    with pytest.raises(ValueError, match="one class"):
        gp.fit(X[:, ::-1], y * 0)
    with pytest.raises(NotFittedError):
        gp.transform(X)


def test_progress_is_reported_by_population(capsys):
    class Steps(Monitor):
        def stage(self, name, total):
            self.left = total

        def advance(self, n=1):
            self.left -= n

    monitor = Steps()
    small().fit(X, y, monitor=monitor)
    assert (monitor.left, capsys.readouterr().err) == (0, "")
    small(verbose=1).fit(X, y)
    assert "population 3 of 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("search", "random"),
        ("toolbox", {}),
        ("initial_formulas", "a / b"),
        ("population_size", 0),
        ("n_generations", 1.5),
        ("n_features_per_class", None),
        ("crossover_rate", 1.1),
        ("mutation_rate", np.nan),
        ("tournament_size", 0),
        ("max_depth", 0),
        ("max_size", 256),
        ("operators", ()),
        ("operators", "add"),
        ("operators", ["pow"]),
        ("scaling", "z"),
        ("per_class", "no"),
        ("max_rows", 1),
        ("max_context", 0),
        ("balanced", None),
        ("target_type", "text"),
        ("random_state", "seed"),
        ("n_jobs", 0),
        ("verbose", -1),
    ],
)
def test_a_bad_parameter_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        small(**{name: value}).fit(X, y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.zeros(len(y))}, "one class"),
        ({"y": y[1:]}, "178 rows"),
        ({"context": X[1:]}, "context has 177 rows"),
        ({"context": X * np.inf}, "context contains infinity"),
        ({"rows": [[0]]}, "each of 3 populations"),
        ({"rows": [[0], [1], [178]]}, "from 0 to 177"),
        ({"rows": [y == 0] * 3}, "row numbers"),
        ({"classes": [0, 1]}, "every label"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        small().fit(X, **{"y": y} | arguments)
