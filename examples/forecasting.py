"""
Features for a forecast
=======================

Which lags and outside series help to forecast a shop's daily sales? Series that drift look related
to anything else that drifts, and the lasso can keep them. With `time`, `FewestSelector` tests
on later days than it trains on, and leaves out a series that only drifts.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewest

# %%
# Sales follow yesterday's and last week's, the planned promotion and the forecast of rain. The 12
# economic indices are random walks that have nothing to do with them.

rng = np.random.default_rng(0)
days = pd.date_range("2022-01-01", periods=700)
promotion, rain = rng.random(len(days)) < 0.15, rng.exponential(size=len(days))
sales = 10 + 12 * promotion - 4 * rain + 4 * rng.normal(size=len(days))
sales[:7] += 70
for day in range(7, len(days)):
    sales[day] += 0.5 * sales[day - 1] + 0.4 * sales[day - 7]
sales = pd.Series(sales, days)

X = pd.DataFrame(rng.normal(size=(len(days), 12)).cumsum(axis=0), days).add_prefix("index_")
X = X.assign(promotion=promotion, rain=rain, **{f"lag_{k}": sales.shift(k) for k in range(1, 15)})
past, future = days[14:500], days[500:]

# %%
# Choose on the past alone.

selector = fewest.FewestSelector(estimator="linear").fit(X.loc[past], sales[past], time=past)
print(selector.result_)

# %%
# Forecast each later day from the day before, with the lasso and with the chosen columns.

models = {
    "Lasso": (LassoCV(cv=TimeSeriesSplit(3)), X),
    "Fewest": (LinearRegression(), X.loc[:, selector.support_]),
}
weights = {}
for name, (regression, inputs) in models.items():
    model = make_pipeline(StandardScaler(), regression).fit(inputs.loc[past], sales[past])
    error = root_mean_squared_error(sales[future], model.predict(inputs.loc[future]))
    used = pd.Series(regression.coef_, inputs.columns)[regression.coef_ != 0]
    weights[f"{name}: {len(used)} columns, RMSE {error:.2f}"] = used

_, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
pd.DataFrame(weights).plot.bar(ax=ax, rot=0, ylabel="Sales per standard deviation")
ax.axhline(0, color="grey", linewidth=0.8)
plt.show()
