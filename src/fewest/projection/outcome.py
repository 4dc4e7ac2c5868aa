"""What the engine is asked, and what it answers."""

from dataclasses import dataclass, field

import numpy as np

from fewest.core.deadline import Deadline
from fewest.core.executor import Executor, Threads
from fewest.core.progress import Progress, silent
from fewest.core.splits import Split
from fewest.core.target import Target
from fewest.projection.arrays import Array
from fewest.projection.columns import RawBlock, Standardiser
from fewest.projection.likelihood.model import Model
from fewest.projection.search.heldout import Estimate
from fewest.projection.search.spaces import Space


@dataclass(frozen=True)
class Problem:
    """Rows in memory, their folds, and an id shared by rows that are not independent."""

    raw: RawBlock
    targets: tuple[Target, ...]
    splits: list[Split]
    units: Array


@dataclass(frozen=True)
class Settings:
    n_components: int | None = None
    max_components: int | None = None
    tolerance: float | None = None
    sparse: bool = False
    deadline: Deadline = field(default_factory=Deadline)
    executor: Executor = field(default_factory=Threads)
    progress: Progress = silent


@dataclass(frozen=True)
class Score:
    """A held-out accuracy, or R² with its RMSE; `baseline` is that of ignoring X (RMSE for R²)."""

    value: float
    baseline: float
    rmse: float | None = None


@dataclass(frozen=True)
class Evidence:
    """What the held-out rows say.

    Attributes
    ----------
    added : tuple of Estimate
        The information that each direction adds to those before it.
    outside : Estimate or None
        What further directions would add; None if time ran out before they were tried.
    conserved : bool or None
        Whether that is negligible.
    """

    added: tuple[Estimate, ...]
    total: Estimate
    outside: Estimate | None
    conserved: bool | None
    scores: tuple[Score, ...]
    n_rows: int


@dataclass(frozen=True)
class Solution:
    """The fitted model, with all that is needed to go on fitting it on more rows."""

    space: Space
    model: Model
    ordered: Array  # The model's span, each direction being the best next one.
    spare: Array  # Loadings that make up `n_components`, and that the model does not use.
    follow_target: bool

    @property
    def loadings(self) -> Array:
        """On the standardised columns, with a column for each direction."""
        return np.hstack([self.space.axes @ self.ordered, self.spare])


@dataclass(frozen=True)
class Projection:
    """`components` has unit rows in the units of X; `solution` is None if it has no rows.

    `set_aside` are the columns that got no loading because of their outliers. `finished`
    says that a fit to a sample was carried over to all the rows.
    """

    components: Array
    standardiser: Standardiser
    evidence: Evidence
    shrinkage: str
    timed_out: bool
    solution: Solution | None
    set_aside: tuple[int, ...] = ()
    finished: bool = False
