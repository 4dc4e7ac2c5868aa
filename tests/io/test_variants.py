"""One table, saved in many ways, reads as the same table."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from fewest.io.cells import ReadOptions
from fewest.io.reader import load_table


def make_sample(seed, n_rows):
    rng = np.random.default_rng(seed)
    days = rng.integers(0, 900, n_rows).tolist()
    columns = {
        "city": rng.choice(["Zürich", "Saint-Étienne", "Rome, Ga.", 'The "Hub"'], n_rows).tolist(),
        "price": rng.uniform(-3000, 9000, n_rows).round(2).tolist(),
        "visits": rng.integers(0, 3_000_000, n_rows).tolist(),
        "joined": [date(2022, 1, 1) + timedelta(day) for day in days],
        "seen": [datetime(2023, 1, 1) + timedelta(minutes=97 * day) for day in days],
        "active": (rng.random(n_rows) < 0.5).tolist(),
        "zip": [f"{code:05}" for code in rng.integers(0, 20_000, n_rows)],
    }
    for cells in columns.values():
        cells[rng.integers(n_rows)] = None
    columns["label"] = rng.choice(["yes", "no"], n_rows).tolist()
    return pl.DataFrame(columns).select(rng.permutation(list(columns)).tolist())


@pytest.fixture(params=[(0, 30), (1, 150)], ids=str)
def sample(request):
    return make_sample(*request.param)


def spell(frame, *, number=str, day="%Y-%m-%d", clock="T%H:%M:%S", missing=("",), pad=""):
    """The rows as text, header first."""

    def cell(value, row):
        if value is None:
            return missing[row % len(missing)]
        if isinstance(value, date):
            return value.strftime(day + clock if isinstance(value, datetime) else day)
        return number(value) if type(value) in (int, float) else str(value)

    rows = [frame.columns, *frame.rows()]
    return [[pad + cell(value, at) + pad for value in row] for at, row in enumerate(rows)]


def join(rows, delimiter=",", lineterminator="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=lineterminator, **dialect).writerows(rows)
    return text.getvalue()


def european(thousands):
    return lambda number: f"{number:,}".translate({ord(","): thousands, ord("."): ","})


def with_rows(frame, at, *extra):
    rows = spell(frame)
    rows[at:at] = extra
    return join(rows)


TEXTS = {
    "clean": lambda t: join(spell(t)),
    "windows lines": lambda t: join(spell(t), lineterminator="\r\n"),
    "old mac lines": lambda t: join(spell(t), lineterminator="\r"),
    "no last newline": lambda t: join(spell(t)).rstrip(),
    "blank last lines": lambda t: join(spell(t)) + "\n\n",
    "tabs": lambda t: join(spell(t), "\t"),
    "bars": lambda t: join(spell(t), "|"),
    "all quoted": lambda t: join(spell(t), quoting=csv.QUOTE_ALL),
    "space after separator": lambda t: join(spell(t), "|", quoting=csv.QUOTE_ALL).replace(
        "|", ", "
    ),
    "padded": lambda t: join(spell(t, pad="  ")),
    "trailing separator": lambda t: join([[*row, ""] for row in spell(t)]),
    "trailing separator below the header": lambda t: join(
        [t.columns, *([*row, ""] for row in spell(t)[1:])]
    ),
    "decimal commas": lambda t: join(spell(t, number=european("")), ";"),
    "thousands points": lambda t: join(spell(t, number=european(".")), ";"),
    "thousands spaces": lambda t: join(spell(t, number=european("\u202f")), ";"),
    "thousands commas": lambda t: join(spell(t, number="{:,}".format)),
    "accounting": lambda t: join(spell(t, number=lambda n: f"(${-n:,})" if n < 0 else f"${n:,}")),
    "units": lambda t: join(spell(t, number=lambda n: f"{n} kg".replace("-", "\u2212"))),
    "missing": lambda t: join(spell(t, missing=("NA", "n/a", "NULL", "NaN", "#N/A", " "))),
    "day first": lambda t: join(spell(t, day="%d/%m/%Y", clock=" %H:%M")),
    "month first": lambda t: join(spell(t, day="%m/%d/%y", clock=" %I:%M:%S %p")),
    "dotted dates": lambda t: join(spell(t, day="%d.%m.%Y", clock=" %H:%M")),
    "short months": lambda t: join(spell(t, day="%d-%b-%Y", clock=" %H:%M")),
    "long months": lambda t: join(spell(t, day="%B %d, %Y", clock=" %H:%M")),
    "zones": lambda t: join(spell(t, clock="T%H:%M:%S.000Z")),
    "title": lambda t: with_rows(t, 0, ["Customers; all"], []),
    "export details": lambda t: with_rows(t, 0, ["Made", "today"], ["By", "me"] + [""] * 6),
    "empty rows": lambda t: with_rows(t, 9, [], ["  "], [""] * 8),
    "totals": lambda t: with_rows(t, len(t) + 1, ["Total", "1"] + [""] * 6),
    "separate accents": lambda t: unicodedata.normalize("NFD", join(spell(t))),
}


def assert_reads_as(path, expected, **options):
    assert_frame_equal(load_table(path, ReadOptions(**options)).frame, expected, check_exact=True)


@pytest.mark.parametrize("variant", TEXTS)
def test_text_variants(tmp_path, sample, variant):
    path = tmp_path / "data [1].CSV"
    path.write_bytes(TEXTS[variant](sample).encode())
    assert_reads_as(path, sample)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings_need_no_option(tmp_path, sample, encoding):
    (tmp_path / "t.csv").write_bytes(join(spell(sample)).encode(encoding))
    assert_reads_as(tmp_path / "t.csv", sample)


@pytest.mark.parametrize("encoding", ["cp850", "utf-16-le"])
def test_other_encodings_are_named(tmp_path, sample, encoding):
    (tmp_path / "t.csv").write_bytes(join(spell(sample)).encode(encoding))
    assert_reads_as(tmp_path / "t.csv", sample, encoding=encoding)


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("t.csv", content)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)],
)
def test_packed_text(tmp_path, sample, suffix, pack):
    (tmp_path / f"t.csv.{suffix}").write_bytes(pack(join(spell(sample)).encode()))
    assert_reads_as(tmp_path / f"t.csv.{suffix}", sample)


def test_standard_input(monkeypatch, sample):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(join(spell(sample)).encode())))
    assert_reads_as("-", sample)


@pytest.mark.parametrize("as_text", [False, True])
def test_parquet(tmp_path, sample, as_text):
    (sample.cast(pl.String) if as_text else sample).write_parquet(tmp_path / "t[1].parquet")
    assert_reads_as(tmp_path / "t[1].parquet", sample)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("above", [[], [[]], [["Customers"], []]], ids=["top", "blank", "title"])
def test_workbooks(tmp_path, sample, as_text, above):
    rows = spell(sample, missing=["n/a"]) if as_text else [sample.columns, *sample.rows()]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Read me").write(0, 0, "The data is on the next sheet.")
        sheet = book.add_worksheet("Data")
        for at, row in enumerate([*above, *rows]):
            sheet.write_row(at, len(above), row)
    assert_reads_as(tmp_path / "t.xlsx", sample)
    assert_reads_as(tmp_path / "t.xlsx", sample, sheet="Data", header_row=len(above) + 1)
