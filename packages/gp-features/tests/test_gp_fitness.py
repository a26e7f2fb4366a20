import numpy as np
import pytest

from cascade_core._data.table import numbered_columns
from cascade_core.toolkit import Targets, bin_columns
from gp_features._programs.evaluation import Evaluator
from gp_features._programs.nodes import ADD, FIRST_TERMINAL, SUB
from gp_features._programs.terminals import fit_terminals
from gp_features._search.fitness import Judge
from gp_features._search.sampling import balance, most_related, sample_rows
from gp_features._search.selection import Candidate, choose, is_constant, signature

A, B = FIRST_TERMINAL, FIRST_TERMINAL + 1
X = np.random.default_rng(0).random((100, 2))
EVALUATE = Evaluator(
    X, np.arange(100), fit_terminals(X, np.arange(100), numbered_columns(2), "minmax")
)
A_IS_LARGE = Targets.of_classes(X[:, 0] > 0.5, 2)
NO_CONTEXT = np.empty((0, 100), np.uint8)
PROGRAMS = np.array([[B, 0, 0], [ADD, A, A], [A, 0, 0], [A, 0, 0]], np.int32)


def test_clones_share_one_score_and_the_shortest_stands_for_them():
    scores = Judge(EVALUATE, NO_CONTEXT, A_IS_LARGE).score(PROGRAMS, seed=0)
    assert scores.fitness.tolist() == [0, 1, 1, 1]
    assert scores.ranking.tolist() == [2, 0]


@pytest.mark.parametrize("seed", range(5))
def test_a_program_scores_nothing_for_what_the_context_says(seed):
    _, context = bin_columns(X[:, :1])
    assert not Judge(EVALUATE, context, A_IS_LARGE).score(PROGRAMS, seed).fitness.any()


def test_a_survivor_is_scored_again_but_not_computed_again():
    computed = []

    def evaluate(programs):
        computed.append(programs.tolist())
        return EVALUATE(programs)

    judge = Judge(evaluate, NO_CONTEXT, A_IS_LARGE)
    alone = judge.score(np.array([[SUB, A, B], [SUB, A, B]], np.int32), seed=0)
    outdone = judge.score(np.array([[SUB, A, B], [A, 0, 0]], np.int32), seed=0)
    assert computed == [[[SUB, A, B]], [[A, 0, 0]]]
    assert (alone.fitness[0], outdone.fitness[0]) == (1, 0)


def test_a_sample_keeps_rare_classes_whole_and_every_class_its_share():
    labels = np.repeat([0, 1, 2], [900, 4, 300])
    rows, sample = sample_rows(Targets.of_classes(labels, 3), 100, np.random.default_rng(0))
    assert np.bincount(labels[np.unique(rows)]).tolist() == [48, 4, 48]
    np.testing.assert_allclose(np.bincount(sample.labels, sample.weights), [900, 4, 300])


def test_balancing_evens_the_classes_and_keeps_the_ratios_within_them():
    targets = Targets.of_classes(np.array([0, 0, 1]), 2, np.array([1.0, 3.0, 1.0]))
    assert balance(targets).weights.tolist() == [1, 3, 4]


def test_the_context_columns_kept_are_the_most_related():
    _, context = bin_columns(np.column_stack([X[:, 1], -X[:, 0], np.ones(100), X.sum(axis=1)]))
    np.testing.assert_array_equal(most_related(context, A_IS_LARGE, 2), context[[1, 3]])


def test_rounding_errors_do_not_make_a_column_vary():
    x = X[:, 0]
    assert is_constant(np.array([(x + 0.3) - x, x * 1e-9])).tolist() == [True, False]


def test_columns_that_order_the_rows_alike_have_one_signature():
    x, z = X[:, 0].round(1), X[:, 1]
    alike = {signature(PROGRAMS[0], values) for values in (x, -x, np.sqrt(x), (x + z) - z)}
    assert len(alike) == 1
    assert signature(PROGRAMS[0], x + z) not in alike


def test_a_shared_column_goes_to_the_population_that_ranks_it_highest():
    first, second = (
        [Candidate(PROGRAMS[0], 0.1, name) for name in names]
        for names in ([b"a", b"shared", b"b", b"c"], [b"shared", b"a"])
    )
    chosen = choose([first, second], n_each=2)
    assert [[c.signature for c in own] for own in chosen] == [[b"a", b"b"], [b"shared"]]
