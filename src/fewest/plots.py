"""Each plot of the report, as a function of a result and matplotlib axes."""

from fewest.report.plots import (
    plot_bounds,
    plot_contributions,
    plot_information,
    plot_loadings,
    plot_path,
    plot_projection,
)

__all__ = [
    "plot_bounds",
    "plot_contributions",
    "plot_information",
    "plot_loadings",
    "plot_path",
    "plot_projection",
]
