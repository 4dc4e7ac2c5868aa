"""
A table's key
=============

An export arrives with no documentation. Which columns identify a row, so that it is safe to join
on them? A loop over `duplicated` must try the combinations of columns, whose number doubles with
each column. `smallest_set` and `minimal_sets` find keys when they are given no target.
"""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import fewest

# %%
# Each row is one shift of one machine on one day.

rng = np.random.default_rng(0)
levels = {"day": range(28), "plant": ["Graz", "Lyon", "Turin"], "machine": range(6)}
levels["shift"] = ["early", "late"]
log = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
log["week"], log["weekday"] = divmod(log.day, 7)
log["serial"] = log.plant.str[0] + log.machine.astype(str)
for column in ("product", "crew", "stops"):
    log[column] = rng.integers(0, 5, len(log))

key = fewest.smallest_set(log)
print(key)

# %%
# A minimal key has no column to spare. There are several, since some columns follow from others.

keys = sorted(fewest.minimal_sets(log), key=len)
print(*keys, sep="\n")

# %%
# The loop agrees, on a table this narrow.

sets = (list(each) for size in range(1, log.shape[1] + 1) for each in combinations(log, size))
for tried, columns in enumerate(sets, 1):
    if not log.duplicated(columns).any():
        print(f"The loop finds {columns} after {tried} passes over the table.")
        break

_, ax = plt.subplots(figsize=(7, 2.8), layout="constrained")
ax.imshow([log.columns.isin(each) for each in keys], cmap="Blues", vmax=1.3, aspect="auto")
ax.set_xticks(range(log.shape[1]), log.columns)
ax.set_yticks(range(len(keys)), [f"{len(each)} columns" for each in keys])
ax.set_title("The minimal keys, one in each row")
plt.show()
