"""The changes that the search tries on a model, each using its training rows only."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fewest.core.run import Deadline
from fewest.projection.arrays import Array, evenly, orthonormal
from fewest.projection.likelihood.basis import Detail, basis_for
from fewest.projection.likelihood.distributions import Distribution, Mixture
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block, Model, WhiteRows, constant_model
from fewest.projection.likelihood.refine import (
    BRIEF,
    GLANCE,
    ONE_ROUND,
    SEARCH,
    Effort,
    principal_axes,
    refine,
)
from fewest.projection.search.ridge import Ridge, Space, Training
from fewest.projection.search.screening import needed_columns
from fewest.projection.search.starts import Residuals, Start, best_distinct, singles

# A start that promises less than this share of the best one's nats is not raced.
_RIVAL_SHARE = 0.3
_MAX_PARTS = 5
_MAX_ROWS = 3000


@dataclass(frozen=True)
class Candidate:
    """A model with the space of its training rows. Every move returns a new one.

    A linear one also has the `ridge` that it comes from.
    """

    model: Model
    space: Space
    deadline: Deadline
    ridge: Ridge | None = None

    @classmethod
    def blank(cls, family: Family, space: Space, deadline: Deadline) -> "Candidate":
        return cls(constant_model(family, space.rows.n_coordinates), space, deadline)

    @classmethod
    def linear(cls, training: Training, size: int, deadline: Deadline) -> "Candidate":
        size = min(size, training.ridge.directions.shape[1])
        return cls(training.ridge.model(size), training.whole, deadline, training.ridge)

    @property
    def shrinkage(self) -> str:
        """The name of what restrains the directions."""
        if self.space.source.columns is not None:
            return "screening"
        return "ridge" if self.ridge or self.space is not self.space.source.whole else "none"

    @property
    def rows(self) -> WhiteRows:
        return self.space.rows

    @property
    def is_heavy(self) -> bool:
        """With many classes and some directions, fits are dear and differ little by their start."""
        return self.model.family.many_classes and self.model.size >= 3

    def refined(self, effort: Effort = SEARCH, directions: Array | None = None) -> "Candidate":
        return replace(self, model=refine(self.model, self.rows, effort, directions, self.deadline))

    def in_detail(self, detail: Detail) -> "Candidate":
        """To be refined with a basis at least this fine."""
        return replace(self, model=replace(self.model, detail=max(detail, self.model.detail)))

    @property
    def residuals(self) -> Residuals:
        return Residuals.of(self.model, self.rows.sample)

    def extended(self, starts: list[Start], effort: Effort = SEARCH) -> "Candidate":
        """With more directions, from whichever of the `starts` does best at a glance."""
        least = max(0.0, _RIVAL_SHARE * starts[0].promise)
        rivals = starts[:1] + [start for start in starts[1:] if start.promise > least]
        rivals = rivals[:1] if self.is_heavy or self.deadline.expired else rivals
        held = self.model.directions if effort.n_held else principal_axes(self.model)
        spans = [np.hstack([held, start.directions]) for start in rivals]
        if len(spans) > 1:
            glance = replace(GLANCE, n_held=effort.n_held)
            glances = [self.refined(glance, span).model for span in spans]
            spans = [max(glances, key=lambda model: model.evidence).directions]
        return self.in_detail(starts[0].detail).refined(effort, spans[0])

    def started_from(self, ridge: Ridge, size: int) -> "Candidate":
        """A flexible model, from the first directions of a linear one of the same rows."""
        directions = self.space.directions_like(ridge.left_out.inputs[:size])
        if ridge.family.scales != self.model.family.scales:
            return self.restarted(self.model.family, directions)
        model = replace(ridge.model(size), directions=directions, detail=Detail.USUAL)
        return replace(self, model=model).refined(SEARCH, directions)

    def with_one_more(self) -> "Candidate":
        return self.extended(singles(self.residuals))

    def directions_in(self, space: Space) -> Array:
        """The closest thing to this model's directions in another space, or on other rows."""
        return space.directions_like(
            space.source.block.project(self.space.axes @ self.model.directions)
        )

    def moved_to(self, space: Space) -> "Candidate":
        """The same model, fitted in that space."""
        # Its evidence is that of other rows or coordinates, and says nothing of a gain there.
        carried = replace(self.model, directions=self.directions_in(space), evidence=-np.inf)
        return Candidate(carried, space, self.deadline).refined(ONE_ROUND)

    def thinned(self, *, strict: bool, least: int) -> "Candidate":
        """The same model, with its features made from only the columns that it needs."""
        source, model = self.space.source, self.model
        features = source.block.project(self.space.axes @ model.directions)
        columns = needed_columns(source, features, model, strict=strict, least=least)
        space = replace(source, columns=columns).whole
        thin = replace(model, directions=space.directions_like(features))
        return replace(self, model=thin, space=space)

    def reduced(self, effort: Effort = SEARCH) -> "Candidate":
        """Without the direction on which the model leans least."""
        return self.refined(effort, principal_axes(self.model)[:, :-1])

    def best_part(self, size: int) -> "Candidate":
        """A smaller fit, from several choices among the directions on which this one leans most."""
        axes = principal_axes(self.model)
        choices = sorted(combinations(range(min(size + 2, axes.shape[1])), size), key=sum)
        plain = replace(self, model=replace(self.model, detail=Detail.USUAL))
        parts = [plain.refined(SEARCH, axes[:, choice]) for choice in choices[:_MAX_PARTS]]
        best = max(parts, key=lambda part: part.model.evidence)
        return best.in_detail(self.model.detail).refined(BRIEF)

    def restarted(self, family: Family, directions: Array, effort: Effort = SEARCH) -> "Candidate":
        """With any family and directions, and no memory of this model."""
        marginals = [
            Mixture(marginal.scale) if isinstance(marginal, Mixture) else marginal
            for marginal in family.marginals
        ]
        fit = Candidate.blank(
            replace(family, marginals=tuple(marginals)), self.space, self.deadline
        )
        fit = fit.in_detail(self.model.detail)
        if not directions.shape[1]:
            return fit
        fit = fit.refined(effort, directions)
        return fit if family.n_modes == 1 else fit.split(family.n_modes, effort)

    def split(self, n_modes: int, effort: Effort = SEARCH) -> "Candidate":
        """With several modes for each numeric target, in place of one."""
        model, sample = self.model, self.rows.sample
        marginals: list[Distribution] = []
        rows_of_heads = []
        for marginal, heads, y in model.family.parts(
            model.heads(sample), sample.response(model.family)
        ):
            if isinstance(marginal, Mixture):
                marginal, heads = marginal.split(heads, y, n_modes)
            marginals.append(marginal)
            rows_of_heads.append(heads)
        features = sample.project(model.directions)
        basis = basis_for(features, model.family, model.detail)
        copied = np.linalg.lstsq(basis.expand(features).T, np.vstack(rows_of_heads).T, rcond=1e-5)
        family = replace(model.family, marginals=tuple(marginals))
        split = Model(model.directions, basis, copied[0].T, family, model.detail)
        return replace(self, model=split).refined(effort)


