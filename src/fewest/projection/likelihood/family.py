"""The joint distribution of all the targets, and the distributions worth trying for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewest.data.target import Target
from fewest.projection.arrays import Array
from fewest.projection.likelihood.distributions import (
    Categorical,
    Codes,
    Distribution,
    Mixture,
    NormalScores,
    Scale,
    Slices,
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
    def scales(self) -> tuple[Scale, ...]:
        return tuple(marginal.scale for marginal in self.marginals)

    @property
    def any_numeric(self) -> bool:
        return any(isinstance(marginal, Mixture) for marginal in self.marginals)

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
        return all(isinstance(scale, Standard) for scale in self.scales)

    @property
    def n_modes(self) -> int:
        return max(
            marginal.n_modes if isinstance(marginal, Mixture) else 1 for marginal in self.marginals
        )

    def parts(
        self, heads: Array, response: Response | Array
    ) -> Iterator[tuple[Distribution, Array, Array]]:
        """Each distribution with its own heads and target."""
        start = 0
        for marginal, y in zip(self.marginals, response, strict=True):
            yield marginal, heads[start : start + marginal.n_heads], y
            start += marginal.n_heads

    def centres_and_widths(self) -> Iterator[tuple[int, int]]:
        """For each mode of each numeric distribution, the positions of these two heads."""
        start = 0
        for marginal in self.marginals:
            if isinstance(marginal, Mixture):
                yield from (
                    (start + j, start + marginal.n_modes + j) for j in range(marginal.n_modes)
                )
            start += marginal.n_heads

    def constant_heads(self) -> Array:
        return np.concatenate([marginal.constant_heads() for marginal in self.marginals])

    def score(self, heads: Array, response: Response) -> tuple[Array, Array]:
        totals, scores = zip(
            *(marginal.score(*own) for marginal, *own in self.parts(heads, response)), strict=True
        )
        return sum(totals[1:], totals[0]), np.concatenate(scores)

    def curvature(self, heads: Array, response: Response) -> Array:
        return np.concatenate(
            [marginal.curvature(*own) for marginal, *own in self.parts(heads, response)]
        )

    def signals(self, heads: Array, response: Response) -> Array:
        return np.concatenate(
            [marginal.signals(*own) for marginal, *own in self.parts(heads, response)]
        )

    def log_densities(self, heads: Array, response: Response) -> Array:
        first, *others = (
            marginal.log_densities(*own) for marginal, *own in self.parts(heads, response)
        )
        return sum(others, first)

    def tuned(self, heads: Array, response: Response, weights: Array) -> "Family":
        parts = self.parts(heads, response)
        return replace(
            self, marginals=tuple(marginal.tuned(own, y, weights) for marginal, own, y in parts)
        )

    def moments(self, heads: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of each target, in its own units."""
        means, spreads = np.empty((2, len(self.marginals), heads.shape[1]))
        for (marginal, own, mean), spread in zip(self.parts(heads, means), spreads, strict=True):
            values, chances = marginal.outcomes(own)
            mean[:] = (values * chances).sum(axis=0)
            spread[:] = np.sqrt(((values - mean) ** 2 * chances).sum(axis=0))
        if self.mixing is None:
            return means, spreads
        unmixing = np.linalg.inv(self.mixing)
        return unmixing @ means, np.sqrt(unmixing**2 @ spreads**2)


def linear_family(plain: Family, targets: Sequence[Target]) -> Family:
    """That of linear models, which take each number on its own scale."""
    pairs = zip(plain.marginals, targets, strict=True)
    return Family(
        tuple(
            Mixture(Standard.of(target.values)) if isinstance(own.scale, NormalScores) else own
            for own, target in pairs
        )
    )


def candidate_families(targets: Sequence[Target]) -> dict[str, Family]:
    """The families to try, by name. The search begins with "plain".

    A target that a name does not suit keeps its plain distribution there.
    """
    offers = [_candidate_marginals(target) for target in targets]
    names = dict.fromkeys(name for offer in offers for name in offer)
    return {n: Family(tuple(offer.get(n, offer["plain"]) for offer in offers)) for n in names}


def _candidate_marginals(target: Target) -> dict[str, Distribution]:
    y = target.values.astype(np.float64)
    if target.classes is not None:
        classes = Categorical(Codes(), _shares(target.values, target.n_classes))
        if target.ordered and target.n_classes > 2:
            return {"plain": classes, "ranks": Mixture(NormalScores.of(y))}
        return {"plain": classes}
    if y.min() == y.max():
        return {"plain": Categorical(Slices(y[:1], y[:2]), _shares(np.zeros(len(y), int), 2))}
    ranks, slices = Mixture(NormalScores.of(y)), Slices.of(y)
    sliced = Categorical(slices, _shares(slices.encode(y), len(slices.means)))
    if np.unique(y, return_counts=True)[1].max() > max(1, _MAX_TIED_SHARE * len(y)):
        return {"plain": ranks, "slices": sliced}
    marginals: dict[str, Distribution] = {
        "plain": Mixture(Standard.of(y)),
        "ranks": ranks,
        "slices": sliced,
    }
    if y.min() > 0 and y.max() > 3 * y.min():
        marginals["log"] = Mixture(Standard.of(y, log=True))
    return marginals


def _shares(codes: Array, n_classes: int) -> Array:
    counts = np.bincount(codes, minlength=max(2, n_classes)) + 0.5
    return counts / counts.sum()
