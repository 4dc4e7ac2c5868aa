"""
A biomarker panel for survival
==============================

Which few of 60 genes foretell survival? Screening genes one at a time with a log-rank test fills
the panel with genes of one pathway, which all say the same thing. `FewestSelector` judges the panel
as a whole, and reports how stable it is.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import fewest

# %%
# Genes 0, 10 and 20 set the hazard. Genes 1 to 5 only follow gene 0.

rng = np.random.default_rng(0)
genes = rng.normal(size=(400, 60))
genes[:, 1:6] = 0.85 * genes[:, :1] + 0.5 * genes[:, 1:6]
lives = rng.exponential(5 * np.exp(-genes[:, [0, 10, 20]] @ [1.0, 0.6, -0.6]))
follow_up = rng.uniform(2, 10, len(genes))

X = pd.DataFrame(genes).add_prefix("gene ")
outcome = pd.DataFrame({"years": np.minimum(lives, follow_up), "died": lives < follow_up})

# %%
# The target is a time and then an event. The score is Harrell's C on held-out patients.

panel = fewest.FewestSelector(task="survival", estimator="linear").fit(X, outcome).result_
print(panel)

# %%
# The screen splits the patients at each gene's median, and takes as many of the top genes.


def log_rank(gene):
    high = gene > gene.median()
    halves = outcome[high], outcome[~high]
    times = [stats.CensoredData.right_censored(half.years, ~half.died) for half in halves]
    return abs(stats.logrank(*times).statistic)


screen = X.apply(log_rank).sort_values(ascending=False)
print("Log-rank screen:", list(screen.index[: panel.size]))
print(f"Fewest: {list(panel.columns)}, {panel.stability}")

# %%
# Each fold chooses its own panel. A gene that few folds choose may not hold up in another cohort.
# The folds share most of their patients, so a gene that fits this cohort by chance can still be
# chosen by all of them. Only new patients can confirm a panel.

shown = [gene for at, gene in enumerate(screen.index) if at < 8 or panel.frequencies[gene]]
colours = ["C1" if gene in ("gene 0", "gene 10", "gene 20") else "C7" for gene in shown]

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
left.barh(shown, screen[shown], color=colours)
left.set(title="Log-rank screen (true genes in orange)", xlabel="Size of the log-rank statistic")
left.invert_yaxis()
right.barh(shown, [panel.frequencies[gene] for gene in shown], color=colours)
right.set(title="Fewest", xlabel="Share of the folds that chose the gene")
plt.show()
