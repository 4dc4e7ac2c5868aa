"""
A calibration from spectra
==========================

How much protein does a sample hold, given its near-infrared spectrum? Partial least squares (PLS)
needs a search for its number of components, and is linear. `PFSRegressor` has nothing to tune,
follows a response that bends, and gives an interval with each prediction.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, train_test_split

import fewest

# %%
# Four substances have overlapping bands, over a baseline that varies. The protein's band saturates
# as its share grows.

rng = np.random.default_rng(0)
nm = np.arange(1100, 1700, 10)
bands = np.exp(-(((nm - np.c_[[1500, 1440, 1210, 1570]]) / np.c_[[40, 60, 45, 55]]) ** 2))
protein = rng.uniform(2, 20, 400)
depths = np.c_[1 - np.exp(-protein / 12), rng.uniform(0, 1, (400, 3))]
absorbance = depths @ bands + rng.normal(0, 0.1, (400, 1)) + rng.normal(0, 0.01, (400, len(nm)))
spectra = pd.DataFrame(absorbance, columns=[f"{each} nm" for each in nm])
X, X_new, y, y_new = train_test_split(spectra, protein, train_size=200, random_state=0)

# %%
# Calibrate both on 200 samples, and test them on 200 more.

pfs = fewest.PFSRegressor().fit(X, y)
print(pfs.result_)
low, high = pfs.predict_interval(X_new, coverage=0.9).T
print(f"The 90% intervals hold {np.mean((low <= y_new) & (y_new <= high)):.0%} of new samples.")

pls = GridSearchCV(PLSRegression(), {"n_components": range(1, 11)}, cv=3).fit(X, y)
models = {f"PLS({pls.best_params_['n_components']})": pls, f"PFS({pfs.n_components_})": pfs}

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for name, model in models.items():
    predicted = model.predict(X_new)
    error = root_mean_squared_error(y_new, predicted)
    left.plot(y_new, predicted - y_new, ".", label=f"{name}: RMSE {error:.2f}")
left.set(xlabel="Protein (%)", ylabel="Error on new samples")
left.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
fewest.plots.plot_loadings(pfs.result_, right).set_xlabel("Wavelength (nm)")
plt.show()
