import pytest
from sklearn.utils import estimator_checks

from cascade_core import MultiGrainedScanner

SMALL = MultiGrainedScanner(n_estimators=3, windows=(0.5,))
HELD_OUT = "fit_transform gives held-out vectors, as TargetEncoder's does"
BAGGED = "a weight is not a repeat under bagging, as in scikit-learn's forests"
EXPECTED_FAILURES = {
    "check_transformer_general": HELD_OUT,
    "check_transformer_data_not_an_array": HELD_OUT,
    "check_sample_weight_equivalence_on_dense_data": BAGGED,
    "check_sample_weight_equivalence_on_sparse_data": BAGGED,
}


class NotHeldOut(MultiGrainedScanner):
    def fit_transform(self, X, y):
        return self.fit(X, y).transform(X)


@estimator_checks.parametrize_with_checks(
    [SMALL], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check", [name for name, why in EXPECTED_FAILURES.items() if why == HELD_OUT]
)
def test_holding_out_is_all_that_fails_the_transformer_checks(check):
    getattr(estimator_checks, check)("MultiGrainedScanner", NotHeldOut(n_estimators=3))


@pytest.mark.parametrize(
    "check",
    [
        pytest.param(
            "check_dataframe_column_names_consistency",
            marks=pytest.mark.xfail(reason="Reordered columns are matched by name, not refused."),
        ),
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_scikit_learns_checks_of_frames_and_names(check):
    getattr(estimator_checks, check)("MultiGrainedScanner", SMALL)
