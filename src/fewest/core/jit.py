"""The one way in which Fewest compiles code."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from fewest.core.clock import compilation
from fewest.core.clock import working_time as working_time

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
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


class _CompileWatch(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        compilation.start()

    def on_end(self, _: object) -> None:
        compilation.end()


event.register("numba:compile", _CompileWatch())
