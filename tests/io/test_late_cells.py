"""Whatever turns up below the first rows, it is read as it would be among them."""

import random
import re

import pytest

from fewest.core.errors import InputError

USUAL = [
    ["1", "20", "-3", "0"],
    ["1", "20", "NA"],
    ["0{mark}5", "-12{mark}25", "3"],
    ["0{mark}5", "1{mark}5e-03", "?"],
    ["true", "FALSE", ""],
    ["red", "a. 05", "NA"],
    ["01067", "80331"],
    ["08:15", "on 09:30", "07"],
]
SURPRISES = [
    *("", " ", "NA", "NaN", "null", "?", "007", " 007", '"007"', "+007", "0{mark}25", "1.234"),
    *("1e400", "inf", "12345678901234567890", "9007199254740993", "oops", "true", "1", '"1,234"'),
]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.sweep
def test_the_place_of_a_surprising_cell_changes_nothing(load, seed):
    """A sample of 200 rows takes every third, so it meets the first row and misses the last."""

    def outcome(cells, separator, missing):
        text = f"key{separator}x\n" + "".join(f"k{separator}{cell}\n" for cell in cells)
        try:
            table = load(text, separator=separator, missing=missing)
        except InputError as error:
            return re.sub(r"line \d+|'[^']*'", "", str(error))
        return sorted(map(repr, table.frame["x"])), table.frame.schema

    rng = random.Random(seed)
    for _ in range(40):
        separator, mark = rng.choice([",.", ";,", ";.", "\t,"])
        cells = [cell.format(mark=mark) for cell in rng.choices(rng.choice(USUAL), k=199)]
        odd, missing = (
            rng.choice(SURPRISES).format(mark=mark),
            rng.choice([None, ["?", "20", "NA"]]),
        )
        assert outcome([*cells, odd], separator, missing) == outcome(
            [odd, *cells], separator, missing
        )


@pytest.mark.parametrize(
    ("first", "late", "value"),
    [("0,5", "1.234,5", 1234.5), ("0,5", "NaN", None), ("1", "007", "007"), ("1", "0,5", 0.5)],
)
def test_a_late_cell_is_read_as_an_early_one_would_be(load, first, late, value):
    table = load("a;b;c\n" + f"{first};0,5;no. 05\n" * 200 + f"{late};1;x\n")
    assert table.frame["a"][-1] == value


def test_a_row_of_missing_values_is_kept(load):
    assert load("a,b\n1,2\nNA,NA\n\n3,4\n").frame.rows() == [(1, 2), (None, None), (3, 4)]
