"""The one way in which Fewest compiles code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    # Releasing the GIL lets a thread pool run kernels; `parallel=True` is unsafe after a fork.
    jit = partial(njit, nogil=True, error_model="numpy", **options)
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


def inner_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so is spared counting references to its arrays."""
    return _compile(function, _nrt=False, forceinline=True)


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel has to be compiled rather than loaded from the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            notify()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
