"""What the user asks of a set: its fixed and joined columns, its size and its tolerance."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fewest.selection.sample.trial import Columns


@dataclass(frozen=True)
class Rules:
    """Columns are added and dropped by block: a feature group, or a column by itself.

    Attributes
    ----------
    blocks : mapping
        The feature group of each column that has one.
    tolerance : float or None
        In units of the score; None to derive it from the scores.
    extras : set of int
        Columns that leave with their block, but join it only on their own merit.
    """

    keep: Columns = ()
    blocks: Mapping[int, Columns] = field(default_factory=dict)
    max_size: int | None = None
    tolerance: float | None = None
    extras: frozenset[int] = frozenset()

    def block_of(self, column: int) -> Columns:
        return self.blocks.get(column, (column,))

    def completed(self, columns: Iterable[int]) -> Columns:
        """These columns with the kept ones, and with the rest of their blocks."""
        given = {*columns, *self.keep}
        mates = {mate for column in given for mate in self.block_of(column)}
        return tuple(sorted(given | (mates - self.extras)))

    def size(self, columns: Columns) -> int:
        """A block counts as one."""
        return len({self.block_of(column) for column in columns})

    def droppable(self, columns: Columns) -> list[Columns]:
        return sorted({self.block_of(c) for c in columns} - {self.block_of(c) for c in self.keep})
