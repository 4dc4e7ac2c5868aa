"""Kernels that grow one histogram tree.

Rows come with the training rows first. A histogram holds `CHANNELS` numbers for each bin of each
column: the summed Hessian, then up to three summed gradients.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from fewest.core.bitsets import ARM, X86, intrinsic_for
from fewest.core.jit import inner_kernel, lean_kernel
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
    drawn: NDArray[np.uint32]  # the columns that the next tree may split on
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
    order: NDArray[np.uint32]  # (n_bins,), each column's bins in the order to cut
    keys: Floats  # (n_bins,), to sort categories by
    goes_left: NDArray[np.uint8]  # (n_bins,)


def plain_add_cell(histogram: Floats, place: int, stats: Floats, row: int) -> None:
    for channel in range(CHANNELS):
        histogram[CHANNELS * place + channel] += stats[row, channel]


@intrinsic_for(*X86, *ARM, twin=plain_add_cell)
def add_cell(_: Any, histogram: Any, place: Any, stats: Any, row: Any) -> Any:
    """Add a row of `stats` to a bin in one vector instruction, which Numba would not choose."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def cell(at: int) -> Any:
            data = context.make_array(signature.args[at])(context, builder, args[at]).data
            cells = builder.bitcast(data, ir.VectorType(ir.DoubleType(), CHANNELS).as_pointer())
            return builder.gep(cells, [args[at + 1]])

        total = builder.fadd(builder.load(cell(0), align=8), builder.load(cell(2), align=8))
        builder.store(total, cell(0), align=8)

    return types.void(histogram, types.intp, stats, types.intp), generate


@inner_kernel
def _span(grower: Grower, column: int) -> slice:
    """The column's part of a histogram."""
    return slice(CHANNELS * grower.first_bin[column], CHANNELS * grower.first_bin[column + 1])


@inner_kernel
def _fill(grower: Grower, start: int, stop: int, histogram: Floats) -> None:
    for column in grower.drawn:
        cells = histogram[_span(grower, column)]
        for place in range(len(cells)):
            cells[place] = 0.0
    for row in grower.rows[0, start:stop]:
        bins = grower.bins[row]
        for column in grower.drawn:
            add_cell(histogram, bins[column], grower.stats, row)


@inner_kernel
def _sort(order: NDArray[np.uint32], keys: Floats) -> None:
    """Shell sort: NumPy's sorts take seconds to compile."""
    stride = len(order)
    while stride > 1:
        stride = max(1, stride // 3)
        for end in range(stride, len(order)):
            moving, place = order[end], end
            while place >= stride and keys[order[place - stride]] > keys[moving]:
                order[place] = order[place - stride]
                place -= stride
            order[place] = moving


@inner_kernel
def _best_cut(grower: Grower, histogram: Floats, column: int, best: float) -> tuple[float, int]:
    """The best fit of two sides, and how many bins in `order` go left; 0 if none beats `best`."""
    order = grower.order[grower.first_bin[column] : grower.first_bin[column + 1] - 1]
    total, ridge, low, n_left = grower.histograms[-1], grower.ridge, grower.least_hessian, 0
    all_h, all_a, all_b, all_c = total[0], total[1], total[2], total[3]
    h, a, b, c = 0.0, 0.0, 0.0, 0.0
    for place in range(len(order)):
        at = CHANNELS * np.intp(order[place])
        h, a = h + histogram[at], a + histogram[at + 1]
        b, c = b + histogram[at + 2], c + histogram[at + 3]
        left, right = h + ridge, all_h - h + ridge
        others = (all_a - a) ** 2 + (all_b - b) ** 2 + (all_c - c) ** 2
        fit = (a * a + b * b + c * c) * right + others * left
        # The first test seldom holds, so most bins cost no division and no missed branch.
        if fit > best * left * right and histogram[at] > _UNSEEN and low <= h <= all_h - low:
            best, n_left = fit / (left * right), place + 1
    return best, n_left


@inner_kernel
def _arrange(grower: Grower, histogram: Floats, column: int, total: Floats) -> int:
    """Put the column's bins in the order to cut, and count the categories beyond two."""
    first, last = grower.first_bin[column], grower.first_bin[column + 1]
    order, mean = grower.order[first:last], total[1] / (total[0] + grower.ridge)
    if grower.ordered[column]:
        # Missing values, in the first bin, go to the end whose gradients they resemble.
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


@lean_kernel
def _choose_split(grower: Grower, histogram: Floats, variance: float, least: float) -> int:
    """The column to split on, with its bins marked in `goes_left`; -1 to make a leaf."""
    total, cells = grower.histograms[-1], histogram[_span(grower, grower.drawn[0])]
    for channel in range(CHANNELS):
        total[channel] = 0.0
        for place in range(channel, len(cells), CHANNELS):
            total[channel] += cells[place]
    unsplit = (total[1] ** 2 + total[2] ** 2 + total[3] ** 2) / (total[0] + grower.ridge)
    chosen, best, best_left = -1, least, 0
    for drawn in range(len(grower.drawn) if total[0] >= 2 * grower.least_hessian else 0):
        column = int(np.intp(grower.drawn[drawn]))
        cost = _COST_OF_CATEGORY * variance * _arrange(grower, histogram, column, total)
        fit, n_left = _best_cut(grower, histogram, column, unsplit + cost + best)
        if n_left:
            chosen, best, best_left = column, fit - unsplit - cost, n_left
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


@lean_kernel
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
                for drawn in grower.drawn:
                    parent = histograms[top - 1][_span(grower, drawn)]
                    filled = histograms[top][_span(grower, drawn)]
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
