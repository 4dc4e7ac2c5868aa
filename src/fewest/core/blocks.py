"""Rows in blocks, which engines visit without knowing where the blocks live."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Generic, Protocol, TypeVar

from fewest.core.executor import Executor, Threads

Block = TypeVar("Block", covariant=True)
Answer = TypeVar("Answer")

_BLOCK_ROWS, _BLOCK_CELLS = 4096, 2**18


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


def row_slices(n_rows: int, n_columns: int) -> list[slice]:
    """Blocks whose working arrays stay in the processor's cache."""
    size = min(max(256, _BLOCK_CELLS // n_columns), _BLOCK_ROWS)
    return [slice(start, start + size) for start in range(0, n_rows, size)]
