"""kxy's PFS, run by the Python that FEWEST_KXY_PYTHON names. It chooses its own dimension.

python -m venv ENV && ENV/bin/pip install kxy==1.4.11 tensorflow-cpu==2.15.1
"""

import sys
from importlib.util import find_spec, module_from_spec
from time import perf_counter

from benchmarks.peers.external import serve


def fit(X, y, n_directions):
    # The rest of kxy is a client of a remote service, so its top level is never run.
    for package in ("kxy", "kxy.misc"):
        sys.modules[package] = module_from_spec(find_spec(package))
    from kxy.pfs import PFS

    start = perf_counter()
    directions = PFS().fit(X, y)
    return perf_counter() - start, directions


if __name__ == "__main__":
    serve(fit)
