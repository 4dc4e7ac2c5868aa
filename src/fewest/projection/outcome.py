"""What the engine answers."""

from dataclasses import dataclass

import numpy as np

from fewest.core.blocks import RowBlocks
from fewest.projection.arrays import Array
from fewest.projection.columns import RawBlock, Standardiser, components_from
from fewest.projection.likelihood.model import Model
from fewest.projection.search.heldout import Estimate
from fewest.projection.search.spaces import Space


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

    def components(self, standardiser: Standardiser, blocks: RowBlocks[RawBlock]) -> Array:
        """In the units of X, with features that are uncorrelated over these blocks."""
        loadings = np.hstack([self.space.axes @ self.ordered, self.spare])
        return components_from(loadings, standardiser, blocks, follow_target=self.follow_target)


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
