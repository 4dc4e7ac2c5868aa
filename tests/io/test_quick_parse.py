"""Whatever turns up below the first rows, the quick readings agree with the one from text."""

import random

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


def surprising_text(rng):
    separator, mark = rng.choice([",.", ";,", ";.", "\t,"])
    pools = rng.choices(USUAL, k=rng.randint(2, 4))
    rows = [[rng.choice(pool) for pool in pools] for _ in range(130)]
    for _ in range(rng.randint(0, 2)):
        rng.choice(rows[105:])[rng.randrange(len(pools))] = rng.choice(SURPRISES)
    if rng.random() < 0.3:
        rows[120] = rng.choice([[], [""] * len(pools), ["NA"] * len(pools), rows[120][1:]])
    lines = map(separator.join, [[f"c{at}" for at in range(len(pools))], *rows])
    return "\n".join(lines).format(mark=mark), separator


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.sweep
def test_guessing_changes_nothing(load, monkeypatch, seed):
    def outcome(text, separator, missing):
        try:
            table = load(text, separator=separator, missing=missing)
        except InputError as error:
            return str(error)
        written = [
            [(c or "").strip() for c in cells] for cells in table.cells.as_written(table.header)
        ]
        return repr(table.frame.rows()), table.types, table.notes, written

    rng = random.Random(seed)
    for text, separator in (surprising_text(rng) for _ in range(60)):
        missing = rng.choice([None, None, ["?"], ["20", "NA"]])
        quick = outcome(text, separator, missing)
        with monkeypatch.context() as patch:
            patch.setattr("fewest.io.delimited.parse_quickly", lambda *_: ([], "."))
            assert quick == outcome(text, separator, missing)


@pytest.mark.parametrize(
    ("first", "late", "value"),
    [("0,5", "1.234,5", 1234.5), ("0,5", "NaN", None), ("1", "007", "007"), ("1", "0,5", 0.5)],
)
def test_a_late_cell_is_read_as_an_early_one_would_be(load, first, late, value):
    table = load("a;b;c\n" + f"{first};0,5;no. 05\n" * 200 + f"{late};1;x\n")
    assert table.frame["a"][-1] == value


def test_a_row_of_gaps_is_kept(load):
    assert load("a,b\n1,2\nNA,NA\n\n3,4\n").frame.rows() == [(1, 2), (None, None), (3, 4)]
