"""The joint distribution of all the targets, and the distributions worth trying for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewest.data.target import Target
from fewest.projection.arrays import Array
from fewest.projection.likelihood.distributions import (
    Categorical,
    Distribution,
    Mixture,
    NormalScores,
    Standard,
)

# With more ties than this, a density on the target's own scale could pile up on them.
_MAX_TIED_SHARE = 0.05
FEW_HEADS = 4

Response = Sequence[Array]
"""The targets, each on the scale of its distribution."""


@dataclass(frozen=True)
class Family:
    """One distribution for each target, independent given the features. Their heads are stacked.

    With `mixing`, the marginals are those of `mixing @ targets`, which holds the same information.
    """

    marginals: tuple[Distribution, ...]
    mixing: Array | None = None

    @property
    def any_numeric(self) -> bool:
        return any(isinstance(marginal, Mixture) for marginal in self.marginals)

    @property
    def is_one_label(self) -> bool:
        return len(self.marginals) == 1 and not self.any_numeric

    @property
    def n_heads(self) -> int:
        return sum(marginal.n_heads for marginal in self.marginals)

    @property
    def many_classes(self) -> bool:
        return self.n_heads > FEW_HEADS and not self.any_numeric

    @property
    def precision(self) -> type[np.floating[Any]]:
        """Many classes are dear, and logits need no more digits. A noiseless number does."""
        return np.float32 if self.many_classes else np.float64

    @property
    def all_numeric(self) -> bool:
        """Whether no target is coded as classes or ranks, so that sums of targets make sense."""
        return all(isinstance(marginal.scale, Standard) for marginal in self.marginals)

    @property
    def n_modes(self) -> int:
        return max((own.n_modes for own in self.marginals if isinstance(own, Mixture)), default=1)

    def parts(
        self, heads: Array, response: Response | Array
    ) -> Iterator[tuple[Distribution, Array, Array]]:
        """Each distribution with its own heads and target."""
        start = 0
        for marginal, y in zip(self.marginals, response, strict=True):
            yield marginal, heads[start : start + marginal.n_heads], y
            start += marginal.n_heads

    def constant_heads(self) -> Array:
        return np.concatenate([marginal.constant_heads() for marginal in self.marginals])

    def score(self, heads: Array, response: Response) -> tuple[Array, Array]:
        parts = (marginal.score(*own) for marginal, *own in self.parts(heads, response))
        totals, scores = zip(*parts, strict=True)
        return sum(totals[1:], totals[0]), np.concatenate(scores)

    def curvature(self, heads: Array, response: Response) -> Array:
        parts = self.parts(heads, response)
        return np.concatenate([marginal.curvature(*own) for marginal, *own in parts])

    def signals(self, heads: Array, response: Response) -> list[Array]:
        return [marginal.signals(*own) for marginal, *own in self.parts(heads, response)]

    def log_densities(self, heads: Array, response: Response) -> Array:
        parts = self.parts(heads, response)
        first, *others = (marginal.log_densities(*own) for marginal, *own in parts)
        return sum(others, first)

    def tuned(self, heads: Array, response: Response, weights: Array) -> "Family":
        parts = self.parts(heads, response)
        marginals = tuple(marginal.tuned(own, y, weights) for marginal, own, y in parts)
        return replace(self, marginals=marginals)

    def moments(self, heads: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of each numeric target, in its own units."""
        means, spreads = np.zeros((2, len(self.marginals), heads.shape[1]))
        for j, (marginal, own, _) in enumerate(self.parts(heads, means)):
            if isinstance(marginal, Mixture):
                means[j], spreads[j] = marginal.moments(own)
        if self.mixing is None:
            return means, spreads
        unmixing = np.linalg.inv(self.mixing)
        return unmixing @ means, np.sqrt(unmixing**2 @ spreads**2)


def linear_family(targets: Sequence[Target]) -> Family:
    """That of linear models: classes as they are, and each number on its own scale."""
    return Family(tuple(map(_as_it_is, targets)))


def candidate_families(targets: Sequence[Target]) -> list[Family]:
    """That with which the search begins, and then any other that is worth trying."""
    offers = [_candidate_marginals(target) for target in targets]
    places = (0, -1)[: max(map(len, offers))]
    return [Family(tuple(offer[place] for offer in offers)) for place in places]


def _as_it_is(target: Target) -> Distribution:
    if target.classes is None:
        return Mixture(Standard.of(target.values))
    counts = np.bincount(target.values, minlength=max(2, target.n_classes)) + 0.5
    return Categorical(counts / counts.sum())


def _candidate_marginals(target: Target) -> list[Distribution]:
    y = target.values.astype(np.float64)
    if target.n_classes and not (target.ordered and target.n_classes > 2):
        return [_as_it_is(target)]
    ranks = Mixture(NormalScores.of(y))
    is_tied = np.unique(y, return_counts=True)[1].max() > max(1, _MAX_TIED_SHARE * len(y))
    return [ranks] if is_tied and not target.n_classes else [_as_it_is(target), ranks]
