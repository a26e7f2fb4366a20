"""Which rows stay, given the probabilities."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imbalance_resample import OVAHardnessResampler, instance_types

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

Y = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2]
PROBA = [
    [1.0, 0.0, 0.0],  # 0: EPCI
    [0.0, 1.0, 0.0],  # 1: EPII, taken for class 1
    [0.0, 0.0, 1.0],  # 2: EPII, taken for class 2
    [0.6, 0.2, 0.2],  # 3: NPCI
    [0.2, 0.6, 0.2],  # 4: NPII
    [0.0, 1.0, 0.0],  # 5: EPCI
    [1.0, 0.0, 0.0],  # 6: EPII, taken for class 0
    [0.2, 0.6, 0.2],  # 7: NPCI
    [0.0, 0.0, 1.0],  # 8: EPCI
    [0.6, 0.2, 0.2],  # 9: NPII
]


def copies(y, proba, classes=None, **parameters):
    resampler = OVAHardnessResampler(**parameters)
    return [rows.tolist() for rows in resampler.class_rows(y, proba, classes)]


def test_a_minority_drops_the_easy_negatives_and_the_noise_taken_for_it():
    assert copies(Y, PROBA)[1:] == [[2, 3, 4, 5, 6, 7, 9], [1, 3, 4, 6, 7, 8, 9]]


def test_a_class_of_half_the_rows_drops_its_own_easy_rows():
    assert copies(Y, PROBA)[0] == [1, 2, 3, 4, 5, 6, 7, 8, 9]


def test_a_wider_threshold_drops_more():
    assert copies(Y, PROBA, threshold=0.45)[2] == [1, 4, 6, 8, 9]


def test_a_side_that_would_be_emptied_keeps_its_hardest_rows():
    own = np.array([0.99, 0.96, 1.0, 0.97, 0.98, 0.0, 0.0])
    assert copies([0] * 5 + [1] * 2, np.c_[own, 1 - own]) == [[1, 3, 5, 6]] * 2


def test_equally_easy_rows_stay_from_all_over_the_table():
    y = np.repeat([0, 1, 2], [4, 20, 20])
    assert np.bincount(y[copies(y, np.eye(3)[y])[0]]).tolist() == [4, 2, 2]


@pytest.mark.parametrize("strategy", ["hardness", "random", "none"])
def test_a_copy_with_one_side_only_is_whole(strategy):
    assert copies([1, 1], [[0, 1], [0, 1]], [0, 1], strategy=strategy) == [[0, 1], [0, 1]]


def test_without_copies_every_easy_row_goes():
    assert OVAHardnessResampler().multiclass_rows(Y, PROBA).tolist() == [3, 4, 7, 9]


def test_without_copies_no_class_is_emptied():
    y = np.repeat([0, 1, 2], [3, 20, 20])
    rows = OVAHardnessResampler().multiclass_rows(y, np.eye(4)[y], classes=range(4))
    assert np.bincount(y[rows]).tolist() == [3, 3, 3]


def test_a_training_set_keeps_the_rare_classes_whole():
    rows, _ = OVAHardnessResampler().fit_resample(np.arange(10)[:, None], Y, PROBA)
    assert rows.ravel().tolist() == [3, 4, 5, 6, 7, 8, 9]


def test_the_random_strategy_gives_equal_sides_that_depend_on_the_seed():
    y = np.repeat([0, 1, 2], [70, 20, 10])
    proba = np.eye(3)[y]
    drawn = copies(y, proba, strategy="random", random_state=0)
    sides = [np.bincount(y[rows] == label).tolist() for label, rows in enumerate(drawn)]
    assert sides == [[30, 30], [20, 20], [10, 10]]
    assert drawn != copies(y, proba, strategy="random", random_state=1)
    rows = OVAHardnessResampler(strategy="random").multiclass_rows(y, proba)
    assert np.bincount(y[rows]).tolist() == [10, 10, 10]


def test_the_strategy_none_drops_nothing():
    assert copies(Y, PROBA, strategy="none") == [list(range(10))] * 3
    assert len(OVAHardnessResampler(strategy="none").multiclass_rows(Y, PROBA)) == 10


@st.composite
def predictions(draw):
    """Labels of four classes, and probabilities that are often extreme or tied."""
    votes = st.lists(st.sampled_from([0, 0, 0, 1, 100]), min_size=4, max_size=4)
    rows = draw(st.lists(st.tuples(st.integers(0, 3), votes), min_size=1, max_size=25))
    y, counts = map(np.array, zip(*rows, strict=True))
    return y, (counts + 0.01) / (counts + 0.01).sum(axis=1, keepdims=True)


@pytest.mark.parametrize("strategy", ["hardness", "random"])
@seeded
@given(predictions(), st.permutations(range(4)))
def test_renaming_the_classes_changes_nothing(strategy, data, new_name):
    y, proba = data
    resampler = OVAHardnessResampler(strategy=strategy, random_state=0)
    original = y, proba, range(4)
    renamed = np.take(new_name, y), proba[:, np.argsort(new_name)], range(4)
    after = resampler.class_rows(*renamed)
    np.testing.assert_equal([after[name] for name in new_name], resampler.class_rows(*original))
    np.testing.assert_equal(
        resampler.multiclass_rows(*renamed), resampler.multiclass_rows(*original)
    )


@seeded
@given(predictions())
def test_copies_drop_only_easy_rows_and_keep_both_sides(data):
    y, proba = data
    types = instance_types(proba, y, classes=range(4))
    for label, rows in enumerate(copies(y, proba, range(4))):
        assert set(np.delete(types, rows)) <= {"EPCI", "EPII"}
        assert set(y[rows] == label) == set(y == label)
