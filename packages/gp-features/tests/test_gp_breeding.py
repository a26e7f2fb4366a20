import numpy as np
import pytest

from gp_features._programs import nodes
from gp_features._programs.nodes import FIRST_CONSTANT, FIRST_TERMINAL, arity, check_programs
from gp_features._programs.operators import OPERATORS
from gp_features._search.breeding import Breeder, Rules

NO_ELITE = np.array([], np.int64)


def breeder(**changes):
    rules = Rules(np.array(list(OPERATORS.values())), np.arange(6), 5, 25, 3, 0.5, 0.2)
    return Breeder(rules._replace(**changes), seed=0)


def depths(programs):
    def depth(rest):
        return max((1 + depth(rest) for _ in range(arity(next(rest)))), default=0)

    return np.array([depth(iter(program)) for program in programs.tolist()])


def test_the_first_generation_has_depths_one_and_two_in_many_shapes():
    programs = breeder().first_generation(500)
    check_programs(programs, 5)
    assert set(depths(programs)) == {1, 2}
    assert set(np.count_nonzero(programs, axis=1)) == {2, 3, 4, 5, 6, 7}


def test_a_column_with_many_levels_is_drawn_as_often_as_another():
    programs = breeder(terminal_starts=np.array([0, 1, 31])).first_generation(2000)
    leaves = programs[programs >= FIRST_CONSTANT]
    assert (leaves < FIRST_TERMINAL).mean() == pytest.approx(1 / 3, abs=0.03)
    assert (leaves == FIRST_TERMINAL).mean() == pytest.approx(1 / 3, abs=0.03)
    assert len(set(leaves[leaves > FIRST_TERMINAL])) == 30


@pytest.mark.parametrize(("max_depth", "max_size"), [(1, 25), (3, 255), (20, 3), (20, 9)])
def test_programs_keep_to_the_caps_even_when_size_is_rewarded(max_depth, max_size):
    own = breeder(max_depth=max_depth, max_size=max_size, crossover_rate=1.0, mutation_rate=1.0)
    programs = own.first_generation(30)
    for _ in range(50):
        check_programs(programs, 5)
        assert depths(programs).max() <= max_depth
        sizes = np.count_nonzero(programs, axis=1)
        programs = own.next_generation(programs, sizes * 1.0, NO_ELITE)
    assert sizes.max() == max_size or depths(programs).max() == max_depth


def test_the_elite_pass_unchanged():
    own = breeder(crossover_rate=1.0, mutation_rate=1.0)
    parents = own.first_generation(20)
    children = own.next_generation(parents, np.zeros(20), np.array([7, 3]))
    np.testing.assert_array_equal(children[:2], parents[[7, 3]])


def test_a_parent_is_the_fittest_of_three():
    parents = np.zeros((4000, 25), np.int32)
    parents[:, 0] = FIRST_TERMINAL + np.arange(4000) % 2
    own = breeder(crossover_rate=0.0, mutation_rate=0.0)
    children = own.next_generation(parents, np.arange(4000) % 2 * 1.0, NO_ELITE)
    assert (children[:, 0] == FIRST_TERMINAL + 1).mean() == pytest.approx(7 / 8, abs=0.02)


def test_crossover_takes_a_subtree_from_another_parent_at_its_rate():
    parents = np.zeros((4000, 25), np.int32)
    parents[:, 0] = nodes.ADD
    parents[:, 1:3] = FIRST_TERMINAL + np.arange(4000)[:, None]
    children = breeder(mutation_rate=0.0).next_generation(parents, np.zeros(4000), NO_ELITE)
    assert (children[:, 1] != children[:, 2]).mean() == pytest.approx(0.5, abs=0.03)


def test_mutation_puts_in_a_subtree_of_depth_up_to_two_at_its_rate():
    parents = np.zeros((4000, 25), np.int32)
    parents[:, 0] = FIRST_TERMINAL + 99
    children = breeder(crossover_rate=0.0).next_generation(parents, np.zeros(4000), NO_ELITE)
    mutants = children[children[:, 0] != parents[:, 0]]
    assert len(mutants) / 4000 == pytest.approx(0.2, abs=0.03)
    assert set(depths(mutants)) == {0, 1, 2}
