"""scikit-learn's checks, and its tools, on the models and the estimators under them."""

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline as make_imblearn_pipeline
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import cascade_core as core
import df_models as models
from imbalance_resample import OVAHardnessResampler

QUICK = {"n_estimators": 8, "random_state": 0}
MDGP = models.MDGPForestClassifier(**QUICK, n_generations=2, population_size=10, max_layers=2)
DBC = models.DBCForestClassifier(**QUICK)
ESTIMATORS = [
    MDGP,
    clone(MDGP).set_params(decision="argmax"),
    DBC,
    models.GCForestCSClassifier(**QUICK),
    models.GCForestClassifier(**QUICK),
    models.GCForestRegressor(**QUICK),
    core.CascadeClassifier(**QUICK),
    core.CascadeRegressor(**QUICK),
    core.BinnedForestClassifier(**QUICK),
    core.BinnedForestRegressor(**QUICK),
    core.DecisionRuleClassifier(LogisticRegression(max_iter=5000)),
]
X, y = load_wine(return_X_y=True)


def expected_failures(estimator):
    reason = "a weight is not a repeat under bagging, as in scikit-learn's forests"
    names = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    failures = dict.fromkeys(names, reason)
    if getattr(estimator, "decision", "argmax") != "argmax":
        reason = "the class need not be the most probable, as in TunedThresholdClassifierCV"
        failures["check_classifiers_train"] = reason
    return failures


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learns_checks(estimator):
    results = estimator_checks.check_estimator(
        estimator, expected_failed_checks=expected_failures(estimator), on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize("estimator", ESTIMATORS[:-1], ids=lambda each: type(each).__name__)
def test_the_dataframe_check_fails_only_as_columns_are_matched_by_name(estimator):
    """scikit-learn exempts its ColumnTransformer from this check for the same reason."""
    with pytest.raises(AssertionError, match=r"(?i)did not raise"):
        estimator_checks.check_dataframe_column_names_consistency("estimator", estimator)
    frame = load_wine(as_frame=True).data
    fitted = clone(estimator).fit(frame, y)
    np.testing.assert_array_equal(fitted.feature_names_in_, frame.columns)
    np.testing.assert_array_equal(fitted.predict(frame.iloc[:, ::-1]), fitted.predict(frame))
    with pytest.raises(ValueError, match="yet now missing:\n- alcohol"):
        fitted.predict(frame.iloc[:, 1:])


@pytest.mark.parametrize("model", [MDGP, DBC], ids=["mdgp", "dbc"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: make_pipeline(StandardScaler().set_output(transform="pandas"), model),
        lambda model: make_imblearn_pipeline(OVAHardnessResampler(random_state=0), model),
        lambda model: GridSearchCV(model, {"max_depth": [1, None]}, cv=2, n_jobs=2),
        lambda model: CalibratedClassifierCV(model, cv=2),
    ],
    ids=["pipeline", "imbalanced-learn", "grid search", "calibration"],
)
def test_the_models_work_inside_scikit_learns_tools(model, wrap):
    scores = cross_validate(wrap(model), X, y, cv=2, scoring="roc_auc_ovr", error_score="raise")
    assert scores["test_score"].mean() > 0.9
