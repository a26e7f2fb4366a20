import pytest
from sklearn.utils import estimator_checks

from gp_features import GPFeatureConstructor

SMALL = GPFeatureConstructor(population_size=10, n_generations=2, n_features_per_class=2)


@estimator_checks.parametrize_with_checks([SMALL])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


# These checks fit on a frame and transform an array, and the other way round, on purpose.
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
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
