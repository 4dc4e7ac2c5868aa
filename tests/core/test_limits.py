"""Memory and threads are those that the process may use, not those of the machine."""

import subprocess
import sys

import pytest

from fewest.core.executor import executor_for
from fewest.core.memory import fits_in_memory


@pytest.mark.parametrize(("limit", "fits"), [("max", True), (str(2**28), False)])
def test_a_containers_limit_counts(tmp_path, monkeypatch, limit, fits):
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr("fewest.core.memory._CGROUP_LIMITS", [tmp_path / "memory.max"])
    assert fits_in_memory(2**28 + 1) == fits


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces this limit.")
def test_a_limit_on_address_space_counts():
    script = (
        "import resource; from fewest.core.memory import free_memory;"
        "resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28)); print(free_memory())"
    )
    assert 0 < int(subprocess.check_output([sys.executable, "-c", script])) < 2**28


def test_all_cores_are_those_that_joblib_finds(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert executor_for(-1).n_workers == 1
