import polars as pl
import pytest

from fewest import InputError, read_table
from fewest.io.parquet import Parquet


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_parquet(path)


def test_a_folder_is_its_files_in_natural_order_with_their_path_columns(tmp_path):
    write(tmp_path / "city=New%20York/part.10.parquet", n=[3])
    write(tmp_path / "city=New%20York/part.9.parquet", n=[1, 2])
    write(tmp_path / "city=Oslo/part.0.parquet", n=[4])
    write(tmp_path / "_temporary/part.0.parquet", other=[0])
    assert read_table(tmp_path).rows() == [*((n, "New York") for n in (1, 2, 3)), (4, "Oslo")]


def test_files_that_differ_in_schema_are_named(tmp_path):
    write(tmp_path / "a.parquet", n=[1])
    write(tmp_path / "b.parquet", n=["one"])
    with pytest.raises(InputError, match=r"'n' is Int64 in a\.parquet but String in b\.parquet"):
        read_table(tmp_path)


def test_whole_numbers_in_paths_are_numbers_and_codes_are_text(tmp_path):
    write(tmp_path / "year=2024" / "zip=01067" / "a.parquet", n=[1])
    write(tmp_path / "year=__HIVE_DEFAULT_PARTITION__" / "zip=80331" / "a.parquet", n=[2])
    assert Parquet.at(tmp_path).read().rows() == [(1, 2024, "01067"), (2, None, "80331")]
