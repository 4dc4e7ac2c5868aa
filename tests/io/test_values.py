"""Numbers, dates and booleans: what is read, what is noted, and what is refused."""

from datetime import date, datetime, time, timedelta

import pytest

from fewest.core.errors import InputError
from fewest.io.reader import read_table

MANY = [str(number) for number in range(300)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["9007199254740993", "9007199254740992"], [9007199254740993, 9007199254740992]),
        ([*MANY, "0.5"], [*range(300), 0.5]),
        ([*MANY, "NA"], [*range(300), None]),
        (["NA"] * 300 + ["1"], [None] * 300 + [1]),
        (["1", "?", "-", "None", "#DIV/0!"], [1, None, None, None, None]),
        (["a", "NA", "null", "N/A"], ["a", None, None, None]),
        (["1,234", "12"], [1234, 12]),
        (["12,34,567", "1'000"], [1234567, 1000]),
        (["5%", "7.5 %"], [5, 7.5]),
        (["12-", "-$3", "$-4", "+5", "1e-3"], [-12, -3, -4, 5, 0.001]),
        (["3 m²", "4 m²"], [3, 4]),
        (["€ 3", "-inf"], [3, float("-inf")]),
        (["08:15:00", "1:05 PM", "12:30 am"], [time(8, 15), time(13, 5), time(0, 30)]),
        (["0 days 01:00:00.5", "-1 days +23:00:00"], [timedelta(0, 3600.5), timedelta(0, -3600)]),
        (
            ["2 days", "1 day, 0:00:07", "25:00"],
            [timedelta(2), timedelta(1, 7), timedelta(1, 3600)],
        ),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["2024-01-31", "31 Jan 2024", "31/01/2024"], [date(2024, 1, 31)] * 3),
        (["Jan 5, 2024", "January 05, 2024", "5 Jan 2024", "05JAN24"], [date(2024, 1, 5)] * 4),
        (["31/01/1999"] * 200 + ["31/01/99"], [date(1999, 1, 31)] * 201),
        (["2024-01-31", "0001-01-01"], [date(2024, 1, 31), date(1, 1, 1)]),
        (["2024-01-31T12:00+02:00", "2024-01-31 10:00:00 UTC"], [datetime(2024, 1, 31, 10)] * 2),
    ],
    ids=lambda cells: str(cells[-1]),
)
def test_values(column, cells, values):
    assert column(cells) == (values, "")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a;b\n1,234;0,5\n", 1.234),
        ("a;b\n1.234;0.5\n", 1.234),
        ("a\tb\n1,234\t0.5\n", 1234),
        ("a\tb\n1.234\t5\n", 1.234),
        ("a;b\n52.520;1,5\n", None),
        ("a;b\n1,234;0.5\n", None),
        ('a,b\n2.500,"1,2"\n', None),
        ('a,b\n"1,234","1,2"\n', None),
        ("a,b\n" + "2.500,1\n" * 200 + '2.500,"1,2"\n', None),
    ],
    ids=range(9),
)
def test_other_columns_settle_a_doubtful_mark_only_if_all_agree(load, text, value):
    if value is None:
        with pytest.raises(InputError, match=r"'a'.*--decimal"):
            load(text)
    else:
        assert load(text).frame["a"][0] == value


def test_the_decimal_option_settles_only_what_is_in_doubt(load):
    assert load("a;b\n52.520;1,5\n", decimal=".").frame.rows() == [(52.52, 1.5)]


@pytest.mark.parametrize("n_before", [0, 50])
def test_codes_that_are_one_number_are_pointed_out(column, n_before):
    assert "'250.1' and '250.10'" in column(["3.5"] * n_before + ["250.1", "250.10"])[1]
    assert column(["250.10", "250.25", "3.00"] * 9)[1] == ""


def test_the_order_of_dates_can_be_given_for_any_spelling(column):
    assert column(["01.02.2024"]) == ([date(2024, 2, 1)], "")
    assert column(["01.02.2024"], date_order="mdy")[0] == [date(2024, 1, 2)]
    assert "--date-order ymd" in column(["24/01/05", "24/02/28"])[1]
    assert column(["24/01/05"], date_order="ymd") == ([date(2024, 1, 5)], "")
    assert "mdy fits fewer" in column(["13/01/2024", "01/02/2024"], date_order="mdy")[1]
    with pytest.raises(InputError, match="day or the month"):
        column(["01/02/2024"], date_order="ymd")
    assert column(["99-01-05"]) == ([date(1999, 1, 5)], "")


