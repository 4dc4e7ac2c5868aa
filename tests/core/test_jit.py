"""Compiled code in a copy of the package, as an install would hold it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fewest

CALLER = """
from fewest.core.jit import kernel
from fewest.exact.callee import answer

@kernel
def ask():
    return answer()
"""


@pytest.fixture
def install(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(fewest.__file__).parent, tmp_path / "fewest", ignore=unwanted)
    (package / "exact/caller.py").write_text(CALLER)
    write_callee(package, 1)
    return package


def write_callee(package, answer):
    source = f"from fewest.core.jit import kernel\n@kernel\ndef answer(): return {answer}"
    (package / "exact/callee.py").write_text(source)


def ask(package, **environment):
    """The kernel's answer in a new process, and how often its code came from the cache."""
    script = "from fewest.exact.caller import ask; print(ask(), len(ask.stats.cache_hits))"
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings = {"env": inherited | {"PYTHONPATH": str(package.parent)} | environment, "text": True}
    return subprocess.check_output([sys.executable, "-B", "-c", script], **settings).split()


def test_the_cache_serves_later_processes_until_a_callee_changes(install):
    assert [ask(install), ask(install)] == [["1", "0"], ["1", "1"]]
    write_callee(install, 2)
    assert ask(install) == ["2", "0"]


def test_kernels_compile_where_no_folder_is_writable(install):
    # Permissions do not stop a superuser, but a file in the folder's place does.
    blocked = install / "exact/__pycache__"
    blocked.touch()
    assert ask(install, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1", "0"]
    assert not list(install.parent.rglob("*.nbi"))
