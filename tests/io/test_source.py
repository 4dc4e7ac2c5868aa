"""From a file to its text."""

import gzip
import io
import tracemalloc
import zipfile

import pytest

from fewest.core.errors import InputError


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.gz", "t.zip", "t.arff"])
def test_a_broken_file_is_refused(load, name):
    with pytest.raises(InputError):
        load("a,b\n1,2\n", name)


def test_a_packed_file_past_the_limit_is_refused_without_being_held(load, monkeypatch):
    monkeypatch.setattr("fewest.io.source.MAX_TEXT_BYTES", 2**24)
    assert load(gzip.compress(b"a,b\n" + b"1,2\n" * 2**19, 1), "t.csv.gz").frame.height == 2**19
    packed = gzip.compress(b"a,b\n" * 2**23, 1)
    tracemalloc.start()
    with pytest.raises(InputError, match="limit"):
        load(packed, "t.csv.gz")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**22


def test_hidden_files_in_an_archive_are_ignored(load):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in ("data/", "data/.DS_Store", "__MACOSX/data/._t.csv", "data/t.csv"):
            archive.writestr(name, "a,b\n1,2\n")
    assert load(packed.getvalue(), "t.zip").frame.rows() == [(1, 2)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["°C", "©", "µg/m³", "5½", "±É", "charset=windows-1252 é"])
def test_symbols_survive_in_every_usual_encoding(load, encoding, word):
    table = load(f"{word},y\n1,a\n2,b\n".encode(encoding))
    assert table.frame.columns == [word, "y"]
    assert ("Windows-1252" in " ".join(table.notes)) == (encoding == "cp1252")
