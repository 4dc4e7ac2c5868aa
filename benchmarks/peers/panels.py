"""HiGHS on marker panels, with lazy constraints, and on whole hitting-set instances."""

import math

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

BATCH = 200


def panel_size(X, k):
    """The fewest markers in which every two rows of codes differ k times, or as often as they can.

    Columns that split the rows alike are merged, and each round adds the closest violated pairs.
    """
    codes = np.where(np.isnan(X), -1, X).astype(np.int8)
    codes, n_copies = _merged(codes)
    first, second = np.triu_indices(len(codes), 1)
    sizes = _differences(codes, n_copies)[first, second]
    needs, used = np.minimum(sizes, k), np.empty(0, dtype=int)
    taken = np.zeros(len(n_copies))
    while len(short := np.flatnonzero(_differences(codes, taken)[first, second] < needs)):
        used = np.append(used, short[np.argsort(sizes[short], kind="stable")[:BATCH]])
        a, b = codes[first[used]], codes[second[used]]
        differing = csr_array((a != b) & (a >= 0) & (b >= 0), dtype=float)
        taken = _solved(differing, needs[used], np.minimum(n_copies, k)).x.round()
    return int(taken.sum())


def hitting_set_bounds(sets, seconds):
    found = _solved(csr_array(sets, dtype=float), 1, 1, time_limit=seconds)
    return math.ceil(found.mip_dual_bound - 1e-6), round(found.fun)


def _solved(matrix, needs, most, **options):
    ones, rows = np.ones(matrix.shape[1]), LinearConstraint(matrix, lb=needs)
    return milp(ones, constraints=rows, integrality=ones, bounds=Bounds(0, most), options=options)


def _merged(codes):
    renamed = np.full_like(codes, -1, dtype=np.int16)
    for value in range(codes.max() + 1):
        renamed += (codes == value) * ((codes == value).argmax(axis=0) + 1).astype(np.int16)
    keys = np.random.default_rng(0).integers(1, 2**62, len(codes)) @ renamed
    _, firsts, n_copies = np.unique(keys, return_index=True, return_counts=True)
    return codes[:, firsts], n_copies


def _differences(codes, weights):
    """For every two rows, the weight of the columns in which both are known and differ."""
    codes, weights = codes[:, weights > 0], weights[weights > 0].astype(np.float32)

    def shared(flags):
        return (flags * weights) @ flags.T.astype(np.float32)

    return shared(codes >= 0) - sum(shared(codes == v) for v in range(codes.max(initial=0) + 1))
