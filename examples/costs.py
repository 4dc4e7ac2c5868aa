"""
A production model with costs
=============================

A lender pays for some of its model's inputs on every application. Which are worth their price?
Recursive feature elimination cannot see prices, so it keeps whatever predicts best.
`FewestSelector` seeks the cheapest set that predicts about as well.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import fewest

# %%
# The bureau's score is the best single input, but it mostly repeats two cheap ones.

cents = {"bureau_score": 90, "bank_feed": 25, "device_check": 12, "address_check": 8}
cents |= {"late_payments": 2, "debt_ratio": 2, "income": 1, "age": 1, "tenure": 1, "amount": 1}

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(4000, len(cents))), columns=list(cents))
X["bureau_score"] = -(X.late_payments + X.debt_ratio + 0.2 * X.bureau_score)
defaulted = -X.bureau_score - 0.8 * X.bank_feed + rng.logistic(size=len(X)) > 1.5
X, X_new, y, y_new = train_test_split(X, defaulted, train_size=2000, random_state=0)

# %%
# Give the prices as `costs`, and name the kind of model and the metric that go into production.

selector = fewest.FewestSelector(costs=cents, estimator="linear", scoring="roc_auc").fit(X, y)
print(selector.result_)

# %%
# Fit the same model on each tool's columns, and score it on new applications.

elimination = RFECV(LogisticRegression(), scoring="roc_auc", cv=3).fit(X, y)
choices = {"all columns": X.columns, "RFECV": X.columns[elimination.support_]}
choices["Fewest"] = X.columns[selector.support_]

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
fewest.plots.plot_path(selector.result_, left)
for name, columns in choices.items():
    model = LogisticRegression().fit(X[columns], y)
    auc = roc_auc_score(y_new, model.decision_function(X_new[columns]))
    cost = sum(cents[column] for column in columns)
    print(f"{name}: {len(columns)} columns, {cost} cents, AUC {auc:.3f}")
    right.bar_label(right.bar(name, cost), [f"AUC {auc:.3f}"])
right.set(ylabel="Cents per application", ymargin=0.1)
plt.show()
