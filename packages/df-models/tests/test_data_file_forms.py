"""However a table was saved, it reads as the clean file does, or the error names the cause."""

import gzip
import unicodedata
import uuid
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cascade_core import TableEncoder
from df_models._data_files.datasets import read_training_set
from df_models._data_files.options import ReadOptions, Roles

CLEAN = """\
dose (mg/dL),count,seen,town,class
1.5,2000,2024-01-02,Malmö,007
,3100,2024-03-25,,NA
-3.125,40000,2024-12-01,New York,007
"""
EXPECTED = pl.DataFrame(
    {
        "dose (mg/dL)": [1.5, None, -3.125],
        "count": [2000.0, 3100.0, 40000.0],
        "seen": [datetime(2024, 1, 2), datetime(2024, 3, 25), datetime(2024, 12, 1)],
        "town": ["Malmö", None, "New York"],
    }
)
LABELS = ["007", "NA", "007"]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_dates(spelling):
    text = CLEAN
    for day in EXPECTED["seen"]:
        text = text.replace(f"{day:%Y-%m-%d}", day.strftime(spelling))
    return text


def read(path, target="class", **options):
    return read_training_set(path, ReadOptions(**options), Roles(target=[target]))


def numbers(data):
    return TableEncoder().fit_transform(data.X)[:, 0].tolist()


