"""Tables as the selection engine takes them."""

from fewest.selection.sample.binning import bin_columns


def binned(X, ordered=True):
    return bin_columns(((column, ordered) for column in X.T.astype(float)), X.shape[::-1])
