"""An interaction, as a recipe that sorts the rows of any sample into cells."""

from dataclasses import dataclass

import numpy as np

from fewest.data.splits import Rows
from fewest.selection.binning import MAX_CATEGORIES, Binned, Codes, Floats, code_categories

FEW_LEVELS = 12


@dataclass(frozen=True)
class Interaction:
    """Columns that matter together: by the signs of one wave each, or else by their whole table."""

    columns: tuple[int, ...]
    waves: tuple[int, ...] = ()

    def cells(self, columns: Binned) -> Codes:
        members = columns.take(self.columns)
        levels = waves_by_row(members, self.waves) > 0 if self.waves else table_levels(members)
        return code_categories(cells_of(levels.astype(np.intp)))


def wave(quantiles: Floats, number: Rows) -> Floats:
    """A cosine along the ranks that changes sign `number` times."""
    return np.cos(np.pi * number * quantiles)


def waves_by_row(members: Binned, numbers: tuple[int, ...]) -> Floats:
    by_bin = wave(members.quantiles, np.array(numbers)[:, None])
    return np.take_along_axis(by_bin, members.codes, axis=1)


def table_levels(members: Binned) -> Rows:
    """Each row's level in each column, merged where the joint table would be too thin."""
    n_levels = min(members.n_rows / 16, MAX_CATEGORIES) ** (1 / len(members))
    merged = members.coarse(int(np.clip(n_levels, 2, 8 if len(members) > 1 else 16)))
    is_short = members.n_levels[:, None] <= FEW_LEVELS
    by_bin = np.where(is_short, np.arange(merged.shape[1]), merged)
    return np.take_along_axis(by_bin, members.codes, axis=1)


def cells_of(levels: Rows) -> Rows:
    """Number the rows' combinations of levels."""
    cells = levels[0]
    for more in levels[1:]:
        cells = cells * (more.max() + 1) + more
        if cells.max() > 16 * len(cells):
            cells = np.unique(cells, return_inverse=True)[1]
    return cells
