"""`compare` scores any classifiers on shared folds."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from df_models._evaluation.folds import stratified_folds
from df_models._evaluation.metrics import Confusion
from df_models._evaluation.ranking import Ranking
from df_models._evaluation.results import Comparison, Run
from df_models._evaluation.runner import compare

IRIS = load_iris(return_X_y=True)
PEERS = {"guess": DummyClassifier(), "bayes": GaussianNB()}


def messy_columns():
    """The label is whether the colour is green, which lies between the others in any coding."""
    rng = np.random.default_rng(0)
    colours = rng.choice(["blue", "green", "red"], 90).tolist()
    doses = [None if row % 7 == 0 else dose for row, dose in enumerate(rng.random(90).tolist())]
    labels = ["yes" if colour == "green" else "no" for colour in colours]
    return {"colour": colours, "dose (mg/dL)": doses}, labels


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    true = rng.choice(["a", "b", "c"], 300, p=[0.7, 0.2, 0.1])
    predicted = np.where(rng.random(300) < 0.6, true, rng.choice(["a", "b", "c"], 300))
    recalls = metrics.recall_score(true, predicted, average=None)
    specificity = np.mean([np.mean(predicted[true != label] != label) for label in "abc"])
    assert Confusion.of(true, predicted).scores() == pytest.approx(
        {
            "f1_macro": metrics.f1_score(true, predicted, average="macro"),
            "gmean": np.sqrt(recalls.mean() * specificity),
            "gmean_recalls": stats.gmean(recalls),
            "mcc": metrics.matthews_corrcoef(true, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(true, predicted),
            "accuracy": metrics.accuracy_score(true, predicted),
        }
    )


def test_a_constant_prediction_scores_zero_where_a_class_is_missed():
    scores = Confusion.of([0, 0, 1], [0, 0, 0]).scores()
    assert scores["mcc"] == scores["gmean_recalls"] == 0


def test_folds_test_every_row_once_and_share_each_class_evenly():
    y = np.repeat([3, -1, 10], [41, 7, 2])
    folds = stratified_folds(y)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(50))
    for label in np.unique(y):
        assert np.ptp([np.sum(y[test] == label) for _, test in folds]) <= 1


def test_folds_keep_groups_whole_and_spread_those_with_a_rare_class():
    groups = np.arange(60) // 3
    y = np.isin(np.arange(60), [1, 4, 7, 10, 13])
    for train, test in stratified_folds(y, groups=groups):
        assert not set(groups[train]) & set(groups[test])
        assert y[test].sum() == 1


def test_predictions_are_pooled_over_the_folds_of_a_repeat():
    X, y = IRIS
    pooled = cross_val_predict(GaussianNB(), X, y, cv=stratified_folds(y, 5, 0))
    result = compare([GaussianNB()], X, y, n_repeats=1)
    assert result.models == ["GaussianNB"]
    assert result.mean().item() == pytest.approx(metrics.f1_score(y, pooled, average="macro"))
    assert result.recalls()["1"]["GaussianNB"] == pytest.approx(np.mean(pooled[y == 1] == 1))


def test_a_class_of_one_row_is_scored_as_missed():
    X, y = IRIS
    result = compare({"tree": DecisionTreeClassifier()}, X, np.append(y[:-1], 9))
    assert result.recalls()["9"] == {"tree": 0}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_plain_classifiers_learn_from_text_and_gaps(frame):
    columns, y = messy_columns()
    models = [RandomForestClassifier(5, max_features=None), LogisticRegression()]
    assert (compare(models, frame(columns), y, cv=3, n_repeats=1).mean() > 0.95).all()


def test_a_pipeline_that_picks_columns_by_name_gets_the_table_as_it_is():
    columns, y = messy_columns()
    own = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["colour"])), LogisticRegression()
    )
    assert compare([own], pd.DataFrame(columns), y, n_repeats=1).mean().item() == 1


def test_as_is_switches_the_encoding_off_and_a_failure_names_the_model():
    columns, y = messy_columns()
    with pytest.raises(ValueError, match="bayes failed on data: could not convert"):
        compare(PEERS, pd.DataFrame(columns), y, as_is=["bayes"])


@pytest.mark.parametrize("container", [sparse.coo_array, np.ndarray.tolist])
def test_the_container_does_not_change_the_result(container):
    X, y = IRIS
    models = [DecisionTreeClassifier(max_depth=2)]
    assert compare(models, container(X), y).mean() == compare(models, X, y).mean()


def test_groups_reach_the_models_that_take_them():
    class NeedsGroups(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, groups):
            self.label_ = int(len(groups) == len(y))
            return self

        def predict(self, X):
            return np.full(len(X), self.label_)

    result = compare([NeedsGroups(), GaussianNB()], *IRIS, groups=np.arange(150) // 2)
    assert result.recalls()["1"]["NeedsGroups"] == 1


def test_given_folds_are_cut_into_repeats():
    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    assert [run.repeat for run in compare([GaussianNB()], *IRIS, cv=splitter).runs] == [0, 1]


def test_one_split_scores_only_its_test_rows():
    split = [(np.arange(0, 150, 2), np.arange(1, 50, 2))]
    result = compare([GaussianNB()], {"iris": IRIS}, cv={"iris": split})
    assert result.recalls() == {"0": {"GaussianNB": 1}}
    assert np.isnan(result.spread()).all()


def test_unseeded_models_give_one_result_and_are_left_untouched():
    tree = DecisionTreeClassifier(splitter="random")
    first, second = (compare([tree], *IRIS) for _ in range(2))
    assert first.mean() == second.mean()
    assert first.spread().item() > 0
    assert tree.random_state is None
    assert not hasattr(tree, "tree_")


def test_several_data_sets_are_ranked_in_the_table(capsys):
    result = compare(PEERS, {"iris": IRIS, "wine": load_wine(return_X_y=True)}, verbose=1)
    assert result.ranking().mean_ranks == {"bayes": 1, "guess": 2}
    assert len(result.records()) == 2 * 2 * 3
    for expected in ["wine", "macro-F1", "recall of class", "±", "fit, seconds", "Friedman"]:
        assert expected in str(result)
    printed = capsys.readouterr()
    assert "Comparing" in printed.err
    assert not printed.out


def test_ranks_leave_out_data_sets_that_a_model_did_not_run_on():
    scores = {"a": {"x": 0.9, "y": 0.8}, "b": {"x": 0.7, "y": 0.6}, "c": {"y": 1.0}}
    runs = [Run(d, m, 0, {"f1_macro": s}, {}) for d in scores for m, s in scores[d].items()]
    assert Comparison(tuple(runs)).ranking().mean_ranks == {"x": 1, "y": 2}


def test_friedman_agrees_with_scipy_and_nemenyi_with_demsar():
    scores = np.random.default_rng(0).integers(5, size=(14, 4)).astype(float)
    ranking = Ranking.of(scores, list("abcd"))
    expected = stats.friedmanchisquare(*scores.T)
    assert (ranking.statistic, ranking.p_value) == pytest.approx(tuple(expected))
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.005)


def test_equal_models_do_not_differ():
    assert Ranking.of(np.ones((3, 2)), ["a", "b"]).p_value == 1


def test_cliques_are_the_longest_runs_within_the_critical_difference():
    ranking = Ranking({"a": 1.0, "b": 1.8, "c": 2.5, "d": 4.7}, 0, 1, 1.0, 0.05)
    assert ranking.cliques() == [["a", "b"], ["b", "c"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"models": {}}, "empty"),
        ({"models": [GaussianNB(), GaussianNB()]}, "name them"),
        ({"models": [GaussianNB(), LinearRegression()]}, "not both"),
        ({"y": None}, "Give X and y"),
        ({"y": IRIS[1][:-1]}, "inconsistent"),
        ({"cv": 1}, "cv"),
        ({"cv": 151}, "cv"),
        ({"cv": []}, "no folds"),
        ({"cv": {"other": 5}}, "no folds for"),
        ({"cv": [([0, 1, 60], [1, 2])]}, "also trains"),
        ({"n_repeats": 0}, "n_repeats"),
        ({"as_is": ["nobody"]}, "as_is"),
    ],
)
def test_bad_arguments_are_refused_by_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        compare(**{"models": PEERS, "X": IRIS[0], "y": IRIS[1], **arguments})
