"""The seam through which threads and a cluster run the same tasks."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any, Protocol, TypeVar, runtime_checkable

from fewest.core.errors import InputError, option

Item = TypeVar("Item")
Answer = TypeVar("Answer")


@runtime_checkable
class Executor(Protocol):
    """Runs independent tasks. A task may be pickled, so it returns all that it changes."""

    @property
    def n_workers(self) -> int: ...

    def map(self, task: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """Apply `task` to every item, and return the answers in the items' order."""
        ...


@dataclass(frozen=True)
class Threads:
    """Runs tasks in this process. No thread outlives a call, so forking stays safe."""

    n_workers: int = 1

    def map(self, task: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        items = list(items)
        if self.n_workers == 1 or len(items) <= 1:
            return [task(item) for item in items]
        pool = ThreadPoolExecutor(self.n_workers)
        try:
            # A copy of the context lets a task's messages name options as the caller does.
            context = copy_context()
            return list(pool.map(lambda item: context.copy().run(task, item), items))
        finally:
            pool.shutdown(cancel_futures=True)


def executor_for(n_jobs: int | Executor | None) -> Executor:
    """Read `n_jobs` as scikit-learn does: None is one thread, -1 all cores, -2 all but one."""
    if n_jobs is None:
        return Threads()
    if isinstance(n_jobs, Executor):
        return n_jobs
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(
            f"{option('n_jobs')} is {n_jobs!r}; give a number of threads, or -1 for all cores."
        )
    if n_jobs > 0:
        return Threads(int(n_jobs))
    from joblib import cpu_count  # which knows of a container's share

    return Threads(max(1, cpu_count() + 1 + int(n_jobs)))


def one_blas_thread() -> AbstractContextManager[Any]:
    """Small products run slower on several threads, and their rounding varies with the count."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()  # It scans the loaded libraries, which takes milliseconds.
