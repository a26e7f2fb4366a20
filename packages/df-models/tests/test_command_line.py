"""The `dforest` command, as a user runs it."""

import csv
import io
import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import LocalCluster

import df_models
from df_models._cli import main

SMALL = "--set n_estimators=8 --set max_layers=2 --jobs 1"
FIT = f"fit train.csv --target class --model dbc {SMALL}"
LABELS = ["007", "NA", "=SUM(A1)"]


def messy_table(n_rows=120):
    rng = np.random.default_rng(0)
    codes = rng.choice(3, n_rows, p=[0.6, 0.3, 0.1])
    dose = (3 * codes + rng.normal(size=n_rows) / 2).round(2)
    return pl.DataFrame(
        {
            "patient": [f"P{i:04}" for i in range(n_rows)],
            "dose (mg/dL)": dose,
            "ward": rng.choice(["01", "02", "icu", "day", ""], n_rows),
            "seen": np.datetime64("2024-01-01") + rng.integers(300, size=n_rows),
            "smokes": rng.random(n_rows) < 0.5,
            "visits": rng.integers(1, 30, n_rows),
            "class": np.array(LABELS)[codes],
        }
    )


@pytest.fixture(scope="module")
def model_bytes(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("fit")):
        messy_table().write_csv("train.csv")
        assert main(shlex.split(f"{FIT} -q -o model.dforest")) == 0
        return Path("model.dforest").read_bytes()


@pytest.fixture
def dforest(tmp_path, monkeypatch, capsys, model_bytes):
    """Runs a command in a folder that holds train.csv and model.dforest; returns its output."""
    monkeypatch.chdir(tmp_path)
    messy_table().write_csv("train.csv")
    Path("model.dforest").write_bytes(model_bytes)

    def run(command, exit_code=0):
        capsys.readouterr()
        code = main(shlex.split(command))
        printed = capsys.readouterr()
        assert code == exit_code, printed.err
        return printed

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def answers(path):
    return df_models.load(path).predict_proba(messy_table())


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "df_models", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target" in done.stdout
    assert not any(name in done.stderr for name in ["numpy", "polars", "sklearn", "numba"])


@pytest.mark.parametrize("command", ["", "demo", "fit", "predict", "compare", "report"])
def test_each_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert f"usage: dforest {command}" in capsys.readouterr().out


@pytest.mark.parametrize("option", ["--set trees", "--encoding klingon", "--delimiter ab"])
def test_bad_usage_exits_with_2(dforest, option):
    with pytest.raises(SystemExit, match="2"):
        dforest(f"{FIT} -o new.dforest {option}")


def test_fit_prints_results_on_stdout_and_notes_on_stderr(dforest):
    with Path("train.csv").open("a") as file:
        file.write("P9999,1.0,icu,2024-01-01,true,3,\n")
    out, err = dforest(f"{FIT} -o new.dforest")
    for result in ["120 rows", "Dates: 'seen'", "Left out: 'patient'", "Held-out", "macro-F1"]:
        assert result in out
    assert "skipped rows with no target: 1 of 121" in err
    assert "Saved the model to new.dforest" in err


def test_other_forms_of_the_file_give_the_same_model(dforest):
    messy_table().write_parquet("train.parquet")
    messy_table().write_csv(
        "european.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y", include_bom=True
    )
    for name in ["train.parquet", "european.csv"]:
        dforest(FIT.replace("train.csv", name) + " -o new.dforest")
        np.testing.assert_array_equal(answers("new.dforest"), answers("model.dforest"))


def test_options_reach_the_model(dforest):
    settings = "--set decision=balanced_accuracy --set cv=none --set \"learners=['extra']\""
    dforest(f"{FIT} -o new.dforest --published --seed 7 --max-time 60 {settings}")
    expected = df_models.DBCForestClassifier.as_published(
        n_estimators=8,
        max_layers=2,
        decision="balanced_accuracy",
        cv=None,
        learners=["extra"],
        random_state=7,
        max_time=60,
        n_jobs=1,
        verbose=1,
    )
    assert df_models.load("new.dforest").get_params() == expected.get_params()


def test_weights_and_groups_reach_the_fit(dforest):
    dforest(f"{FIT} -o new.dforest --weights visits --groups seen --ignore patient")
    table = messy_table().with_columns(pl.col("ward").replace("", None))
    model = df_models.DBCForestClassifier(n_estimators=8, max_layers=2, random_state=0).fit(
        table["dose (mg/dL)", "ward", "smokes"],
        table["class"],
        sample_weight=table["visits"],
        groups=table["seen"].cast(pl.String),
    )
    np.testing.assert_array_equal(answers("new.dforest"), model.predict_proba(messy_table()))


def test_a_fit_on_a_dask_cluster_equals_the_local_one(dforest):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:  # fmt: skip
        dforest(f"{FIT} -o new.dforest --jobs -1 --scheduler {cluster.scheduler_address}")
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 0
    np.testing.assert_array_equal(answers("new.dforest"), answers("model.dforest"))


