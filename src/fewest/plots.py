"""The plots of the reports.

Each takes a result, or the dictionary of its `to_dict()`, and the matplotlib axes to draw on (a
new figure's by default). It returns the axes.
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
