"""What the search loop asks of the sets that it chooses among."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits
from fewest.exact.frontier import Goal, Slice
from fewest.exact.rows import Rows

Task = Callable[[], Slice]


class Space(Protocol):
    """The sets to choose among. A superset of an accepted set is accepted too.

    It is `gradual` while one more column adds little to the work of a pass.
    """

    rows: Rows
    costs: NDArray[np.int64]
    gradual: bool

    def accepts(self, columns: Bits) -> bool: ...

    def lower_bound(self) -> int:
        """A cost that every accepted set reaches, from what is known without searching."""
        ...

    def start_pass(self, set_size: int) -> None:
        """Choose how to search from the root, for sets of up to about this size."""
        ...

    def parts(self) -> list[Bits]:
        """Sets of columns whose choice, as far as this pass knows, has no bearing on the others."""
        ...

    def explorer(self, goal: Goal, nodes: Bits) -> Task:
        """A task that searches below a stack of nodes."""
        ...

    def improver(self, cost_to_beat: int, work: int, patience: int) -> Task:
        """A task that looks for a cheaper set by any means."""
        ...

    def learn(self, slices: list[Slice]) -> bool:
        """Take in one round's tasks. False if their pass has to begin again to prove anything."""
        ...
