"""However a table was saved, it reads as the clean file does, or the error names the cause."""

import gzip
import unicodedata
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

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


def assert_is_the_clean_table(data):
    assert_frame_equal(data.X, EXPECTED)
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
    with pytest.raises(ValueError, match="no column 'class'"):
        read(path)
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
    assert data.X["note"].to_list() == ['a,\n"b"', "'80s", "5\" dogs'", "#1"]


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
    CLEAN.replace("3100", "inf"): "line 3, column 'count': 'inf' is not a finite number",
    CLEAN.replace("03-25", "02-30"): "line 3, column 'seen': '2024-02-30' is not a date",
    CLEAN.replace("\n", "\nmg/dL,cells,day,,\n", 1): "line 2.*is not a number",
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.items(), ids=REFUSED.values())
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
        ("01/02/2024", "date_order", "day-first", datetime(2024, 2, 1)),
        ("01/02/2024", "date_order", "month-first", datetime(2024, 1, 2)),
    ],
)
def test_an_ambiguous_cell_takes_an_option(saved, cell, option, choice, value):
    path = saved(f"a;class\n{cell};x\n")
    fix = f"--{option.replace('_', '-')} {choice}"
    with pytest.raises(ValueError, match=f"line 2, column 'a': '{cell}'.*two ways.*{fix}"):
        read(path)
    assert read(path, **{option: choice}).X.item() == value


def test_between_commas_a_point_is_a_decimal_point(saved):
    assert read(saved("a,class\n1.234,x\n")).X.item() == 1.234


def test_mixed_conventions_settle_nothing(saved):
    with pytest.raises(ValueError, match=r"line 4.*two ways"):
        read(saved("a,class\n13/01/2024,x\n01/13/2024,x\n01/02/2024,y\n"))
