"""Find the portfolios whose returns today say most about an index's return tomorrow.

Thirty simulated assets share a market factor. One long-short portfolio foretells the direction
of the index, and another its volatility. PCA finds the market, which foretells nothing.
"""

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from fewest import PCA, PFS

N_DAYS, N_ASSETS = 4000, 30


def simulate(rng):
    """Today's returns, tomorrow's return of the index, and the two portfolios that matter."""
    market = 0.01 * rng.standard_t(5, (N_DAYS, 1))
    returns = market * rng.uniform(0.8, 1.2, N_ASSETS) + 0.01 * rng.normal(size=(N_DAYS, N_ASSETS))
    portfolios = np.zeros((2, N_ASSETS))
    portfolios[0, :4] = 1, 1, -1, -1
    portfolios[1, 10:12] = 1, -1
    features = returns @ portfolios.T
    trend, stress = (features / features.std(axis=0)).T
    index = 0.012 * np.tanh(trend) + 0.008 * np.exp(0.4 * stress) * rng.standard_t(6, N_DAYS)
    return returns, index, portfolios


def main():
    returns, index, portfolios = simulate(np.random.default_rng(0))
    # Each fold is judged only on days that come after those it was fitted on.
    pfs = PFS(sparse=True, cv=TimeSeriesSplit(3)).fit(returns, index)
    print(pfs.result_)
    for (name, weights), nats in zip(pfs.loadings_.items(), pfs.information_, strict=True):
        holdings = ", ".join(f"asset {asset}: {weight:+.2f}" for asset, weight in weights.items())
        print(f"{name} adds {nats:.3f} nats. {holdings}")

    for model in (pfs, PCA(energy_loss_frac=0.5).fit(returns)):
        pairs = np.corrcoef(model.transform(returns).T, portfolios @ returns.T)[:-2, -2:]
        print(
            f"{type(model).__name__} tracks the true portfolios with",
            np.abs(pairs).max(axis=0).round(2),
        )


if __name__ == "__main__":
    main()
