from collections import Counter

import pytest

from benchmarks.tables import TABLES


def pytest_addoption(parser):
    parser.addoption("--all-cases", action="store_true", help="run every case of the sweeps")


def pytest_collection_modifyitems(config, items):
    """A sweep runs a fifth of its cases by default, to keep the tests under five minutes."""
    seen = Counter()
    for item in items:
        if item.get_closest_marker("sweep") and not config.getoption("--all-cases"):
            if seen[item.function] % 5:
                item.add_marker(pytest.mark.skip(reason="a further case; give --all-cases"))
            seen[item.function] += 1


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
