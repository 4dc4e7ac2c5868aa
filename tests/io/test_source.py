"""From a file to its text."""

import gzip

import pytest

from fewest.core.errors import InputError


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.gz", "t.zip", "t.arff"])
def test_a_broken_file_is_refused(load, name):
    with pytest.raises(InputError):
        load("a,b\n1,2\n", name)


def test_size_limit_holds_after_unpacking(load, monkeypatch):
    monkeypatch.setattr("fewest.io.source.MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        load(gzip.compress(b"a,b\n" * 1000), "t.csv.gz")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["°C", "©", "µg/m³", "5½", "±É", "charset=windows-1252 é"])
def test_symbols_survive_in_every_usual_encoding(load, encoding, word):
    table = load(f"{word},y\n1,a\n2,b\n".encode(encoding))
    assert table.frame.columns == [word, "y"]
    assert ("Windows-1252" in " ".join(table.notes)) == (encoding == "cp1252")
