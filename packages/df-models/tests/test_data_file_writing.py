"""Predictions are written whole, and are safe to open in a spreadsheet."""

import csv
import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from df_models._data_files.writing import write_table


def round_trip(path, text):
    write_table(path, [text], [[pa.array([text])]])
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1+1", "-ve"])
def test_a_formula_stays_text_as_a_name_and_as_a_label(tmp_path, text):
    assert round_trip(tmp_path / "out.csv", text) == [["'" + text]] * 2


@pytest.mark.parametrize(
    "text", ["-1", "+", "--", "<=50K", "-1.5e3", "007", "NA", 'é,"b"\nc', "a\rb"]
)
def test_an_ordinary_label_is_unchanged(tmp_path, text):
    assert round_trip(tmp_path / "out.csv", text) == [[text]] * 2


def test_the_name_picks_the_format(tmp_path):
    batches = [[pa.array(["a"]), pa.array([0.25])], [pa.array(["b"]), pa.array([-1.0])]]
    assert write_table(tmp_path / "out.tsv.gz", ["x", "y"], batches) == 2
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()) == b"x\ty\na\t0.25\nb\t-1.0\n"
    with pytest.raises(ValueError, match=r"name a \.csv"):
        write_table(tmp_path / "out.xlsx", ["x", "y"], batches)


def test_a_failure_half_way_leaves_the_earlier_file(tmp_path):
    def batches():
        yield [pa.array(["new"])]
        raise OSError("No space left on device")

    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(OSError, match="No space"):
        write_table(path, ["x"], batches())
    assert path.read_text() == "earlier"


def test_parquet_keeps_types_gaps_and_text_as_it_is(tmp_path):
    batches = [[pa.array(["=A1"]), pa.array([0.25])], [pa.array(["b"]), pa.nulls(1, pa.float64())]]
    assert write_table(tmp_path / "out.parquet", ["x", "y"], batches) == 2
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {
        "x": ["=A1", "b"],
        "y": [0.25, None],
    }
    assert write_table(tmp_path / "out.parquet", ["x", "y"], []) == 0
    assert pq.read_table(tmp_path / "out.parquet").column_names == ["x", "y"]
