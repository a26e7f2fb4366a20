import pytest
from sklearn.utils import estimator_checks

from gp_features import GPFeatureConstructor

SMALL = GPFeatureConstructor(population_size=10, n_generations=2, n_features_per_class=2)


@estimator_checks.parametrize_with_checks([SMALL])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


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
    getattr(estimator_checks, check)("GPFeatureConstructor", SMALL)
