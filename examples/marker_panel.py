"""
A marker panel
==============

Which fewest genetic markers tell 40 apple varieties apart? The usual script adds the marker that
separates most pairs until none is left, and cannot say whether fewer would do. `smallest_set`
proves its answer.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import fewest

# %%
# A call counts the copies of an allele, and 3% of the calls have failed.

rng = np.random.default_rng(0)
copies = rng.binomial(2, rng.uniform(0.1, 0.5, 60), size=(40, 60))
calls = pd.DataFrame(copies).mask(rng.random(copies.shape) < 0.03).add_prefix("snp")
varieties = [f"variety {number}" for number in range(len(calls))]

# %%
# The names are the target. A failed call must not count as a difference.

panel = fewest.smallest_set(calls, varieties, missing_as="unknown")
print(panel)

# %%
# The greedy script works on the pairs of varieties.

first, second = np.triu_indices(len(calls), k=1)
separates = pd.DataFrame(abs(calls.values[first] - calls.values[second]) > 0, columns=calls.columns)


def greedy(pairs):
    """The number of pairs still confused, before the first marker and after each."""
    confused = [len(pairs)]
    while pairs.any(axis=None):
        pairs = pairs[~pairs[pairs.sum().idxmax()]]
        confused.append(len(pairs))
    return confused


_, ax = plt.subplots(figsize=(7, 3.6), layout="constrained")
for name, markers in {"Greedy": calls.columns, "Fewest": list(panel.columns)}.items():
    confused = greedy(separates[markers])
    ax.plot(confused, "o-", label=f"{name}: {len(confused) - 1} markers")
ax.set_yscale("symlog", linthresh=1)
ax.set(xlabel="Markers", ylabel="Pairs of varieties still confused")
ax.legend(frameon=False)
plt.show()

# %%
# For a panel that survives one more failed call, make every pair differ in two markers.

print(fewest.smallest_set(calls, varieties, missing_as="unknown", min_separation=2).headline)