def test_a_doubtful_mark_is_never_guessed_in_silence(column):
    for doubtful in ("1,234", "1.234"):
        with pytest.raises(InputError, match=f"'x'.*'{doubtful}'.*--decimal"):
            column([doubtful, "5"], ";")
    assert column(["1,234", "5"], ";", decimal=",")[0] == [1.234, 5]
    assert column(["1.234", "5"], ";", decimal=",")[0] == [1234, 5]
    assert column(["1 200,125", "3,250"], ";")[0] == [1200.125, 3.25]


def test_a_late_decimal_comma_is_found(column):
    assert column([*MANY, "0,5", "1"], ";")[0] == [*range(300), 0.5, 1]


def test_ambiguous_dates_need_an_order(column):
    with pytest.raises(InputError, match=r"'x'.*'01/02/2024' on line 3.*--date-order"):
        column(["01/01/2024", "01/02/2024"])
    assert column(["01/02/2024"], date_order="mdy")[0] == [date(2024, 1, 2)]
    assert column(["01/02/2024"], date_order="dmy")[0] == [date(2024, 2, 1)]


@pytest.mark.parametrize("stray", ["oops", "12k", "1.2.3"])
def test_a_stray_word_among_numbers_is_named(column, stray):
    cells = [*MANY, stray, "5"]
    with pytest.raises(InputError, match=f"'x'.*'{stray}' on line 302.*--type"):
        column(cells)
    values, notes = column(cells, types={"x": "number"})
    assert values == [*range(300), None, 5]
    assert "line 302" in notes
    assert column(cells, types={"x": "text"}) == (cells, "")


def test_a_stray_word_in_a_short_scale_makes_it_text_with_a_note(column):
    values, notes = column(["0", "1"] * 20 + ["oops"])
    assert values[-2:] == ["1", "oops"]
    assert "'oops' on line 42" in notes


def test_types_override(column):
    assert column(["1.10", "1.1"], types={"x": "text"})[0] == ["1.10", "1.1"]
    assert column(["007", "7"], types={"x": "number"})[0] == [7, 7]
    with pytest.raises(InputError, match="holds no dates"):
        column(["a", "b"], types={"x": "date"})


def test_long_identifiers_beside_a_fraction_keep_their_digits(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n9007199254740993,1\n9007199254740992,1\n0.5,2\n")
    assert read_table(tmp_path / "a.csv")["a"].n_unique() == 3


@pytest.mark.parametrize("cells", [("$5", "€5", "$6"), ("10%", "0.2", "30%")])
def test_numbers_on_two_scales_are_refused(tmp_path, cells):
    (tmp_path / "a.csv").write_text("a,b\n" + "".join(f"{cell},x\n" for cell in cells))
    with pytest.raises(InputError, match="'a' mixes units"):
        read_table(tmp_path / "a.csv")


def test_a_late_day_settles_the_order_of_dates(column):
    values, _ = column(["01/02/2024"] * 1500 + ["01/13/2024"])
    assert (values[0], values[-1]) == (date(2024, 1, 2), date(2024, 1, 13))


def test_only_some_times_need_have_fractions(column):
    values, _ = column(["2024-01-31 10:00:00"] * 200 + ["2024-01-31 10:00:00.5"])
    assert values[-2:] == [datetime(2024, 1, 31, 10), datetime(2024, 1, 31, 10, 0, 0, 500_000)]


@pytest.mark.parametrize(("year", "kept"), [(2024, [1001, 1002]), (2999, [1000, 1000])])
def test_nanoseconds_are_kept_in_the_years_that_can_hold_them(tmp_path, year, kept):
    path = tmp_path / "times.csv"
    path.write_text("at\n" + "".join(f"{year}-01-01 10:00:00.00000100{i}\n" for i in "12"))
    times = read_table(path)["at"].dt
    assert (times.year().to_list(), times.nanosecond().to_list()) == ([year] * 2, kept)
