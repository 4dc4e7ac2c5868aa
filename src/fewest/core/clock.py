"""The time spent compiling, kept apart from Numba so that jobs without kernels never load it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic


@dataclass
class _Compilation:
    """Numba compiles under one lock, callees within their callers."""

    seconds: float = 0.0
    since: float = 0.0
    depth: int = 0
    # Called whenever a kernel has to be compiled rather than loaded from the cache.
    observers: list[Callable[[], None]] = field(default_factory=list)

    @property
    def is_running(self) -> bool:
        return self.depth > 0

    def start(self) -> None:
        if not self.is_running:
            self.since = monotonic()
        self.depth += 1
        for notify in self.observers:
            notify()

    def end(self) -> None:
        self.depth -= 1
        if not self.is_running:
            self.seconds += monotonic() - self.since


compilation = _Compilation()


def working_time() -> float:
    """A clock in seconds that stands still during compilation."""
    return (compilation.since if compilation.is_running else monotonic()) - compilation.seconds
