from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris

from gp_features import GPFeatureConstructor
from gp_features._programs.nodes import ADD, END, FIRST_TERMINAL
from gp_features._programs.terminals import IS_LEVEL

LEAF = FIRST_TERMINAL


@pytest.fixture(scope="module")
def features():
    gp = GPFeatureConstructor(n_generations=2, random_state=0).fit(*load_iris(return_X_y=True))
    gp.check_state()
    return gp.features_


def test_features_fit_one_width_of_matrix(features):
    with pytest.raises(ValueError, match="other columns"):
        features.check(3)


def test_an_unfitted_constructor_has_no_valid_state():
    with pytest.raises(ValueError, match="not valid"):
        GPFeatureConstructor().check_state()


@pytest.mark.parametrize(
    "program",
    [[], [END], [-1], [LEAF + 99], [ADD, LEAF], [LEAF, LEAF], [ADD, LEAF, END, LEAF], [LEAF, ADD]],
)
def test_a_broken_program_is_refused(features, program):
    programs = np.array([program] * len(features), np.int32)
    with pytest.raises(ValueError, match="GP program"):
        replace(features, programs=programs).check(4)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("column", 4),
        ("column", -1),
        ("kind", 9),
        ("kind", IS_LEVEL),
        ("scale", 0),
        ("offset", np.nan),
    ],
)
def test_a_broken_terminal_is_refused(features, field, value):
    broken = {field: np.full_like(getattr(features.terminals, field), value)}
    with pytest.raises(ValueError, match="not valid"):
        replace(features, terminals=features.terminals._replace(**broken)).check(4)


@pytest.mark.parametrize("field", ["programs", "inputs", "populations", "fitness", "fitness_log"])
@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a.astype(np.float32), list])
def test_an_array_of_the_wrong_shape_or_type_is_refused(features, field, damage):
    with pytest.raises(ValueError, match="not valid"):
        replace(features, **{field: damage(getattr(features, field))}).check(4)
