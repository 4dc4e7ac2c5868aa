import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fewest import FewestWarning, InputError, read_table
from fewest.io.cells import ReadOptions
from fewest.io.reader import load_table
from fewest.io.writer import write_table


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
    with pytest.raises(InputError, match=r"'n' is String in b\.parquet but Int64"):
        read_table(tmp_path)


def test_whole_numbers_in_paths_are_numbers_and_codes_are_text(tmp_path):
    write(tmp_path / "year=2024" / "zip=01067" / "a.parquet", n=[1])
    write(tmp_path / "year=__HIVE_DEFAULT_PARTITION__" / "zip=80331" / "a.parquet", n=[2])
    assert read_table(tmp_path).rows() == [(1, 2024, "01067"), (2, None, "80331")]


@pytest.mark.parametrize("empty", ["a", "c"])
def test_a_part_may_hold_only_nulls_in_a_column(tmp_path, empty):
    write(tmp_path / "b.parquet", n=[1], word=["x"])
    write(tmp_path / f"{empty}.parquet", n=[2], word=[None])
    assert read_table(tmp_path).sort("n").rows() == [(1, "x"), (2, None)]


def test_a_stored_index_is_no_column_unless_it_is_named(tmp_path):
    frame, path = pd.DataFrame({"a": [1, 2, 3]}, index=[5, 3, 9]), tmp_path / "t.parquet.gzip"
    frame.to_parquet(path, compression="gzip")
    assert read_table(path).columns == ["a"]
    frame.rename_axis("patient").to_parquet(path)
    with pytest.warns(FewestWarning, match="'patient' is left out"):
        assert read_table(path).columns == ["a"]
    assert read_table(path, types={"patient": "number"})["patient"].to_list() == [5, 3, 9]


@pytest.mark.parametrize(
    ("values", "cell"),
    [
        (
            pd.date_range("2020", periods=1, tz="+05:30", unit="us"),
            "2019-12-31T18:30:00.000000+0000",
        ),
        (pd.period_range("2020-03", periods=1, freq="M"), "2020-03-01"),
        (pd.period_range("1960Q2", periods=1, freq="Q"), "1960-04-01"),
        (pd.interval_range(0, 1), '"(0, 1]"'),
        (pa.array([bytes(range(16))], pa.uuid()), "000102030405060708090a0b0c0d0e0f"),
        (pa.ExtensionArray.from_storage(pa.opaque(pa.int8(), "a", "b"), pa.array([7], "i1")), "7"),
        (pa.nulls(1), ""),
    ],
    ids=["zone", "month", "quarter", "interval", "uuid", "unknown", "null"],
)
def test_unusual_types_can_be_written_as_text(tmp_path, values, cell):
    columns = {"n": [1], "x": values}
    is_pandas = isinstance(values, pd.Index)
    pq.write_table(pa.table(pd.DataFrame(columns) if is_pandas else columns), tmp_path / "t.pq")
    write_table(tmp_path / "out.csv", load_table(tmp_path / "t.pq", ReadOptions()), ["n", "x"])
    assert (tmp_path / "out.csv").read_text() == f"n,x\n1,{cell}\n"


def test_a_delta_table_is_refused_by_name(tmp_path):
    write(tmp_path / "part-0.parquet", n=[1])
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta Lake"):
        read_table(tmp_path)