def test_predict_keeps_order_ids_and_labels_and_defuses_formulas(dforest):
    rows = rows_of(dforest("predict model.dforest train.csv --id PATIENT").out)
    table = messy_table()
    assert [row["PATIENT"] for row in rows] == table["patient"].to_list()
    expected = table["class"].replace("=SUM(A1)", "'=SUM(A1)").to_list()
    assert [row["prediction"] for row in rows] == expected


def test_a_row_gets_the_same_answer_alone_with_its_columns_in_any_order(dforest):
    together = rows_of(dforest("predict model.dforest train.csv --proba").out)
    assert list(together[0]) == ["prediction", "proba_007", "proba_=SUM(A1)", "proba_NA"]
    table = messy_table().drop("class", "patient")
    for ward in ["01", ""]:  # alone, one looks like a number and the other like nothing
        row = table["ward"].index_of(ward)
        table[row].select(reversed(table.columns)).write_csv("one.csv")
        assert rows_of(dforest("predict model.dforest one.csv --proba").out) == [together[row]]


def test_a_model_reads_its_own_file_through_pandas_as_the_command_does(dforest):
    table = messy_table().with_columns(pl.col("visits").replace(3, -999)).rename({"ward": "ward "})
    table.write_csv("european.csv", separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    dforest(FIT.replace("train.csv", "european.csv") + " --missing=-999 -o new.dforest")
    dforest("predict new.dforest european.csv --proba -o out.parquet")
    by_command = pd.read_parquet("out.parquet").iloc[:, 1:].to_numpy()
    model, frame = df_models.load("new.dforest"), pd.read_csv("european.csv", sep=";")
    np.testing.assert_array_equal(model.predict_proba(frame), by_command)
    assert (
        np.isnan(model.encoder_.transform(frame)[:, -1]).sum()
        == (frame["visits"] == -999).sum()
        > 0
    )
    one_by_one = [model.predict_proba(frame[row : row + 1])[0] for row in range(20)]
    np.testing.assert_array_equal(one_by_one, by_command[:20])


def test_drift_is_reported_once_for_the_whole_file(dforest, monkeypatch):
    monkeypatch.setattr("df_models._data_files.source.CELLS_PER_BATCH", 1)
    table = messy_table(2000)
    wards = ["ICU"] * 1000 + ["roof"] * 1000
    table.with_columns(ward=pl.Series(wards), visits=None).write_csv("new.csv")
    assert dforest("predict model.dforest new.csv -q").err.splitlines()[1:] == [
        "- 'ward': 50% unknown, such as 'roof'",
        "- 'visits': 100% missing, against 0% in training",
    ]
    assert dforest("predict model.dforest train.csv -q").err == ""


def test_on_error_goes_on_past_bad_cells_and_lists_their_lines(dforest):
    table = messy_table()[:5]
    table.with_columns(visits=pl.Series([1, None, 3, None, 5])).write_csv("gaps.csv")
    table.with_columns(visits=pl.Series(["1", "two", "3", "4?", "5"])).write_csv("bad.csv")
    with Path("bad.csv").open("a") as file:
        file.write("P9,1.0\n")
    assert "line 7" in dforest("predict model.dforest bad.csv", 1).err
    expected = rows_of(dforest("predict model.dforest gaps.csv --proba").out)
    blank = dict.fromkeys(expected[0], "")
    out, err = dforest("predict model.dforest bad.csv --proba --on-error")
    assert rows_of(out) == [*expected, blank]
    assert "lines 3, 5, column 'visits': not a number, such as 'two'" in err
    assert "line 7: expected 7 cells" in err
    skipping = rows_of(dforest("predict model.dforest bad.csv --proba --on-error skip").out)
    assert skipping == [expected[0], blank, expected[2], blank, expected[4], blank]


def test_free_text_is_learnt_and_its_rare_words_are_not_saved(dforest):
    table = messy_table()
    topic = table["class"].replace_strict(
        dict(zip(LABELS, ["leak", "noise", "smell"], strict=True))
    )
    notes = "tenant " + table["patient"] + " reports a " + topic + " again"
    table.select("class", note=notes).write_csv("train.csv")
    assert "Free text: 'note'" in dforest(f"{FIT} -o new.dforest").out
    model = df_models.load("new.dforest")
    words = {word for column in model.encoder_.columns_ for word in column.word.split()}
    assert words == {"leak", "noise", "smell", "reports", "again"}
    assert model.feature_importances_.tolist() == pytest.approx([1])
    Path("new.csv").write_text("note\nAnn reports a NOISE again!\n")
    assert dforest("predict new.dforest new.csv").out == "prediction\nNA\n"


def test_probabilities_come_with_a_note_when_a_rule_decides(dforest):
    dforest(f"{FIT} -o new.dforest --set decision=f1_macro")
    assert "decision rule" in dforest("predict new.dforest train.csv --proba").err


def test_a_file_without_rows_gives_a_header(dforest):
    messy_table().clear().write_csv("none.csv")
    assert dforest("predict model.dforest none.csv").out == "prediction\n"


def test_a_model_fitted_on_an_array_reads_numbered_columns(dforest):
    X = np.array([[0.0, 5], [1, 5]] * 10)
    model = df_models.GCForestClassifier(n_estimators=8, random_state=0).fit(X, [-1, 3] * 10)
    df_models.save(model, "array.dforest")
    Path("new.csv").write_text("x1,x0\n5,1\n5,0\n")
    assert dforest("predict array.dforest new.csv") == ("prediction\n3\n-1\n", "")


@pytest.mark.parametrize(
    ("targets", "columns"),
    [("", ["prediction"]), ("--target visits", ["prediction_1", "prediction_2"])],
)
def test_regression(dforest, targets, columns):
    targets = f"--target 'dose (mg/dL)' {targets}"
    fit = f"fit train.csv {targets} --model gcforest-regressor {SMALL} -o new.dforest"
    assert "RMSE" in dforest(fit).out
    dforest("predict new.dforest train.csv -o out.csv")
    predicted = pl.read_csv("out.csv")
    assert predicted.columns == columns
    assert np.corrcoef(predicted[:, 0], messy_table()["dose (mg/dL)"])[0, 1] > 0.9
    assert "needs a classifier" in dforest("predict new.dforest train.csv --proba", 1).err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit absent.csv --target class -o x", "absent.csv: No such file"),
        ("fit train.csv --target klass -o x", "no column 'klass'"),
        ("fit train.csv --target 'dose (mg/dL)' -o x", "--model gcforest-regressor"),
        (f"{FIT} -o x --target ward", "one --target"),
        (f"{FIT} -o x --set trees=5", "no parameter 'trees'"),
        (f"{FIT} -o x --set n_estimators=many", "n_estimators"),
        (f"{FIT} -o absent/x", "no folder"),
        (f"{FIT} -o train.csv", "also an input"),
        ("predict train.csv train.csv", "train.csv"),
        ("predict model.dforest train.csv -o model.dforest", "also an input"),
        ("predict model.dforest train.csv --id prediction", "one name"),
        ("report model.dforest --target class", "there is none"),
        ("report model.dforest train.csv --target class --target ward", "one --target"),
        ("compare train.csv --target class --plot x.png", "at least two"),
    ],
)
def test_a_mistake_gets_one_plain_message_and_exit_code_1(dforest, command, cause):
    out, err = dforest(f"{command} --quiet", 1)
    assert out == ""
    message = err.splitlines()[-1]
    assert message.startswith("dforest: error: ")
    assert cause in message


