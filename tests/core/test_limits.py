"""Memory and threads are those that the process may use, not those of the machine."""

import subprocess
import sys
from pathlib import Path

import pytest

from fewest.core.errors import option, spelling_options
from fewest.core.executor import executor_for
from fewest.core.memory import fits_in_memory


@pytest.mark.parametrize(("limit", "fits"), [("max", True), (str(2**28), False)])
def test_a_containers_limit_counts(monkeypatch, limit, fits):
    files = {Path("/sys/fs/cgroup/memory.max"): f"{limit}\n"}
    monkeypatch.setattr(Path, "read_text", lambda path: files.get(path, ""))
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


def test_threads_name_options_as_their_caller_does():
    with spelling_options({"keep": "--keep"}):
        assert executor_for(2).map(option, ["keep"] * 3) == ["--keep"] * 3
