"""Dask behind the two seams, `Executor` and `RowBlocks`. Dask schedules, spills and retries."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any, Generic, TypeVar

import dask
from distributed import Client, LocalCluster, default_client, rpc

from fewest.core.clock import working_time
from fewest.core.errors import InputError
from fewest.core.executor import Executor, executor_for

Item = TypeVar("Item")
Answer = TypeVar("Answer")

CONNECT_SECONDS = 8
_SECONDS_WORTH_SENDING = 0.1
_BATCHES_PER_WORKER = 6


@dataclass(frozen=True)
class DaskBlocks(Generic[Item]):
    """Blocks that Dask makes on demand, and makes again if a worker dies."""

    blocks: Sequence[Any]
    n_rows: int = 0

    def map(self, task: Callable[[Item], Answer]) -> list[Answer]:
        return self.derive(task).gather()

    def gather(self) -> list[Item]:
        """Bring the blocks, which should be small, into this process."""
        return list(dask.compute(*self.blocks))

    def derive(self, task: Callable[..., Answer], *others: Iterable[Any]) -> "DaskBlocks[Answer]":
        """Blocks of `task(block, *other)`, with one of each of `others` for each block."""
        step = dask.delayed(partial(task), traverse=False)  # one copy in the graph, however large
        each = zip(self.blocks, *others, strict=True)
        return DaskBlocks([dask.delayed(call)(step, *arguments) for arguments in each], self.n_rows)

    def held(self) -> "DaskBlocks[Item]":
        """The same blocks, kept on the workers for later passes."""
        return replace(self, blocks=dask.persist(*self.blocks))

    def exchange(
        self,
        deal: Callable[[Item, int], Sequence[Item]],
        join: Callable[[list[Item]], Item],
        n_blocks: int,
    ) -> "DaskBlocks[Item]":
        """Deal every block into `n_blocks` shares, and join the like shares of all."""
        shares = [dask.delayed(deal, nout=n_blocks)(block, n_blocks) for block in self.blocks]
        joined = [dask.delayed(join)(list(alike)) for alike in zip(*shares, strict=True)]
        return replace(self, blocks=joined)


class ClusterExecutor:
    """Runs tasks on the workers, unless sending them would take longer than running them here."""

    def __init__(self, client: Client) -> None:
        self._client, self.n_workers = client, max(1, sum(client.nthreads().values()))
        self._seconds: dict[Any, float] = {}  # that a task of each kind last took

    def map(self, task: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        waiting, answers = list(items), list[Answer]()
        kind = getattr(getattr(task, "func", task), "__qualname__", None)
        while waiting:
            if (len(waiting) - 1) * self._seconds.get(kind, 0) > _SECONDS_WORTH_SENDING:
                done = self._send(task, waiting)
            else:
                done = _timed(task, waiting[:1])
            self._seconds[kind] = sum(seconds for _, seconds in done) / len(done)
            answers += [answer for answer, _ in done]
            del waiting[: len(done)]
        return answers

    def _send(
        self, task: Callable[[Item], Answer], items: list[Item]
    ) -> list[tuple[Answer, float]]:
        """Each batch carries the data that its tasks share; a few per worker even out the load."""
        n_batches = min(_BATCHES_PER_WORKER * self.n_workers, len(items))
        batches = (partial(_timed, task, items[i::n_batches]) for i in range(n_batches))
        done = self._client.gather([self._client.submit(batch, pure=False) for batch in batches])
        return [done[i % n_batches][i // n_batches] for i in range(len(items))]


def cluster_or_threads(n_jobs: int | Executor | None) -> Executor:
    """The user's current Dask client if there is one, as Dask's own collections do."""
    try:
        return ClusterExecutor(default_client())
    except ValueError:
        return executor_for(n_jobs)


@contextmanager
def connected(address: str | None, n_workers: int) -> Iterator[None]:
    """Work on the scheduler at `address`, or else on a cluster that only this machine can reach."""
    with ExitStack() as stack:
        if address is None:
            local = LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.ERROR,
            )
            address = stack.enter_context(local).scheduler_address
        try:
            # The client's own limit does not cover a port that accepts and then stays silent.
            asyncio.run(asyncio.wait_for(_greet(address), CONNECT_SECONDS))
            client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}; check the address, or leave out "
                "--scheduler to work on this machine."
            ) from error
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler at {address} has no workers; start some.") from None
        yield


async def _greet(address: str) -> None:
    async with rpc(address) as scheduler:
        await scheduler.identity()


def _timed(task: Callable[[Item], Answer], items: list[Item]) -> list[tuple[Answer, float]]:
    done = []
    for item in items:
        start = working_time()
        done.append((task(item), working_time() - start))
    return done