def assert_is_the_clean_table(data):
    encoder, expected = TableEncoder().fit(data.X), TableEncoder().fit(EXPECTED)
    for own, clean in zip(encoder.columns_, expected.columns_, strict=True):
        assert (own.name, own.kind, own.categories) == (clean.name, clean.kind, clean.categories)
    np.testing.assert_array_equal(encoder.transform(data.X), expected.transform(EXPECTED))
    assert data.y.tolist() == LABELS


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("2000", "2.000").replace("40000", "40.000,0"),
    "thousands spaces": EUROPEAN.replace("40000", "40\xa0000"),
    "thousands commas": CLEAN.replace("40000", '"40,000"'),
    "exponents": CLEAN.replace("2000", "2E+03"),
    "typographic minus": CLEAN.replace("-3.125", "−3.125"),
    "accountants' minus": CLEAN.replace("-3.125", "(3.125)"),
    "percent": CLEAN.replace("1.5", "150%"),
    "currency": CLEAN.replace("2000", "$2000").replace("40000", '"$40,000.00"'),
    "repeated header": CLEAN.replace("NA\n", "NA\n\ufeff" + CLEAN.splitlines(True)[0]),
    "no-break space and NUL padding": CLEAN.replace("New York", "New\xa0York\0\0"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "blank rows": CLEAN.replace("NA\n", "NA\n\n  \n,,,,\n") + "\n\n",
    "title": "Trial results\n\n" + CLEAN,
    "padded title": "Trial results,,,,2024\n,,,,\n" + CLEAN,
    "title that names the target": "Target,class\nExported,today\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "unnamed index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "target in capitals": CLEAN.replace("class", "CLASS"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    **{
        f"{mark} for missing": CLEAN.replace("\n,", f"\n{mark},").replace(",,", f",{mark},")
        for mark in ["NA", "?", "n/a", "NaN", "#DIV/0!"]
    },
    **{
        f"dates as {spelling}": with_dates(spelling)
        for spelling in [
            *["%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%y"],
            *['"%B %d, %Y"', "%Y-%m-%dT02:00:00+02:00", "%m/%d/%Y 12:00 AM"],
        ]
    },
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_form_of_text_file_reads_as_the_clean_one(saved, form):
    assert_is_the_clean_table(read(saved(SAME_TABLE[form])))


def test_gzip(saved):
    assert_is_the_clean_table(read(saved(gzip.compress(CLEAN.encode()), "table.CSV.GZ")))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_by_an_option(saved, encoding):
    path = saved(CLEAN.encode(encoding))
    with pytest.raises(ValueError, match="--encoding"):
        read(path)
    assert_is_the_clean_table(read(path, encoding=encoding))


def test_parquet_keeps_its_types_and_its_path_is_no_pattern(tmp_path):
    table = EXPECTED.with_columns(
        pl.col("dose (mg/dL)").fill_null(float("nan")),
        pl.col("count").cast(pl.Int32),
        pl.col("seen").cast(pl.Date),
        pl.Series("class", LABELS),
        pl.Series("__index_level_0__", [5, 6, 7]),
    )
    table.head(1).write_parquet(tmp_path / "table1.parquet")
    table.write_parquet(tmp_path / "table[1].parquet")
    assert_is_the_clean_table(read(tmp_path / "table[1].parquet"))


def test_a_workbook_with_notes_a_title_an_error_and_numbers_as_text(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in [
        ["Trial results"],
        [],
        [None, *EXPECTED.columns, "class"],
        [None, 1.5, 2000, date(2024, 1, 2), "Malmö", "007"],
        [None, "#DIV/0!", "3100", "25/03/2024", None, "NA"],
        [None, -3.125, 40000, datetime(2024, 12, 1), "New York", "007"],
    ]:
        sheet.append(row)
    path = tmp_path / "table.xlsx"
    book.save(path)
    assert_is_the_clean_table(read(path, sheet="Data"))
    assert_is_the_clean_table(read(path, sheet="Data", decimal="comma"))
    assert_is_the_clean_table(read(path))
    assert "--sheet" in caplog.text
    with pytest.raises(ValueError, match=r"no sheet 'data'.*'Data'"):
        read(path, sheet="data")


def test_what_is_skipped_is_reported(saved, caplog):
    text = "Title\n" + SAME_TABLE["unnamed index"] + "\n4,1,1,2024-01-01,Oslo,\n"
    assert_is_the_clean_table(read(saved(text)))
    for note in ["on line 2", "blank rows: 1", "column 1: it has no name", "no target: 1 of 4"]:
        assert note in caplog.text


def test_quoted_cells_may_hold_delimiters_quotes_and_line_ends(saved):
    data = read(saved('note,class\n"a,\n""b""",x\n\'80s,y\n5" dogs\',z\n#1,x\n'))
    assert data.X.columns["note"].levels == ['a,\n"b"', "'80s", "5\" dogs'", "#1"]


REFUSED = {
    "": "is empty",
    "a,class\n": "no rows below",
    "a,class\n1,\n": "target is empty in every row",
    "class\nx\n": "no column to learn from",
    "a,label\n1,x\n": "no column 'class'. Its columns are 'a', 'label'",
    "a,label\n1,class\n2,x\n": "no column 'class'. Its columns are 'a', 'label'",
    "a,a,class\n1,2,x\n": "2 columns named 'a'",
    "a,b,class\n1,2,x\n3,y\n4,5,x\n": "line 3: expected 3 cells.*found 2",
    "a,b,class\n1,2,x\n3,4,5,y\n4,5,x\n": "line 3: expected 3 cells.*found 4",
    'a,b,class\n1,"2,x\n3,4,y\n': "line 2.*quotation marks",
    CLEAN.replace("3100", "about 3100"): "line 3, column 'count': 'about 3100' is not a number",
    "a,b,class\n1,2,x\nclass,a,b\n": "line 3: the column names again, in another order",
    "1.5,2,0\n2.5,3,1\n": "no header: it begins with '1.5', '2', '0'",
    "p,x,s\ne,x,s\np,b,s\n": "no header: it begins with 'p'",
    'a\tb\tclass\n1\t"\tx\n2\tk\ty\n3\t"\tx\n': "line 2: .* the rows up to line 4",
    'a,b,class\n1,",x\n3,",y\n': "line 2: a quoted cell takes in the rows up to line 3",
    'b\tclass\n"5 nail\tx\nbolt 6"\ty\n': "line 2: a quoted cell takes in",
    "soil,class\nkind,label\n" + "clay,x\nsand,y\n" * 2: "line 2 looks like a second row of column",
    "a,class\n".encode("utf-16-le").decode(): "NUL bytes",
    CLEAN.replace("3100", "inf"): "line 3, column 'count': 'inf' is not a finite number",
    CLEAN.replace("03-25", "02-30"): "line 3, column 'seen': '2024-02-30' is not a date",
    CLEAN.replace("\n", "\nmg/dL,cells,day,,\n", 1): "line 2.*is not a number",
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.items(), ids=range(len(REFUSED)))
def test_a_faulty_file_is_refused_with_the_cause(saved, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(saved(text))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.csv.gz", gzip.compress(CLEAN.encode())[:-12], "not a whole gzip file"),
        ("text.parquet", CLEAN, "as a Parquet table"),
        ("text.xlsx", CLEAN, "not a workbook"),
    ],
    ids=["gzip", "parquet", "xlsx"],
)
def test_a_damaged_file_is_refused(saved, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(saved(content, name))


@pytest.mark.parametrize(
    ("cell", "option", "choice", "value"),
    [
        ("1,234", "decimal", "point", 1234),
        ("1,234", "decimal", "comma", 1.234),
        ("1.234", "decimal", "point", 1.234),
        ("1.234", "decimal", "comma", 1234),
        ("01/02/2024", "date_order", "day-first", 1706745600),
        ("01/02/2024", "date_order", "month-first", 1704153600),
    ],
)
def test_an_ambiguous_cell_takes_an_option(saved, cell, option, choice, value):
    path = saved(f"a;class\n{cell};x\n")
    fix = f"--{option.replace('_', '-')} {choice}"
    with pytest.raises(ValueError, match=f"line 2, column 'a': '{cell}'.*two ways.*{fix}"):
        read(path)
    assert numbers(read(path, **{option: choice})) == [value]


def test_between_commas_a_point_is_a_decimal_point(saved):
    assert numbers(read(saved("a,class\n1.234,x\n"))) == [1.234]


def test_mixed_conventions_settle_nothing(saved):
    with pytest.raises(ValueError, match=r"line 4.*two ways"):
        read(saved("a,class\n13/01/2024,x\n01/13/2024,x\n01/02/2024,y\n"))


def test_the_names_tell_the_delimiter_from_marks_within_cells(saved):
    data = read(saved("tags,class\n" + "a|b|c;d;e,x\na|b|c;d;f,y\n" * 3))
    assert data.X.columns["tags"].levels == ["a|b|c;d;e", "a|b|c;d;f"]


def test_prose_of_several_lines_is_not_taken_for_rows(saved):
    assert read(saved('class,note\nx,"Dear Sir\nthanks, Ann"\ny,no\n')).y.tolist() == ["x", "y"]


def test_an_ignored_column_stops_nothing(saved):
    path = saved(f"a,junk,junk,class\n1,{'w' * 200_000},\0,x\n2,inf,1,y\n")
    data = read_training_set(path, ReadOptions(), Roles(target=["class"], ignore=["junk"]))
    assert numbers(data) == [1, 2]


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book, tmp_path / "table.xlsx"


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book, path = workbook(tmp_path, old=[["a", "class"], [1, "x"]], new=[["a", "class"], [2, "y"]])
    book["old"].sheet_state, book.active = "hidden", 1
    book.save(path)
    assert (numbers(read(path)), numbers(read(path, sheet="old"))) == ([2], [1])


def test_notes_that_name_the_target_are_not_taken_for_the_data(tmp_path):
    notes = [["class", "good or poor"], ["a", "in metres"]]
    book, path = workbook(tmp_path, notes=notes, trees=[["a", "class"], [1, "x"], [2, "y"]])
    book.save(path)
    with pytest.raises(ValueError, match=r"on sheet 'notes' or on 'trees'. Pass --sheet"):
        read(path)


def test_merged_cells_hold_for_their_range_unless_they_are_a_title(tmp_path):
    rows = [["Survey"], ["Size", None, "class"], ["a", "b"], [1, 2, "x"], [None, 3, "y"]]
    book, path = workbook(tmp_path, data=[*rows, [4, None, "x"]])
    for merged in ["A1:C1", "A2:B2", "C2:C3", "A4:A5", "A6:B6"]:
        book["data"].merge_cells(merged)
    book.save(path)
    X = read(path).X
    assert {name: x.values.tolist() for name, x in X.columns.items()} == {
        "a": [1, 1, 4],
        "b": [2, 3, 4],
    }


def test_a_workbooks_own_numbers_are_in_no_doubt(tmp_path):
    book, path = workbook(tmp_path, data=[["a", "b", "class"], [1.234, "1,5", "x"]])
    book.save(path)
    assert TableEncoder().fit_transform(read(path).X).tolist() == [[1.234, 1.5]]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_times_and_durations_are_seconds_from_any_file(tmp_path, suffix):
    columns = {"at": [time(9, 30)], "took": [timedelta(days=1, minutes=1)], "class": ["x"]}
    path = tmp_path / f"table{suffix}"
    if suffix == ".xlsx":
        workbook(tmp_path, data=[list(columns), [x for (x,) in columns.values()]])[0].save(path)
    else:
        getattr(pd.DataFrame(columns), f"to_{suffix[1:]}")(path, index=False)
    assert TableEncoder().fit_transform(read(path).X).tolist() == [[34200, 86460]]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (pa.array(pd.to_datetime(["1970-01-01T10:00+05:30"] * 2)), [16200, 16200]),
        (pa.array(pd.period_range("1970-03", periods=2, freq="M").array), [2, 3]),
        (pa.array([uuid.UUID(int=at).bytes for at in (2, 1)], pa.binary(16)), [1, 0]),
        (pa.array([b"\xff", b"A"]), [1, 0]),
        (pa.array([10**8, 0], pa.date32()), [8.64e12, 0]),
        (pa.array(np.array([1, 2], np.float16)), [1, 2]),
    ],
    ids=["offset", "period", "uuid", "bytes", "far date", "half"],
)
def test_parquet_of_unusual_types(tmp_path, column, values):
    pq.write_table(pa.table({"a": column, "class": ["x", "y"]}), tmp_path / "table.parquet")
    assert numbers(read(tmp_path / "table.parquet")) == values
