"""The screeners as estimators: what they accept, what they refuse, and scikit-learn's rules."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

from confidence_screening import BinnedScreener, CumulativeScreener

CONFIDENCE, CORRECT = [0.9, 0.8, 0.7, 0.6], [True, True, False, False]


@pytest.fixture(params=[CumulativeScreener, BinnedScreener])
def screener(request):
    return request.param()


# scikit-learn's other checks fit on a table and labels, which a screener does not take.
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_scikit_learns_rules_for_parameters(screener, check):
    check(type(screener).__name__, screener)


def test_a_pickle_keeps_the_gate_and_a_clone_does_not(screener):
    screener.fit(CONFIDENCE, CORRECT)
    assert pickle.loads(pickle.dumps(screener)).threshold_ == 0.8
    with pytest.raises(NotFittedError):
        clone(screener).screen(CONFIDENCE)


def test_a_second_fit_follows_new_parameters(screener):
    screener.fit(CONFIDENCE, CORRECT).set_params(target_accuracy=0)
    assert screener.fit(CONFIDENCE, CORRECT).threshold_ == 0.6


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.uint8, object])
@pytest.mark.parametrize("weights", [None, np.broadcast_to(2.0, 4)])
def test_read_only_strided_arrays_of_any_real_type(screener, dtype, weights):
    confidence = np.array([6.1, 0, 9.1, 0, 7.1, 0, 8.1]).astype(dtype)[::2]
    confidence.flags.writeable = False
    screener.fit(confidence, np.array([0, 1, 0, 1], dtype), weights)
    assert screener.screen(confidence).tolist() == [False, True, False, True]


def test_an_empty_batch_gives_an_empty_mask(screener):
    assert screener.fit(CONFIDENCE, CORRECT).screen([]).shape == (0,)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("error_fraction", value) for value in (-0.1, 1.5, np.nan, None, "half")],
        *[("target_accuracy", value) for value in (95, True)],
        *[("target_recall", value) for value in (95, [0.9], {"a": 2}, {"a": None})],
        *[("confidence_level", value) for value in (0.05, 1, 95, True, np.nan, "high")],
        *[("bin_size", value) for value in (0, 2.5, None, True)],
    ],
)
def test_a_bad_parameter_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        BinnedScreener(**{name: value}).fit(CONFIDENCE, CORRECT)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "confidence is empty"),
        (([[0.2, 0.8]], [1]), "confidence must have one value for each row"),
        (([0.5, np.nan], [1, 0]), "confidence contains NaN"),
        (([0.5, np.inf], [1, 0]), "confidence contains NaN or infinity"),
        ((["high"], [1]), "confidence must hold real numbers"),
        (([1j], [1]), "confidence must hold real numbers"),
        ((CONFIDENCE, [1, 0]), "correct has 2 rows, but confidence has 4"),
        ((CONFIDENCE, [0, 1, 2, 1]), "correct must hold only True and False"),
        ((CONFIDENCE, [True, None, True, False]), "correct must hold only True and False"),
        ((CONFIDENCE, CORRECT, [1, 1]), "sample_weight has 2 rows"),
        ((CONFIDENCE, CORRECT, [1, 1, 1, -1]), "negative weight"),
        ((CONFIDENCE, CORRECT, [0, 0, 0, 0]), "zero for every row"),
    ],
)
def test_bad_input_is_refused_with_its_cause(screener, arguments, message):
    with pytest.raises(ValueError, match=message):
        screener.fit(*arguments)


def test_a_missing_confidence_is_not_screened(screener):
    with pytest.raises(ValueError, match="NaN"):
        screener.fit(CONFIDENCE, CORRECT).screen([np.nan])
