"""Rows in blocks, which engines visit without knowing where the blocks live."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Generic, Protocol, TypeVar

from fewest.core.executor import Executor, Threads

Block = TypeVar("Block", covariant=True)
Answer = TypeVar("Answer")


class RowBlocks(Protocol[Block]):
    """A table cut into blocks of rows. Each engine says what one of its blocks holds."""

    @property
    def n_rows(self) -> int: ...

    def map(self, task: Callable[[Block], Answer]) -> list[Answer]:
        """Apply a picklable `task` to every block, and return the small answers in row order."""
        ...


@dataclass(frozen=True)
class MemoryBlocks(Generic[Block]):
    """Blocks that this process holds."""

    blocks: Sequence[Block]
    n_rows: int
    executor: Executor = field(default_factory=Threads)

    def map(self, task: Callable[[Block], Answer]) -> list[Answer]:
        return self.executor.map(task, self.blocks)


def added_up(answers: Iterable[Answer]) -> Answer:
    """Add named tuples of sums field by field, holding one at a time."""

    def add(total: Any, answer: Any) -> Any:
        return type(total)(*(a + b for a, b in zip(total, answer, strict=True)))

    return reduce(add, answers)
