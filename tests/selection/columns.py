"""Tables as the selection engine takes them."""

import numpy as np
from scipy.sparse import eye_array

from fewest.selection.binning import bin_columns
from fewest.selection.problem import Problem


def binned(X, ordered=True):
    return bin_columns(((column, ordered) for column in X.T.astype(float)), X.shape[::-1])


def problem_of(columns, outcome, split, weights):
    n, blocks = len(columns), eye_array(len(columns), format="csr")
    units = np.arange(len(weights))
    return Problem(
        columns, blocks, np.ones(n), np.zeros(n, bool), (outcome,), weights, [split], units
    )
