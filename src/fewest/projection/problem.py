"""What the engine is asked."""

from dataclasses import dataclass, field

import numpy as np

from fewest.core.executor import Executor, Threads
from fewest.core.run import Deadline, Progress, silent
from fewest.data.splits import Split
from fewest.data.target import Target
from fewest.projection.arrays import Array
from fewest.projection.columns import RawBlock


@dataclass(frozen=True)
class Problem:
    """Rows in memory, their folds, and an id shared by rows that are not independent."""

    raw: RawBlock
    targets: tuple[Target, ...]
    splits: list[Split]
    units: Array

    @property
    def entropy(self) -> float:
        """H(y) in nats if all the targets are classes, and otherwise infinity."""
        if any(target.classes is None for target in self.targets):
            return np.inf
        joint = np.zeros(len(self.units), dtype=np.intp)
        for target in self.targets:
            joint = np.unique(joint * target.n_classes + target.values, return_inverse=True)[1]
        totals = np.bincount(joint, self.raw.weights)
        shares = totals / totals.sum()
        return float(shares @ np.log(1 / shares))


@dataclass(frozen=True)
class Settings:
    n_components: int | None = None
    max_components: int | None = None
    tolerance: float | None = None
    sparse: bool = False
    deadline: Deadline = field(default_factory=Deadline)
    executor: Executor = field(default_factory=Threads)
    progress: Progress = silent
