"""Run a projection peer that lives in another environment or language.

The peer's script gets a folder with `X.bin` (by rows) and `y.bin` as doubles, and the numbers of
rows and of directions. It times its own fit, and writes the seconds and then the directions (by
rows) to `out.bin`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "TF_NUM_INTRAOP_THREADS",
     "TF_NUM_INTEROP_THREADS"], "1",
)  # fmt: skip


def call(command, X, y, n_directions):
    """The seconds that the peer's fit took, and its directions."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.ascontiguousarray(X, float).tofile(folder / "X.bin")
        np.ascontiguousarray(y, float).tofile(folder / "y.bin")
        arguments = [*map(str, command), name, str(len(X)), str(n_directions)]
        done = subprocess.run(
            arguments,
            cwd=Path(__file__).parents[2],
            env=os.environ | ONE_THREAD,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{command[-1]} failed:\n{done.stderr}")
        answer = np.fromfile(folder / "out.bin")
    return answer[0], answer[1:].reshape(-1, X.shape[1])


def serve(fit):
    """The other end, for a peer in Python: `fit(X, y, n_directions)` gives both answers."""
    folder, n_rows, n_directions = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    X, y = np.fromfile(folder / "X.bin").reshape(n_rows, -1), np.fromfile(folder / "y.bin")
    seconds, directions = fit(X, y, n_directions)
    np.append(seconds, np.asarray(directions, float)).tofile(folder / "out.bin")
