"""
Portfolios that foretell an index
=================================

Which portfolios' returns today say most about an index's return tomorrow? PCA finds the market,
which moves most and foretells nothing. `PFS` finds one portfolio for the direction of the index,
and another for its volatility.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import TimeSeriesSplit

import fewest

# %%
# Thirty assets share a market factor. Two long-short portfolios matter.

rng = np.random.default_rng(0)
n_days, n_assets = 4000, 30
market = 0.01 * rng.standard_t(5, (n_days, 1))
returns = market * rng.uniform(0.8, 1.2, n_assets) + 0.01 * rng.normal(size=(n_days, n_assets))
portfolios = np.zeros((2, n_assets))
portfolios[0, :4] = 1, 1, -1, -1
portfolios[1, 10:12] = 1, -1
features = returns @ portfolios.T
trend, stress = (features / features.std(axis=0)).T
index = 0.012 * np.tanh(trend) + 0.008 * np.exp(0.4 * stress) * rng.standard_t(6, n_days)

# %%
# Each fold is judged only on days that come after those it was fitted on.

pfs = fewest.PFS(sparse=True, cv=TimeSeriesSplit(3)).fit(returns, index)
print(pfs.result_)
pca = fewest.PCA(energy_loss_frac=0.5).fit(returns)

weights = {"The truth": portfolios, "PCA": pca.components_, "PFS": pfs.components_}
_, axes = plt.subplots(3, figsize=(7, 4.5), sharex=True, layout="constrained")
for ax, (name, rows) in zip(axes, weights.items(), strict=True):
    for row in rows:
        ax.bar(range(n_assets), row / np.linalg.norm(row))
    ax.set(ylabel=name, ylim=(-0.8, 0.8))
axes[0].set_title("The weights of each portfolio")
axes[-1].set_xlabel("Asset")
plt.show()
