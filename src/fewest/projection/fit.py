"""The whole fit: search in folds, refit, order and measure, then finish on all the rows."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fewest.core.blocks import RowBlocks, added_up
from fewest.core.run import Deadline, OutOfTimeError, Run
from fewest.data.target import Target
from fewest.data.timeline import Timeline
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import RawBlock, Standardiser, components_from
from fewest.projection.evidence import Evidence, held_out_outputs, measure
from fewest.projection.likelihood.model import Model, Slope, slope
from fewest.projection.likelihood.refine import Effort, maximised
from fewest.projection.problem import ProjectionProblem, ProjectOptions
from fewest.projection.search.driver import ModelSearch
from fewest.projection.search.moves import Fitted, ordered_directions
from fewest.projection.search.validation import HeldOutRows


@dataclass(frozen=True)
class Subspace:
    """The fitted model, and how its span is written as directions."""

    fit: Fitted
    ordered: Array  # The model's span, each direction being the best next one.
    spare: Array  # Loadings that make up `n_components`, and that the model does not use.
    follow_target: bool

    @property
    def loadings(self) -> Array:
        return np.hstack([self.fit.space.axes @ self.ordered, self.spare])

    def components(self, standardiser: Standardiser, blocks: RowBlocks[RawBlock]) -> Array:
        """In the units of X, with features that are uncorrelated over these blocks."""
        return components_from(
            self.loadings, standardiser, blocks, follow_target=self.follow_target
        )


@dataclass(frozen=True)
class Projection:
    """`components` has unit rows in the units of X; `subspace` is None if it has no rows.

    `linear` is a model of all the columns with its held-out outputs, if predictions may use one.
    The `drifting` columns got no loading. An `unconfirmed` direction rests on a link from row to
    row, and not on held-out information. `finished` says that a fit to a sample was carried over
    to all the rows.
    """

    components: Array
    standardiser: Standardiser
    evidence: Evidence = field(default_factory=Evidence)
    shrinkage: str = "none"
    timed_out: bool = False
    subspace: Subspace | None = None
    linear: tuple[Fitted, list[Array]] | None = None
    drifting: tuple[int, ...] = ()
    unconfirmed: bool = False
    finished: bool = False


def fit_projection(problem: ProjectionProblem, run: Run) -> Projection:
    """Find the directions, and what they are worth on held-out rows.

    There are fewer than `n_components` only if X has a lower rank, or no target varies.
    """
    standardiser = Standardiser.of(problem.raw).without(problem.unused)
    if problem.timeline:
        return _fitted_in_time(problem, run, standardiser, problem.timeline)
    return _fitted(problem, run, standardiser)


def _fitted_in_time(
    problem: ProjectionProblem, run: Run, standardiser: Standardiser, timeline: Timeline
) -> Projection:
    """Columns that drift fit any target that does, so they must show a link from row to row."""
    block, series = standardiser.block(problem.raw), [_as_series(own) for own in problem.targets]
    linked, unlinked = timeline.drifters(block.inputs, np.vstack(series))
    fewer = standardiser.without(np.isin(np.arange(len(block.inputs)), unlinked))
    safe = replace(_fitted(problem, run, fewer), drifting=tuple(unlinked.tolist()))
    if len(linked) and not safe.subspace and not problem.options.n_components:
        forced = replace(problem, options=ProjectOptions(1, sparse=problem.options.sparse))
        return replace(_fitted(forced, run, fewer), drifting=safe.drifting, unconfirmed=True)
    is_short = len(safe.components) < (problem.options.n_components or 0)
    if not len(unlinked) or not (is_short or (safe.subspace and not safe.timed_out)):
        return safe
    # A drifting baseline tells nothing alone, and yet helps to read the columns that do.
    full = _fitted(problem, run, standardiser)
    if is_short:
        return full
    before, after = (_squared_changes(problem, timeline, each.evidence) for each in (safe, full))
    gain = HeldOutRows(block.weights, problem.units).mean(before - after)
    return full if full.subspace and gain.value > 3 * gain.error else safe


def _as_series(target: Target) -> Array:
    """A number, or the indicators of the classes, by rows."""
    count = target.n_classes
    return np.eye(count)[target.values].T if count else target.values[None].astype(float)


def _squared_changes(problem: ProjectionProblem, timeline: Timeline, evidence: Evidence) -> Array:
    """Of the held-out errors from one row to the next, which no lucky drift makes smaller."""
    total, held_out = np.zeros(len(problem.units)), problem.held_out
    for j, target in enumerate(problem.targets):
        truth = _as_series(target)
        errors = np.zeros(truth.shape)
        errors[:, held_out] = truth[:, held_out]
        if evidence.outputs:
            own = evidence.outputs[j]
            errors[:, held_out] -= np.exp(own) if target.n_classes else own[0]
        total += (timeline.changes(errors / (truth.std() or 1)) ** 2).sum(axis=0)
    return total


def _fitted(problem: ProjectionProblem, run: Run, standardiser: Standardiser) -> Projection:
    standardiser = standardiser.imputing(problem.raw) if problem.predicts else standardiser
    projection = Projection(np.empty((0, len(standardiser.means))), standardiser)
    if not np.ptp(problem.raw.targets, axis=1).any() or all(np.isinf(standardiser.spreads)):
        return projection
    search, options = ModelSearch(problem, run, standardiser), problem.options
    found = search.best()
    cut_short, features = search.timed_out, np.empty((0, len(problem.units)))
    if found.stage.size or options.n_components:
        run.progress("Refitting on all the rows")
        fit = search.refitted(found.dense)
        shrinkage = "screening" if options.sparse else fit.shrinkage
        for move in found.thinning:
            fit = move(fit)
        run.progress("Ordering the directions")
        source = fit.space.source if found.thinning or search.hurried else search.all_rows
        spare = source.quietest(fit.loadings, (options.n_components or 0) - fit.model.size)
        first, *others = problem.targets
        follow_target = not others and (first.classes is None or first.ordered)
        subspace = Subspace(fit, ordered_directions(fit), spare, follow_target)
        features = np.vstack(
            [fit.space.rows.project(subspace.ordered), search.block.project(spare)]
        )
        components = subspace.components(standardiser, problem.raw.in_blocks(run.executor))
        projection = Projection(components, standardiser, shrinkage=shrinkage, subspace=subspace)
    run.progress("Measuring the information")
    evidence = measure(problem, search.cv, found, features, cut_short=cut_short)
    restricted = options.sparse or options.n_components or options.max_components
    if problem.predicts and found.linear.size and not restricted and not search.timed_out:
        linear = Fitted.linear(search.all_rows, found.linear.size, run.deadline)
        outputs = held_out_outputs(problem, search.cv, found.linear)
        projection = replace(projection, linear=(linear, outputs))
    return replace(projection, evidence=evidence, timed_out=search.timed_out)


def finish_projection(projection: Projection, blocks: RowBlocks[RawBlock], run: Run) -> Projection:
    """Refit the directions on all the `blocks`, whose targets are coded as the sample's were.

    All else stays as the sample gave it, and so do the directions if time runs out. Each pass sends
    out a model and gets back sums of about its size.
    """
    if (subspace := projection.subspace) is None:
        return projection
    run.progress(f"Finishing on all {blocks.n_rows:,} rows")
    fit, standardiser = subspace.fit, projection.standardiser
    on_block = partial(_slope_in_time, run.deadline, standardiser, fit.space.axes)

    def total_slope(model: Model, *, with_reliance: bool = False) -> Slope:
        run.deadline.check()
        return added_up(blocks.map(partial(on_block, model, with_reliance=with_reliance)))

    # The sample's fit is close. Chance alone offers half a nat for each loading.
    effort = Effort(n_rounds=1, n_steps=3, least_gain=fit.model.directions.size)
    try:
        model = maximised(fit.model, total_slope, fit.space.stiffness, effort)
        run.deadline.check()
    except OutOfTimeError:  # a sum over part of the rows is of no use
        return replace(projection, timed_out=True)
    span = orthonormal(model.directions)
    ordered = span @ orthonormal(span.T @ subspace.ordered)
    subspace = replace(subspace, fit=replace(fit, model=model), ordered=ordered)
    components = subspace.components(standardiser, blocks)
    return replace(projection, components=components, subspace=subspace, finished=True)


def _slope_in_time(
    deadline: Deadline,
    standardiser: Standardiser,
    axes: Array,
    model: Model,
    raw: RawBlock,
    *,
    with_reliance: bool,
) -> Slope:
    deadline.check()
    return slope(standardiser.block(raw).through(axes), model, with_reliance=with_reliance)
