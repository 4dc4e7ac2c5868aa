import logging

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback, which are started again if they are killed."""
    settings = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **settings) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


@pytest.fixture
def in_parts():
    """X and y as a Dask frame and series."""

    def convert(X, y, n_parts=4):
        frame = dd.from_pandas(pd.DataFrame(X).assign(y=np.asarray(y)), npartitions=n_parts)
        return frame.drop(columns="y"), frame["y"]

    return convert
