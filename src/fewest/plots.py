"""The plots of the reports.

Each takes a result, or the dictionary of its `to_dict()`, and the matplotlib axes to draw on (a
new figure's by default). It returns the axes.

Examples
--------
>>> import numpy as np, fewest
>>> X = np.random.default_rng(0).normal(size=(200, 3))
>>> from matplotlib import pyplot
>>> result = fewest.FewestSelector().fit(X, X[:, 0] + X[:, 1]).result_
>>> figure, (left, right) = pyplot.subplots(1, 2)
>>> fewest.plots.plot_path(result, left) is left
True
>>> fewest.plots.plot_contributions(result.to_dict(), right) is right
True
"""

from fewest.exact.report import plot_bounds
from fewest.projection.report import (
    plot_information,
    plot_loadings,
    plot_predictions,
    plot_projection,
)
from fewest.selection.plots import plot_contributions, plot_path

__all__ = [
    "plot_bounds",
    "plot_contributions",
    "plot_information",
    "plot_loadings",
    "plot_path",
    "plot_predictions",
    "plot_projection",
]
