"""What each column of a file becomes, in training and in prediction."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from cascade_core import Column, TableEncoder
from cascade_core.toolkit import Levels
from df_models._data_files import source
from df_models._data_files.datasets import read_batches, read_test_set, read_training_set
from df_models._data_files.located import as_array
from df_models._data_files.options import ReadOptions, Roles

DEFAULTS = ReadOptions()


@pytest.fixture
def csv(tmp_path):
    def write(**columns):
        path = tmp_path / "table.csv"
        rows = [columns, *zip(*columns.values(), strict=True)]
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return path

    return write


def as_lists(X):
    """Return the columns that a model is given, with None for a gap and dates as datetimes."""

    def as_list(cells):
        if isinstance(cells, Levels):
            return as_array(cells).tolist()
        restore = (
            (lambda x: datetime(1970, 1, 1) + timedelta(seconds=x))
            if cells.kind == "date"
            else float
        )
        return [None if np.isnan(x) else restore(x) for x in cells.values]

    return {name: as_list(cells) for name, cells in X.columns.items()}


def training_set(path, options=DEFAULTS, **roles):
    return read_training_set(path, options, Roles(target=["y"], **roles))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["TRUE", "false", "?"], [True, False, None]),
        (["1", "-", "None"], [1, None, None]),
        (["None", "-", "mild"], ["None", "-", "mild"]),
        (["may", "mon", "1st"], ["may", "mon", "1st"]),
        (["1.2.10", "1.3.11", "10-12-14"], ["1.2.10", "1.3.11", "10-12-14"]),
        (["02134", "90210", ""], ["02134", "90210", None]),
        (["$5", "$7", "$120"], [5, 7, 120]),
        (["", "NA", ""], [None, None, None]),
    ],
)
def test_a_column_gets_the_kind_of_its_cells(csv, cells, values):
    assert as_lists(training_set(csv(a=cells, y="xyx")).X)["a"] == values


def test_codes_that_mix_numbers_and_words_are_text_and_the_user_is_told(csv, caplog):
    doors = ["2", "3", "4", "5more"] * 5
    assert as_lists(training_set(csv(doors=doors, y="xy" * 10)).X)["doors"] == doors
    assert "'doors' is read as text, since it has '5more'" in caplog.text


@pytest.mark.parametrize("n_strays", [1, 30])
def test_stray_cells_never_turn_numbers_into_text(csv, n_strays):
    path = csv(a=[*range(100 - n_strays), *["<5"] * n_strays], y="xy" * 50)
    with pytest.raises(ValueError, match=r"--missing '<5'.*--text 'a'"):
        training_set(path)
    assert as_lists(training_set(path, ReadOptions(missing=["<5"])).X)["a"].count(None) == n_strays
    assert training_set(path, text=["a"]).X.columns["a"].categorical


def test_the_model_takes_each_column_as_it_was_read(csv):
    floors = [*range(1, 7), "top", "top"] * 4
    X = training_set(csv(floor=floors, code=range(32), y="xy" * 16), text=["code"]).X
    assert [column.kind for column in TableEncoder().fit(X).columns_] == ["category"] * 2


def test_parquet_declares_categories_and_durations_and_may_hold_lists(tmp_path):
    path = tmp_path / "table.parquet"
    grade = pl.Series(["1", "?"], dtype=pl.Categorical)
    stay = [timedelta(minutes=1), None]
    pl.DataFrame({"grade": grade, "stay": stay, "tags": [[1], []], "y": [1.0, 2.0]}).write_parquet(
        path
    )
    with pytest.raises(ValueError, match=r"'tags' holds .*list.*--ignore"):
        training_set(path)
    data = training_set(path, ignore=["tags"])
    assert as_lists(data.X) == {"grade": ["1", "?"], "stay": [60, None]}
    assert data.y.tolist() == ["1", "2"]


def test_row_numbers_are_left_out_but_other_distinct_numbers_stay(csv, caplog):
    spread = np.random.default_rng(0).permutation(300)[:30]
    path = csv(patient_id=spread, paid=spread, sno=range(7, 37), ward_id=[1, 2] * 15, y="xy" * 15)
    assert list(training_set(path).X.columns) == ["paid", "ward_id"]
    assert "left out column 'patient_id'" in caplog.text
    assert "pass --keep 'sno'" in caplog.text
    kept = TableEncoder().fit(training_set(path, keep=["sno"]).X)
    assert list(kept.feature_names_in_) == ["paid", "sno", "ward_id"]


def test_labels_come_back_as_typed(csv):
    labels = ["007", "7", "7.0", "NA", "?", "-1", "+", "<=50K", "True"]
    path = csv(a=range(9), y=labels)
    assert training_set(path).y.tolist() == labels
    assert "?" not in training_set(path, ReadOptions(missing=["?"])).y


def test_labels_that_differ_only_in_case_are_pointed_out(csv, caplog):
    assert training_set(csv(a="123", y=["good", "Good", "poor"])).y.tolist() == [
        "good",
        "Good",
        "poor",
    ]
    assert "'good' and 'Good' are taken as two classes" in caplog.text


def test_weights_and_groups_follow_their_rows_and_are_no_features(csv):
    path = csv(a="1234", w=[1, "", 3, 4], g="p pq", junk="abcd", y=["x", "", "y", "x"])
    data = training_set(path, weights="w", groups="g", ignore=["junk"])
    assert as_lists(data.X) == {"a": [1, 3, 4]}
    assert data.weights.tolist() == [1, 3, 4]
    assert data.groups[0] == data.groups[1] != data.groups[2]


@pytest.mark.parametrize(("role", "cell"), [("weights", ""), ("weights", -1), ("groups", "")])
def test_a_row_without_a_weight_or_group_is_named(csv, role, cell):
    with pytest.raises(ValueError, match="line 3, column 'b'"):
        training_set(csv(a="12", b=[1, cell], y="xy"), **{role: "b"})


@pytest.mark.parametrize("y", [[i / 7 for i in range(10)], range(50), [*range(18, 60)] * 9 + [97]])
def test_a_quantity_is_refused_as_classes_with_what_to_do(csv, y):
    path = csv(a=np.ones(len(y)), y=y)
    with pytest.raises(ValueError, match=r"--model gcforest-regressor.*--text 'y'"):
        training_set(path)
    assert training_set(path, text=["y"]).y.tolist() == list(map(str, y))
    numbers = read_training_set(path, DEFAULTS, Roles(target=["y"]), regression=True).y
    assert numbers.tolist() == list(y)


@pytest.mark.parametrize(
    "y", [[0.5, 1, 1.5] * 10, [*range(300)] * 6 + [300], [*range(65, 91)] * 5, [1, 2, 3]]
)
def test_numbers_can_be_classes(csv, y):
    assert training_set(csv(a=np.ones(len(y)), y=y)).y.tolist() == list(map(str, y))


COLUMNS = [
    Column("dose", "number", 0),
    Column("code", "category", 1, ("007", "NA", " x")),
    Column("seen", "date", 2),
    Column("smokes", "boolean", 3),
]


def test_prediction_reads_each_column_as_in_training(csv):
    path = csv(
        id=["01", "NA", "03"],
        SMOKES=["1", "FALSE", ""],
        seen=["", "", "2 Jan 2024"],
        code=["007", "NA", "x"],
        dose=["", "", ""],
        extra=["1", "?", "junk"],
    )
    ((X, (ids,), _),) = read_batches(path, DEFAULTS, COLUMNS, ["id"])
    assert as_lists(X) == {
        "dose": [None] * 3,
        "code": ["007", "NA", "x"],
        "seen": [None, None, datetime(2024, 1, 2)],
        "smokes": [True, False, None],
    }
    assert ids.tolist() == ["01", "NA", "03"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_batches_keep_the_order_and_the_conventions_shown_earlier(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(source, "CELLS_PER_BATCH", 1)
    path = tmp_path / f"table{suffix}"
    table = pl.DataFrame({"dose": range(2500), "seen": ["13/01/2024"] + ["01/02/2024"] * 2499})
    table.write_csv(path) if suffix == ".csv" else table.write_parquet(path)
    batches = [as_lists(X) for X, *_ in read_batches(path, DEFAULTS, COLUMNS[::2], [])]
    assert len(batches) == 3
    assert [dose for X in batches for dose in X["dose"]] == list(range(2500))
    assert batches[-1]["seen"][-1] == datetime(2024, 2, 1)
    whole = read_test_set(path, DEFAULTS, COLUMNS[2:3], ["dose"], None)
    assert whole.y.tolist() == list(range(2500))
    assert as_lists(whole.X)["seen"][-1] == datetime(2024, 2, 1)


@pytest.mark.parametrize(
    ("cells", "day"),
    [(["01/02/2024"], datetime(2024, 2, 1)), (["01/02/2024", "01/13/2024"], datetime(2024, 1, 2))],
    ids=["as in training", "as the file shows"],
)
def test_an_ambiguous_date_follows_the_file_and_else_the_model(csv, cells, day):
    column = Column("seen", "date", 0, convention="day-first")
    ((X, *_),) = read_batches(csv(seen=cells), DEFAULTS, [column], [])
    assert as_lists(X)["seen"][0] == day


@pytest.mark.parametrize(
    ("classes", "cells", "labels"),
    [
        (["007", "7"], ["7", "007"], ["7", "007"]),
        ([-1, 3], ["3.0", "-1"], [3, -1]),
        ([False, True], ["TRUE", "false"], [True, False]),
    ],
)
def test_a_test_file_gives_labels_of_the_models_type(csv, classes, cells, labels):
    data = read_test_set(csv(dose="12", y=cells), DEFAULTS, COLUMNS[:1], ["y"], classes)
    assert data.y.tolist() == labels


def test_a_label_that_cannot_be_the_models_is_named(csv):
    with pytest.raises(ValueError, match=r"line 3, column 'y': '1\.5' is not a label like"):
        read_test_set(csv(dose="12", y=[1, 1.5]), DEFAULTS, COLUMNS[:1], ["y"], [0, 1])
