"""The changes that the search tries on a model, each using its training rows only."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.core.run import Deadline
from fewest.projection.arrays import Array, evenly, orthonormal
from fewest.projection.likelihood.basis import basis_for
from fewest.projection.likelihood.distributions import Distribution, Mixture
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block, Model, constant_model
from fewest.projection.likelihood.refine import BRIEF, SEARCH, Effort, principal_axes, refine
from fewest.projection.search.ridge import Coordinates, Training
from fewest.projection.search.screening import needed_columns
from fewest.projection.search.starts import Residuals, singles

_ORDERING_ROWS = 3000


@dataclass(frozen=True)
class Fitted:
    """A model with the coordinates of its training rows. Every move returns a new one.

    A linear one also names the rows whose `ridge` it is.
    """

    model: Model
    space: Coordinates
    deadline: Deadline
    linear_of: Training | None = None

    @classmethod
    def blank(cls, family: Family, space: Coordinates, deadline: Deadline) -> "Fitted":
        return cls(constant_model(family, space.n_axes), space, deadline)

    @classmethod
    def linear(cls, training: Training, size: int, deadline: Deadline) -> "Fitted":
        return cls(training.ridge.model(size), training.whole, deadline, training)

    @property
    def shrinkage(self) -> str:
        """The name of what restrains the directions."""
        if self.space.source.columns is not None:
            return "screening"
        return "ridge" if self.linear_of or self.space is not self.space.source.whole else "none"

    @property
    def loadings(self) -> Array:
        """The directions, written on the standardised columns."""
        return self.space.axes @ self.model.directions

    @property
    def residuals(self) -> Residuals:
        return Residuals.of(self.model, self.space.rows)

    def refined(self, effort: Effort = SEARCH, directions: Array | None = None) -> "Fitted":
        rows, stiffness = self.space.rows, self.space.stiffness
        model = refine(self.model, rows, stiffness, effort, self.deadline, directions)
        return replace(self, model=model)

    def extended(self, start: Array, effort: Effort = SEARCH) -> "Fitted":
        """With these further directions."""
        held = self.model.directions if effort.n_held else principal_axes(self.model)
        return self.refined(effort, np.hstack([held, start]))

    def with_one_more(self) -> "Fitted":
        return self.extended(singles(self.residuals).directions)

    def reduced(self, effort: Effort = SEARCH, size: int = -1) -> "Fitted":
        """With the `size` directions on which the model leans most; by default, all but one."""
        return self.refined(effort, principal_axes(self.model)[:, :size])

    def along_ridge(self, size: int) -> "Fitted":
        """A flexible model, from the first directions of the linear one of the same rows."""
        features = self.space.source.ridge.left_out.inputs[:size]
        return self.refined(SEARCH, self.space.directions_like(features))

    def moved_to(self, space: Coordinates) -> "Fitted":
        """The same model, with the closest features that other coordinates or rows offer."""
        directions = space.directions_like(space.source.features(self.loadings))
        # Its evidence is that of other rows or coordinates, and says nothing of a gain there.
        model = replace(self.model, directions=directions, evidence=-np.inf)
        return replace(self, model=model, space=space)

    def without(self, unwanted: Array, least: int) -> "Fitted":
        """With no loading on the columns of this mask, unless `least` directions need them."""
        columns = np.flatnonzero(self.space.axes.any(axis=1) & ~unwanted)
        if not len(columns):
            return self
        space = replace(self.space.source, columns=columns).whole
        return self if space.n_axes < max(least, self.model.size) else self.moved_to(space)

    def thinned(self, least: int, *, strict: bool) -> "Fitted":
        """With its features made from only the columns that it needs."""
        source = self.space.source
        features = source.features(self.loadings)
        columns = needed_columns(source, features, self.model, strict=strict, least=least)
        return self.moved_to(replace(source, columns=columns).whole)

    def restarted(self, family: Family, directions: Array, effort: Effort = SEARCH) -> "Fitted":
        """With any family and directions, and no memory of this model."""
        marginals = (
            Mixture(own.scale) if isinstance(own, Mixture) else own for own in family.marginals
        )
        fit = Fitted.blank(replace(family, marginals=tuple(marginals)), self.space, self.deadline)
        if not directions.shape[1]:
            return fit
        fit = fit.refined(effort, directions)
        return fit if family.n_modes == 1 else fit.split(family.n_modes, effort)

    def split(self, n_modes: int, effort: Effort = SEARCH) -> "Fitted":
        """With several modes for each numeric target, in place of one."""
        model, rows = self.model, self.space.rows
        marginals: list[Distribution] = []
        all_heads = []
        for marginal, heads, y in model.family.parts(
            model.heads(rows), rows.response(model.family)
        ):
            if isinstance(marginal, Mixture):
                marginal, heads = marginal.split(heads, y, n_modes)
            marginals.append(marginal)
            all_heads.append(heads)
        features = rows.project(model.directions)
        basis = basis_for(features, model.family)
        copied = np.linalg.lstsq(basis.expand(features).T, np.vstack(all_heads).T, rcond=1e-5)[0]
        family = replace(model.family, marginals=tuple(marginals))
        fit = replace(self, model=replace(model, basis=basis, coefficients=copied.T, family=family))
        return fit.refined(effort, principal_axes(model)) if model.size else fit


def ordered_directions(fit: Fitted) -> Array:
    """Search forwards again, within the span, with the earlier directions held still."""
    if fit.linear_of:
        return orthonormal(fit.model.directions)
    span, size = principal_axes(fit.model), fit.model.size
    rows = fit.space.rows.take(evenly(fit.space.rows.n_rows, _ORDERING_ROWS))
    within = Block(rows.project(span), rows.targets, rows.weights)
    step = replace(fit, space=replace(fit.space, rows=within, stiffness=np.ones(size)))
    step = step.restarted(fit.model.family, np.empty((size, 0)))
    while (held := step.model.size) < size - 1 and not fit.deadline.expired:
        # The first unused direction is the one on which the joint model leans most.
        starts = singles(step.residuals).directions, _completed(step.model.directions)[:, [held]]
        steps = [step.extended(start, replace(BRIEF, n_held=held)) for start in starts]
        step = max(steps, key=lambda own: own.model.evidence)
    return span @ _completed(step.model.directions)


def _completed(directions: Array) -> Array:
    return orthonormal(np.hstack([directions, np.eye(len(directions))]))
