"""What the engine is asked: rows, costs and limits, and the space that they give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewest.exact.approximate.space import ApproximateSpace
from fewest.exact.hitting import HittingSpace
from fewest.exact.merged import Merged, merge
from fewest.exact.rounds import Run
from fewest.exact.rows import Rows
from fewest.exact.search import Search
from fewest.exact.space import Space


@dataclass(frozen=True)
class Problem:
    """Find sets of columns that determine the labels.

    `costs` and `max_size` cover the columns beyond the kept ones. `extra_errors` is None for
    exact determination. `lower_bound` is a cost that is already known to be needed.
    """

    rows: Rows
    costs: NDArray[np.int64]
    max_size: int
    extra_errors: int | None = None
    lower_bound: int = 0

    @cached_property
    def merged(self) -> Merged:
        return merge(self.rows)

    def search(self, run: Run) -> Search:
        space: Space
        if self.extra_errors is None:
            space = HittingSpace(self.merged.distinct, self.costs)
        else:
            space = ApproximateSpace(self.rows, self.costs, self.extra_errors, run.deadline)
        return Search(space, run, self.max_size, self.lower_bound)
