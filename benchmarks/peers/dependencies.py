"""Desbordante's miners of keys, and of functional dependencies of all columns at once."""

import desbordante
import pandas as pd


def hyfd(X, y):
    """The minimal sets that determine y."""
    return _mine(desbordante.fd.algorithms.HyFD(), X, y, threads=1)


def tane(X, y, error):
    """The minimal sets that determine y but for a share `error` of the rows."""
    return _mine(desbordante.afd.algorithms.Tane(), X, y, error=error, afd_error_measure="g3")


def _mine(miner, X, y, **options):
    miner.load_data(table=pd.DataFrame(X).assign(target=y).rename(columns=str))
    miner.execute(**options)
    return [tuple(fd.lhs_indices) for fd in miner.get_fds() if fd.rhs_index == X.shape[1]]


def hpivalid(X):
    """The number of minimal keys, once they are all listed."""
    miner = desbordante.ucc.algorithms.HPIValid()
    miner.load_data(table=pd.DataFrame(X).rename(columns=str))
    miner.execute()
    return len(miner.get_uccs())
