"""Redraw Davies and Russell's Figures 3 and 4: `python -m benchmarks.paper_figures`.

As in the paper, each random function has 16 inputs, 5 of them relevant, and of its 3,200 examples
the first few train and the rest test.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import fewest
from fewest.datasets import make_boolean_function

PICTURE = Path(__file__).parents[1] / "docs/images/paper-figures.png"
N_FUNCTIONS = 40
SIZES = (5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 70, 85, 100, 125, 150)
LEARNERS = {
    "a smallest set": fewest.FocusClassifier(),
    "a minimal set": fewest.FocusClassifier(minimal=True),
    "minimal sets, voting": fewest.FocusClassifier(minimal=True, vote=True, max_sets=25),
    "all 16 features": fewest.ID3Classifier(),
}


def trial(seed, n_examples):
    X, y, relevant = make_boolean_function(3200, random_state=seed)
    train, test = (X[:n_examples], y[:n_examples]), (X[n_examples:], y[n_examples:])
    smallest = list(fewest.smallest_sets(*train))
    return {
        **{name: learner.fit(*train).score(*test) for name, learner in LEARNERS.items()},
        "smallest sets": len(smallest),
        "minimal sets": fewest.count_minimal_sets(*train),
        "only the true set": smallest == [relevant],
    }


def draw(means):
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    curves, counts = figure.subplots(1, 2)
    for axes, names in ((curves, LEARNERS), (counts, ("smallest sets", "minimal sets"))):
        for name in names:
            axes.plot(SIZES, means[name], marker=".", label=name)
        axes.set_xlabel("training examples")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="center right" if axes is counts else (0.3, 0.56))
    curves.set(title="Figure 3: ID3 on...", ylabel="mean test accuracy")
    counts.set(title="Figure 4: sets that fit the examples", ylabel="mean count", yscale="log")
    figure.savefig(PICTURE, dpi=100)


def main():
    trials = [[trial(seed, size) for seed in range(N_FUNCTIONS)] for size in SIZES]
    means = {key: [np.mean([t[key] for t in row]) for row in trials] for key in trials[0][0]}
    draw(means)
    print("examples", *means, sep=" | ")
    for size, *values in zip(SIZES, *means.values(), strict=True):
        print(size, *(f"{value:.3g}" for value in values), sep=" | ")


if __name__ == "__main__":
    main()
