"""The one way in which Fewest compiles code."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

from numba import njit
from numba.core import event

from fewest.core.clock import compilation

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (fewest\.\w+\.[\w.]+) import", re.MULTILINE)


@cache
def _source(module: str) -> bytes:
    path = Path(__file__).parents[2].joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()


@cache
def _fingerprint(module: str) -> str:
    """Of all the source that a module's kernels can reach: its own, and all that it imports."""
    reached = [module]
    for each in reached:
        imported = {name.decode() for name in _IMPORT.findall(_source(each))}
        reached += sorted(imported.difference(reached))
    return f"{crc32(b''.join(map(_source, reached))):08x}"


def _compile(function: Function, **options: Any) -> Function:
    # Numba's cache watches only a kernel's own file, so after an upgrade it would serve stale
    # callees. It files the machine code under this name.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    # Releasing the GIL lets a thread pool run kernels; `parallel=True` is unsafe after a fork.
    jit = partial(njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # no folder is writable, so every process compiles for itself
        return cast(Function, jit()(function))


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code for later processes."""
    return _compile(function)


def float_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so is spared counting references to its arrays."""
    return _compile(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """A lean kernel that is compiled into its callers, and that Python cannot call."""
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


class _CompileWatch(event.Listener):
    def on_start(self, _: object) -> None:
        compilation.start()

    def on_end(self, _: object) -> None:
        compilation.end()


event.register("numba:compile", _CompileWatch())
