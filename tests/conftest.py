import pytest

from benchmarks.tables import TABLES


@pytest.fixture(scope="session")
def tables():
    """The folder of public tables; `benchmarks.tables.load` reads one."""
    if not TABLES.is_dir():
        pytest.skip(f"no public tables at {TABLES}; set FEWEST_TABLES")
    return TABLES


@pytest.fixture(params=["pandas", "polars"])
def frame_type(request):
    """The DataFrame class of each frame library in turn."""
    return pytest.importorskip(request.param).DataFrame
