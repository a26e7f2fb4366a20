import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from gp_features import GPFeatureConstructor
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import FIRST_TERMINAL
from gp_features._programs.terminals import Terminals
from gp_features._search.climbing.evidence import Goal, fit_columns
from gp_features._search.climbing.sifting import Sieve, take_turns

FUNCTIONS = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "sin": np.sin, "cos": np.cos}
FUNCTIONS |= {"min": np.minimum, "max": np.maximum}
FUNCTIONS["nonzero"] = lambda x: np.where(abs(x) > 1e-6, x, 1e-6)


def table(n_rows=900, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(1, 5, (n_rows, 8)), columns=[*"abcdefgh"])


def compute(text, X):
    return eval(text, FUNCTIONS | {name: X[name].to_numpy() for name in X})


def thirds(values):
    return np.digitize(values, np.quantile(values, [0.35, 0.7]))


def fit(X, y, context=None, **parameters):
    return GPFeatureConstructor(random_state=0, **parameters).fit(X, y, context=context)


def best(gp):
    return max(gp.formulas_, key=lambda formula: formula.importance)


@pytest.mark.parametrize(
    "law", ["a / b**2", "a * b / c", "a * b - c", "a * log(b / c)", "(a - b)**2 + (c - d)**2"]
)
def test_a_law_is_found_among_decoys_and_the_text_is_the_column(law):
    X, new = table(), table(seed=1)
    gp = fit(X, thirds(compute(law, X)))
    assert abs(stats.spearmanr(compute(best(gp).text, new), compute(law, new))[0]) > 0.999
    assert len(best(gp).text) <= len(law)
    for formula, column in zip(gp.formulas_, gp.transform(X).T, strict=True):
        np.testing.assert_allclose(compute(formula.text, X), column, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_formula_has_no_trace_of_the_columns_units(unit):
    X = table()
    assert best(fit(X * unit, thirds(X.a / X.b**2))).text == "a / b**2"


def test_weights_and_exponents_are_fitted():
    X = table(1500)
    for law in (X.a + 0.3 * X.b, X.a * X.b**0.3):
        column = compute(best(fit(X, thirds(law))).text, X)
        assert abs(stats.spearmanr(column, law)[0]) > 0.998


def test_a_numeric_target_and_merged_classes_climb_too():
    X = table()
    assert best(fit(X, X.a * X.b / X.c)).text == "a * b / c"
    assert best(fit(X, thirds(X.a * X.b / X.c), per_class=False)).text == "a * b / c"


def test_a_difference_of_dates_is_in_days():
    X = table()
    for name, days in (("opened", 100 * X.pop("a")), ("closed", 300 + 100 * X.pop("b"))):
        X[name] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    days = (X.closed - X.opened) / pd.Timedelta(days=1)
    gp = fit(X, thirds(days))
    assert best(gp).text == "days(closed - opened)"
    np.testing.assert_allclose(gp.transform(X)[:, gp.formulas_.index(best(gp))], days)


def test_a_guard_is_shown_only_if_a_training_row_needs_it():
    X = table()
    y = thirds(X.a * X.b / X.c)
    assert best(fit(X, y)).text == "a * b / c"
    X.loc[np.argmax(X.a * X.b / X.c), ["a", "c"]] = 1e-5, 0
    assert best(fit(X, y)).text == "a * b / nonzero(c)"


def test_fitness_climbs_and_the_search_stops_once_it_does_not():
    X = table()
    features = fit(X, thirds(X.a * X.b / (X.c * X.d))).features_
    fittest = features.fitness_log[..., 0]
    assert (np.diff(fittest) >= 0).all()
    assert (fittest[:, -1] > 2 * fittest[:, 0]).all()
    assert (features.lifetimes < 10).all()


def test_noise_gives_plain_columns_and_beside_a_context_nothing():
    X, y = table(), np.random.default_rng(5).integers(3, size=900)
    gp = fit(X, y)
    assert gp.formulas_
    assert all(formula.text in X and formula.importance == 0 for formula in gp.formulas_)
    assert (gp.features_.lifetimes <= 4).all()
    assert fit(X, y, context=table(seed=2)).formulas_ == []


def test_a_formula_must_add_to_the_context():
    X = table()
    y = thirds(X.a / X.b)
    assert [formula.text for formula in fit(X, y, context=X[["a"]]).formulas_] == ["a / b"]
    noisy = np.where(X.h < 2, 0, y)
    assert fit(X.drop(columns="h"), noisy, context=np.eye(3)[noisy]).formulas_ == []


def test_a_formula_that_equals_a_flawless_context_is_kept():
    X = table()
    y = thirds(X.a / X.b)
    assert [formula.text for formula in fit(X, y, context=np.eye(3)[y]).formulas_] == ["a / b"]


def test_a_law_is_found_in_a_wide_sparse_matrix():
    rng = np.random.default_rng(0)
    X = sparse.hstack([sparse.random_array((600, 3000), density=0.01, rng=rng), table(600)])
    assert best(fit(X.tocsr(), thirds(table(600).eval("a / b")))).text == "x3000 / x3001"


def test_evidence_is_the_likelihood_of_a_band_and_ignores_monotone_changes():
    x = np.linspace(1, 2, 200)
    goal = Goal(((x > 1.3) & (x < 1.6))[None] * 1.0, np.ones(200), False)
    result = fit_columns(np.array([x, -np.log(x), np.ones(200)]), goal)
    np.testing.assert_array_equal(result.predictions[0], goal.outputs)
    one_split = 5
    np.testing.assert_allclose(result.nats, [*[goal.nats(goal.outputs) - one_split] * 2, 0])


def test_the_sieve_scores_the_best_interval_between_pivots():
    X = table(100).to_numpy()
    y = (X[:, 0] + X[:, 1] > 6) * 1.0
    ones = np.ones(8)
    terminals = Terminals(np.arange(8), np.zeros(8, np.int64), ones, 0 * ones, ones)
    leaves = FIRST_TERMINAL + np.arange(8, dtype=np.int32)[:, None]
    expected = []
    for column in X.T:
        ends = [0, *column[:31]]
        inside = np.array([(low < column) & (column <= high) for low in ends for high in ends])
        sums, counts = inside @ stats.zscore(y), inside.sum(axis=1)
        expected.append((100 * sums**2 / (counts * (100 - counts) + 100)).max())
    scores = Sieve(Evaluator(X, np.arange(100), terminals), y[None])(leaves)
    np.testing.assert_allclose(scores, expected, atol=0.01)


def test_every_family_gets_an_early_turn():
    order = take_turns(np.array([9.0, 8, 7, 1]), np.array([0, 0, 0, 1]))
    assert order.tolist() == [0, 3, 1, 2]


def test_classes_too_small_for_a_proof_get_at_most_one_column_each():
    X, y = np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) % 40
    formulas = GPFeatureConstructor(n_generations=2, random_state=0).fit(X, y).formulas_
    assert len({formula.label for formula in formulas}) == len(formulas) > 20
    assert {formula.importance for formula in formulas} == {0}
