"""Kernels that grow one histogram tree and add it to a boosted model.

Rows come with the training rows first. A histogram holds `CHANNELS` numbers for each bin of each
column: the summed Hessian, then up to three summed gradients.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import float_kernel, inner_kernel, kernel
from fewest.selection.binning import Floats

CHANNELS = 4
MAX_DEPTH = 10
_UNSEEN = 1e-9  # subtracting histograms leaves this much in an empty bin
_COST_OF_CATEGORY = 0.7  # sorting by the target gains about 2 / pi variances a category


class Grower(NamedTuple):
    """The rows, rules and working space for the trees of one fit."""

    bins: NDArray[np.uint32]  # (n_rows, n_columns), numbered through all the columns
    first_bin: NDArray[np.intp]  # (n_columns + 1,)
    ordered: NDArray[np.bool_]
    n_train: int
    ridge: float
    least_hessian: float
    least_gain: float  # in variances of the gradient
    gains: Floats  # (n_columns,), summed over all trees
    leaves: NDArray[np.uint32]  # (n_rows,), of the latest tree
    rows: NDArray[np.uint32]  # (2, n_rows): the rows by node, and room to part them
    stats: Floats  # (n_rows, CHANNELS)
    histograms: Floats  # (MAX_DEPTH + 2, n_bins * CHANNELS), one for each open node
    nodes: NDArray[np.intp]  # (MAX_DEPTH + 2, 5): training range, test range, depth
    order: NDArray[np.intp]  # (n_bins,), each column's bins in the order to cut
    keys: Floats  # (n_bins,), to sort categories by
    goes_left: NDArray[np.uint8]  # (n_bins,)


@inner_kernel
def _fill(grower: Grower, start: int, stop: int, histogram: Floats) -> None:
    for place in range(len(histogram)):
        histogram[place] = 0.0
    for row in grower.rows[0, start:stop]:
        stats, bins = grower.stats[row], grower.bins[row]
        a, b, c, d = stats[0], stats[1], stats[2], stats[3]
        for column in range(len(bins)):
            cell = histogram[CHANNELS * np.intp(bins[column]) :]
            cell[0], cell[1], cell[2], cell[3] = cell[0] + a, cell[1] + b, cell[2] + c, cell[3] + d


@inner_kernel
def _sort(order: NDArray[np.intp], keys: Floats) -> None:
    """Shell sort: NumPy's sorts take seconds to compile."""
    gap = len(order)
    while gap > 1:
        gap = max(1, gap // 3)
        for end in range(gap, len(order)):
            moving, place = order[end], end
            while place >= gap and keys[order[place - gap]] > keys[moving]:
                order[place] = order[place - gap]
                place -= gap
            order[place] = moving


@inner_kernel
def _best_cut(grower: Grower, histogram: Floats, column: int, total: Floats) -> tuple[float, int]:
    """The best fit of two sides, and how many of the column's bins in `order` go left."""
    first, last = grower.first_bin[column], grower.first_bin[column + 1]
    best, n_left = 0.0, 0
    h, a, b, c = 0.0, 0.0, 0.0, 0.0
    for place in range(first, last - 1):
        cell = histogram[CHANNELS * grower.order[place] :]
        h, a, b, c = h + cell[0], a + cell[1], b + cell[2], c + cell[3]
        if cell[0] > _UNSEEN and grower.least_hessian <= h <= total[0] - grower.least_hessian:
            left, right = h + grower.ridge, total[0] - h + grower.ridge
            others = (total[1] - a) ** 2 + (total[2] - b) ** 2 + (total[3] - c) ** 2
            fit = ((a * a + b * b + c * c) * right + others * left) / (left * right)
            if fit > best:
                best, n_left = fit, place + 1 - first
    return best, n_left


@inner_kernel
def _arrange(grower: Grower, histogram: Floats, column: int, total: Floats) -> int:
    """Put the column's bins in the order to cut, and count the categories beyond two."""
    first, last = grower.first_bin[column], grower.first_bin[column + 1]
    order, mean = grower.order[first:last], total[1] / (total[0] + grower.ridge)
    if grower.ordered[column]:
        # Gaps, in the first bin, go to the end of the range whose gradients they resemble.
        shift = 0
        if histogram[CHANNELS * first] > _UNSEEN:
            slope = 0.0
            for place in range(first + 1, last):
                cell = histogram[CHANNELS * place :]
                slope += (2 * place - first - last) * (cell[1] - mean * cell[0])
            cell = histogram[CHANNELS * first :]
            shift = 1 if slope * (cell[1] - mean * cell[0]) > 0 else 0
        if (order[0] != first) != (shift == 1):
            for place in range(len(order)):
                order[place] = first + (place + shift) % len(order)
        return 0
    n_seen = 0
    for place in range(first, last):
        cell = histogram[CHANNELS * place :]
        grower.keys[place] = (cell[1] - mean * cell[0]) / (cell[0] + grower.ridge)
        n_seen += cell[0] > _UNSEEN
    _sort(order, grower.keys)
    return max(0, n_seen - 2)


@kernel
def _choose_split(grower: Grower, histogram: Floats, variance: float, least: float) -> int:
    """The column to split on, with its bins marked in `goes_left`; -1 to make a leaf."""
    total = grower.histograms[-1]
    for channel in range(CHANNELS):
        total[channel] = 0.0
        for place in range(grower.first_bin[1]):
            total[channel] += histogram[CHANNELS * place + channel]
    unsplit = (total[1] ** 2 + total[2] ** 2 + total[3] ** 2) / (total[0] + grower.ridge)
    chosen, best, best_left = -1, least, 0
    for column in range(len(grower.ordered)):
        cost = _COST_OF_CATEGORY * variance * _arrange(grower, histogram, column, total)
        fit, n_left = _best_cut(grower, histogram, column, total)
        # Favouring columns already in use gathers the credit of near copies on one of them.
        gain = (fit - unsplit - cost) * (1.0 if grower.gains[column] > 0 else 0.8)
        if gain > best:
            chosen, best, best_left = column, gain, n_left
    if chosen >= 0:
        grower.gains[chosen] += best
        first = grower.first_bin[chosen]
        for place in range(first, grower.first_bin[chosen + 1]):
            grower.goes_left[grower.order[place]] = place - first < best_left
    return chosen


@inner_kernel
def _part(grower: Grower, column: int, start: int, stop: int) -> int:
    """Move the rows that go left to the front, and return where the others begin."""
    rows, spare = grower.rows[0, start:stop], grower.rows[1]
    n_left = np.uintp(0)
    for place in range(len(rows)):
        row = rows[place]
        rows[n_left] = spare[np.uintp(place) - n_left] = row
        n_left += grower.goes_left[grower.bins[row, column]]
    rest = rows[n_left:]
    for place in range(len(rest)):
        rest[place] = spare[place]
    return start + int(np.intp(n_left))


@kernel
def grow_tree(grower: Grower, variance: float) -> int:
    """Fit `stats`, write each row's leaf to `leaves`, and return the number of leaves."""
    nodes, histograms, n_rows = grower.nodes, grower.histograms, len(grower.leaves)
    for row in range(n_rows):
        grower.rows[0, row] = row
    nodes[0, 0], nodes[0, 1], nodes[0, 4] = 0, grower.n_train, 0
    nodes[0, 2], nodes[0, 3] = grower.n_train, n_rows
    top, n_leaves, is_new = 0, 0, True
    while top >= 0:
        node, column = nodes[top], -1
        if node[4] < MAX_DEPTH:
            if is_new:
                _fill(grower, node[0], node[1], histograms[top])
            if is_new and top > 0:
                parent, filled = histograms[top - 1], histograms[top]
                for place in range(len(parent)):
                    parent[place] -= filled[place]
            least = grower.least_gain * variance if node[4] else 0.0
            column = _choose_split(grower, histograms[top], variance, least)
        is_new = column >= 0
        if is_new:
            # The smaller child goes on top and is counted; the larger is what its parent has left.
            child, small_side = nodes[top + 1], 0
            for side in (0, 2):
                middle = _part(grower, column, node[side], node[side + 1])
                if side == 0:
                    small_side = 1 if 2 * middle > node[0] + node[1] else 0
                child[side], child[side + 1] = node[side], node[side + 1]
                child[side + 1 - small_side] = node[side + small_side] = middle
            node[4] = child[4] = node[4] + 1
            top += 1
        else:
            for side in (0, 2):
                for row in grower.rows[0, node[side] : node[side + 1]]:
                    grower.leaves[row] = n_leaves
            top, n_leaves = top - 1, n_leaves + 1
    return n_leaves


@float_kernel
def set_stats(stats: Floats, sketch: Floats, hessians: Floats) -> float:
    """Store each training row's Hessian and gradients; return the gradients' variance."""
    squares, total = 0.0, 1e-12
    for row in range(len(hessians)):
        stats[row, 0] = hessians[row]
        total += hessians[row]
    for channel in range(len(sketch)):
        for row in range(len(hessians)):
            stats[row, channel + 1] = sketch[channel, row]
            squares += sketch[channel, row] ** 2
    return squares / total


@kernel
def add_tree(
    leaves: NDArray[np.uint32], gradients: Floats, hessians: Floats, raw: Floats, steps: Floats
) -> None:
    """Move `raw` by each leaf's Newton step. `steps` holds the rate, the ridge and the limit."""
    rate, ridge, limit = steps[0], steps[1], steps[2]
    sums = np.empty((2**MAX_DEPTH, 2))
    n_leaves = 0
    for leaf in leaves:
        n_leaves = max(n_leaves, int(leaf) + 1)
    for output in range(len(raw)):
        for leaf in range(n_leaves):
            sums[leaf, 0], sums[leaf, 1] = 0.0, ridge
        for row in range(gradients.shape[1]):
            sums[leaves[row], 0] += gradients[output, row]
            sums[leaves[row], 1] += hessians[output, row]
        for leaf in range(n_leaves):
            sums[leaf, 0] = rate * min(limit, max(-limit, sums[leaf, 0] / sums[leaf, 1]))
        for row in range(len(leaves)):
            raw[output, row] += sums[leaves[row], 0]