def test_a_missing_column_is_named_and_the_earlier_output_stays(dforest):
    Path("out.csv").write_text("earlier")
    messy_table().drop("ward").write_csv("new.csv")
    assert "no column 'ward'" in dforest("predict model.dforest new.csv -o out.csv", 1).err
    assert Path("out.csv").read_text() == "earlier"


def test_ctrl_c_exits_with_130_and_keeps_the_earlier_model(dforest, monkeypatch, model_bytes):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr(df_models.DBCForestClassifier, "fit", interrupt)
    assert "interrupted" in dforest(f"{FIT} -o model.dforest", 130).err
    assert Path("model.dforest").read_bytes() == model_bytes


def test_compare_ranks_models_over_files(dforest):
    messy_table(60).write_csv("other.csv")
    out, _ = dforest(
        f"compare train.csv other.csv --target class --model dbc --model random-forest {SMALL} "
        "--folds 2 --repeats 1 -o scores.csv --plot ranks.png"
    )
    assert "Friedman" in out
    scores = pl.read_csv("scores.csv")
    assert scores["data"].to_list() == ["train.csv"] * 2 + ["other.csv"] * 2
    assert scores["model"].to_list() == ["dbc", "random-forest"] * 2
    assert Path("ranks.png").read_bytes().startswith(b"\x89PNG")


def test_compare_gives_a_parameter_to_the_models_that_have_it(dforest):
    settings = f"{SMALL} --set n_generations=1 --folds 2 --repeats 1"
    out, _ = dforest(f"compare train.csv --target class {settings}")
    assert out.split()[:4] == ["train.csv", "mdgp", "dbc", "random-forest"]


def test_report_judges_held_out_rows_or_a_test_file(dforest):
    messy_table(37).write_csv("test.csv")
    dforest("report model.dforest")
    dforest("report model.dforest test.csv --target class -o test.html")
    assert "120 " in Path("model.html").read_text(encoding="utf-8")
    assert "37 " in Path("test.html").read_text(encoding="utf-8")


def test_the_demo_shows_three_models_and_formulas(dforest):
    out, _ = dforest("demo")
    for expected in ["MDGP-Forest", "DBC-Forest", "random forest", "recall of balanced"]:
        assert expected in out
    assert "left_weight * left_distance" in out
    assert "right_weight * right_distance" in out