def ordered_directions(fit: Candidate, hints: Mapping[int, Candidate]) -> Array:
    """Search forwards again, within the span, with the earlier directions held still.

    `hints` are smaller fits by size, perhaps on other rows, which suggest where to start.
    """
    if fit.ridge:
        return orthonormal(fit.model.directions)
    span, size = principal_axes(fit.model), fit.model.size
    if size < 2:
        return span
    sample = fit.rows.sample.take(evenly(fit.rows.sample.n_rows, _MAX_ROWS))
    within = WhiteRows(Block(sample.project(span), sample.targets, sample.weights), np.ones(size))
    step = replace(fit, space=replace(fit.space, rows=within))
    step = step.restarted(fit.model.family, np.empty((size, 0)))
    while (held := step.model.size) < size - 1 and not fit.deadline.expired:
        # The first unused direction is the one on which the joint model leans most.
        unused = _completed(step.model.directions)[:, held:]
        guesses = [singles(step.residuals)[0].directions, unused[:, :1]]
        if hint := hints.get(held + 1):
            hinted = unused.T @ span.T @ hint.directions_in(fit.space)
            guesses.insert(0, unused @ np.linalg.svd(hinted)[0][:, :1])
        starts = best_distinct([Start(guess, 1.0) for guess in guesses])
        step = step.extended(starts, replace(GLANCE if step.is_heavy else BRIEF, n_held=held))
    return span @ _completed(step.model.directions)


def _completed(directions: Array) -> Array:
    return orthonormal(np.hstack([directions, np.eye(len(directions))]))
