"""Draw the stored speed ratios for the manual: `python -m benchmarks.plot`."""

import json
from pathlib import Path

from matplotlib.figure import Figure

HERE = Path(__file__).parent
# Each line of the plot: its area, the key of its ratio, and what picks its rows.
LINES = {
    "exact, wide tables: best solver": ("exact", "ratio", {"table": "Wide tables"}),
    "exact, tall tables: best solver": ("exact", "ratio", {"table": "Tall tables"}),
    "exact, sparse conflicts: best solver": ("exact", "ratio", {"table": "Sparse conflicts"}),
    "marker panels: HiGHS": ("panels", "ratio", {"table": "Marker panels"}),
    "minimal keys: HPIValid": ("panels", "ratio", {"table": "Listing"}),
    "minimal sets: HyFD": ("determinations", "ratio", {"table": "Listing"}),
    "selection: nested LightGBM": ("selection_speed", "ratio", {"table": "Seconds to select: r"}),
    "survival: nested Cox lasso": ("selection_speed", "ratio", {"table": "Seconds to select: s"}),
    "PFSRegressor: tuned PLS": ("projection_speed", "times PFS", {"table": "Seconds beside PLS"}),
    "PFS: RFM": ("projection_speed", "times PFS", {"table": "2,000 x 20"}),
    "PFS: ppr": ("projection_speed", "times PFS", {"tool": "ppr"}),
    "PFS: kxy": ("projection_speed", "times PFS", {"tool": "kxy"}),
    "other calls: pandas, scikit-learn": ("calls", "ratio", {}),
}


def ratios(area, key, wanted):
    rows = json.loads((HERE / f"results/{area}.json").read_text())
    return [
        row[key]
        for row in rows
        if row.get(key) and "geometric mean" not in str(list(row.values())[1:])
        if all(str(row.get(name)).startswith(start) for name, start in wanted.items())
    ]


def main():
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for place, line in enumerate(LINES.values()):
        found = ratios(*line)
        axes.plot(found, [place] * len(found), "o", color="#0b6e75", alpha=0.6)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="the peer's time over Fewest's, one dot per problem")
    axes.set_yticks(range(len(LINES)), LINES)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(HERE.parent / "docs/images/speed.png", dpi=110)


if __name__ == "__main__":
    main()
