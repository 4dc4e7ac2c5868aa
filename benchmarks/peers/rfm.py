"""xrfm's Recursive Feature Machine, run by the Python that FEWEST_RFM_PYTHON names.

python -m venv ENV && ENV/bin/pip install torch==2.13.0 && ENV/bin/pip install xrfm==0.4.5
"""

from time import perf_counter

from benchmarks.peers.external import serve


def fit(X, y, n_directions):
    import torch
    from xrfm import RFM

    torch.set_num_threads(1)
    y = y.reshape(len(X), -1)
    X, y = (torch.tensor(values, dtype=torch.float32) for values in (X, y - y.mean(axis=0)))
    times = []
    for _ in range(2):  # The first fit warms torch up.
        start = perf_counter()
        model = RFM(kernel="laplace", device="cpu", verbose=False)
        # It insists on validation rows. A few cost nothing, and here they choose nothing.
        model.fit(
            (X, y), (X[:16], y[:16]), reg=1e-3, return_best_params=False, early_stop_rfm=False
        )
        directions = torch.linalg.eigh(model.M)[1][:, -n_directions:].T
        times.append(perf_counter() - start)
    return min(times), directions.numpy()


if __name__ == "__main__":
    serve(fit)
