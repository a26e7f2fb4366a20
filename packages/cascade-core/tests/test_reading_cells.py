"""What text is taken to mean, in training and later; and what is said when later rows differ."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from scipy import sparse

from cascade_core import BinnedForestClassifier, CascadeRegressor, DriftWarning, TableEncoder


def frame(cells):
    return pd.DataFrame({"c": pd.Series(cells, dtype=object)})


def described(cells):
    return TableEncoder().fit(frame(cells)).columns_


def encode(training, new=None):
    return TableEncoder().fit(frame(training)).transform(frame(new or training))[:, 0]


def seconds(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "1.234", "?"], [1.5, 1234, nan]),
        (["1.5", "1,234", "-"], [1.5, 1234, nan]),
        (["1.234", "950"], [1.234, 950]),
        (["$1,500", "$950", "-$5", "($7)"], [1500, 950, -5, -7]),
        (["$3.459", "$3"], [3.459, 3]),
        (["1.234 €", "950€"], [1234, 950]),
        (["R$ 1.234,50", "R$ 2"], [1234.5, 2]),
        (["₹12,34,567", "₹1"], [1234567, 1]),
        (["15%", "1 234", "2e3"], [0.15, 1234, 2000]),
        (["09:30", "12:00 AM", "1:05:30 pm", "36:00:00"], [34200, 0, 47130, 129600]),
        (["1 day, 0:01:00", "-1 days +23:00:00", "2 days"], [86460, -3600, 172800]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    assert_array_equal(encode(cells), values)


@pytest.mark.parametrize(
    "cell",
    [
        *["31/01/2024 14:30", "1/31/24 2:30 PM", "31.01.2024 14:30:00", "2024/1/31 15:30 +01:00"],
        *["31-Jan-24 14:30", "January 31st, 2024 2:30 pm", "Wed, 31 Jan 2024 14:30:00 GMT"],
        "31/01/2024 11:00-03:30",
    ],
)
def test_dates_as_people_write_them(cell):
    assert encode([cell]) == [seconds(2024, 1, 31, 14, 30)]


@pytest.mark.parametrize("cell", ["32/01/24", "30/02/2024", "13/13/2024", "31/01/2024 25:00"])
def test_what_is_not_in_the_calendar_is_no_date(cell):
    with pytest.raises(ValueError, match=f"held dates in training, but now has '{cell}'"):
        encode(["31/01/2024"], [cell])


@pytest.mark.parametrize(
    ("training", "years"),
    [
        (["15-Jun-48"], [1948]),
        ([f"15-Jun-{year}" for year in range(25, 99, 9)], range(1925, 1999, 9)),
        (["15-Jun-98", "15-Jun-01"], [1998, 2001]),
        (["15-Jun-20", "15-Jun-45"], [2020, 2045]),
        (["15-Jun-1890", "15-Jun-05"], [1890, 1905]),
    ],
)
def test_two_digit_years_lie_close_together_and_stay_there(training, years):
    expected = [seconds(year, 6, 15) for year in years]
    assert_array_equal(encode(training), expected)
    assert_array_equal(encode(training, training[-1:]), expected[-1:])


def test_a_later_two_digit_year_follows_the_training_dates_or_is_refused():
    assert encode([datetime(1920, 1, 1)], ["15-Jun-24"]) == [seconds(1924, 6, 15)]
    assert encode([datetime(2020, 1, 1)], ["15-Jun-48"]) == [seconds(2048, 6, 15)]
    with pytest.raises(ValueError, match="15-Jun-24"):
        encode([datetime(1900, 1, 1), datetime(2020, 1, 1)], ["15-Jun-24"])


def test_an_ambiguous_cell_is_read_as_in_training():
    assert encode(["31/10/2021"], ["01/02/2024"]) == [seconds(2024, 2, 1)]
    assert encode(["10/31/2021"], ["01/02/2024"]) == [seconds(2024, 1, 2)]
    assert encode(["1,5"], ["1,234"]) == [1.234]
    assert encode(["1,234.5"], ["1,234"]) == [1234]


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (["01/02/2024"], None),
        (["1,234"], None),
        (["2021-10-31"], ["01/02/2024", "13/02/2024"]),
        (["31/10/2021"], ["01/02/2024", "01/13/2024"]),
    ],
    ids=["date", "number", "other rows do not settle it", "other rows contradict the training"],
)
def test_a_cell_in_doubt_is_refused(training, new):
    with pytest.raises(ValueError, match="in row 0 of column 'c' can be read in two ways"):
        encode(training, new)


def test_another_column_may_settle_the_decimal_mark():
    X = pd.DataFrame({"a": ["1,234"], "b": ["2,5"]})
    encoder = TableEncoder().fit(X)
    assert encoder.transform(X.assign(b="2")).tolist() == [[1.234, 2]]


def test_a_second_currency_is_not_taken_for_the_first():
    with pytest.raises(ValueError, match="row 30 has '€5'"):
        encode([*(f"${n}" for n in range(30)), "€5"])


@pytest.mark.parametrize("word", ["4+", "not applicable"])
def test_a_word_that_recurs_among_a_few_codes_is_a_level(word):
    assert described(["0", "1", "2"] * 30 + [word] * 2)[0].categories == ("0", "1", "2", word)
    with pytest.raises(ValueError, match="row 90 has"):
        described([*map(str, range(90)), word, word])


@pytest.mark.parametrize("gap", [None, nan, "?"])
@pytest.mark.parametrize("later", ["dented", 3.5, datetime(2024, 1, 1), ["a list"]])
def test_a_column_that_was_empty_accepts_anything(gap, later):
    encoder = TableEncoder().fit(pd.DataFrame({"a": [1, 2], "b": [gap, gap]}))
    assert_array_equal(encoder.transform(pd.DataFrame({"a": [1], "b": [later]})), [[1, nan]])


@pytest.mark.parametrize(
    ("training", "new", "codes"),
    [
        (["Gold", "rose  red"], ["GOLD", " Rose Red"], [0, 1]),
        (["02134", "04000"], ["2134", "4000.0", 2134], [0, 1, 0]),
        (["3", "x", "y"], ["3.0", "03"], [0, 0]),
        (["a", "A", "b"], ["a ", "A", "B"], [1, 0, 2]),
        (["aB", "Ab"], ["AB"], [nan]),
        (["07", "007"], ["7", "07"], [nan, 1]),
        (["1E3", "x", "y"], ["1e3", "1000"], [0, nan]),
    ],
)
def test_a_category_is_known_in_any_spelling_that_training_did_not_tell_apart(training, new, codes):
    assert_array_equal(encode(training, new), codes)


def test_a_column_is_found_in_another_case_unless_two_are_alike():
    encoder = TableEncoder().fit(pd.DataFrame({"Age": [1], "b": [2]}))
    assert encoder.transform(pd.DataFrame({"b": [2], " age": [1]})).tolist() == [[1, 2]]
    with pytest.raises(ValueError, match="now missing:\n- Age"):
        encoder.transform(pd.DataFrame({"b": [2], "age": [1], "AGE": [1]}))


@pytest.mark.parametrize(
    "values",
    [range(1, 41), range(540, 500, -1), np.delete(np.arange(50), [3, 9]), np.arange(40) * 7 % 40],
    ids=["up", "down", "with rows deleted", "shuffled"],
)
def test_a_row_counter_is_found_by_its_values(values):
    with pytest.warns(UserWarning, match=r"count the rows: \['c'\]"):
        TableEncoder().fit(pd.DataFrame({"c": values, "squares": np.square(values)}))


NOTES = [f"the pump in room r{n} has a {'leak' if n % 2 else 'Noise'}" for n in range(40)]


def test_free_text_becomes_its_common_words():
    X = pd.DataFrame({"note": NOTES, "age": 1.5})
    encoder = TableEncoder().fit(X)
    words = ["has leak", "has noise", "leak", "noise"]
    assert list(encoder.get_feature_names_out()) == [*(f"note: {word}" for word in words), "age"]
    new = pl.DataFrame({"age": 2, "note": ["NOISE, and has a leak!", "leaky", None]})
    assert encoder.transform(new).tolist() == [[1, 0, 1, 1, 2], *[[0, 0, 0, 0, 2]] * 2]


@pytest.mark.parametrize("Model", [BinnedForestClassifier, CascadeRegressor])
def test_a_model_keeps_a_rare_word_that_tells_and_few_that_do_not(Model):
    words = np.random.default_rng(0).integers(200, size=(600, 8))
    notes = [" ".join(f"word{word}" for word in row) for row in words]
    y = np.arange(600) < 8
    X = pd.DataFrame(
        {"note": [f"{note} fire" if hit else note for note, hit in zip(notes, y, strict=True)]}
    )
    model = Model(n_estimators=5, random_state=0)
    kept = [column.word for column in model.fit(X, y).encoder_.columns_]
    assert "fire" in kept
    assert len(kept) < 8
    unweighted = model.fit(X, y, sample_weight=np.arange(600) > 6).encoder_.columns_
    assert "fire" not in [column.word for column in unweighted]


@pytest.mark.parametrize("Model", [BinnedForestClassifier, CascadeRegressor])
def test_the_words_importances_go_to_their_column(Model):
    X, y = pd.DataFrame({"age": 1.5, "note": NOTES}), np.arange(40) % 2
    model = Model(n_estimators=10, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.99
    assert model.feature_importances_.tolist() == pytest.approx([0, 1])


@pytest.mark.parametrize(
    "form", ["{0} {1}", "{1}, Mrs. {0} Ann", "{0}.{1}@example.org", "12 {0} {1} Road"]
)
def test_names_are_left_out_though_their_words_recur(form):
    parts = ["Ada", "Bell", "Cole", "Dean", "Eden", "Ford"]
    names = [form.format(first, last) for first in parts for last in parts]
    with pytest.warns(UserWarning, match="Left out.*'name'"):
        TableEncoder().fit(pd.DataFrame({"name": names, "age": 1.5}))


def test_recurring_phrases_are_categories_and_a_rare_one_is_not_kept():
    answers = ["not at all happy", "as happy as ever"]
    (column,) = described([*answers * 20, "ask my doctor about the rash"])
    assert column.categories == tuple(sorted(answers))


def test_drift_names_the_columns_with_far_more_gaps():
    X = pd.DataFrame({"grade": ["gold", "silver"] * 50, "size": 1.5, "age": [nan] * 30 + [1] * 70})
    encoder = TableEncoder().fit(X)
    new = X.assign(grade=["G"] * 40 + ["gold"] * 60, size=nan, age=[nan] * 36 + [1] * 64)
    with pytest.warns(DriftWarning) as caught:
        encoder.transform(new)
    assert str(caught[0].message).splitlines()[1:] == [
        "- 'grade': 40% unknown, such as 'G'",
        "- 'size': 100% missing, against 0% in training",
    ]
    assert np.isnan(encoder.transform(new[:1])).all()  # One row says too little for a warning.


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
def test_drift_in_a_table_of_numbers(container):
    encoder = TableEncoder().fit(container(np.ones((9, 2))))
    with pytest.warns(DriftWarning, match="1': 100% missing"):
        encoder.transform(container(np.array([[1, nan]] * 9)))


def test_new_levels_are_no_drift_where_training_had_many_rare_ones():
    shops = np.char.add("s", np.random.default_rng(0).integers(1000, size=2000).astype(str))
    assert 0.65 < np.isnan(encode(list(shops[:1000]), list(shops[1000:]))).mean() < 0.8
