"""The whole fit: search in folds, refit, order and measure, then finish on all the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from fewest.core.blocks import RowBlocks, added_up
from fewest.core.run import Deadline, OutOfTimeError, Run
from fewest.data.target import Target
from fewest.data.timeline import Timeline
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import RawBlock, Standardiser, components_from
from fewest.projection.evidence import Evidence, held_out_outputs, information, measure, no_evidence
from fewest.projection.likelihood.model import Block, Model, Sums, WhiteRows
from fewest.projection.likelihood.refine import Effort, refine, turn
from fewest.projection.predictor import Blend, Member, stacked
from fewest.projection.problem import Problem, ProjectOptions
from fewest.projection.search.driver import Found, Search
from fewest.projection.search.moves import Candidate, ordered_directions
from fewest.projection.search.ridge import Space
from fewest.projection.search.screening import idle_columns
from fewest.projection.search.validation import HeldOutRows

Answer = TypeVar("Answer")

# The sample's fit is close, so a few steps do.
_LINK, _N_TURNS = Effort(n_rounds=1, n_steps=4, least_gain=10.0), 3


@dataclass(frozen=True)
class Solution:
    """The fitted model, with all that is needed to go on fitting it on more rows."""

    space: Space
    model: Model
    ordered: Array  # The model's span, each direction being the best next one.
    spare: Array  # Loadings that make up `n_components`, and that the model does not use.
    follow_target: bool

    def components(self, standardiser: Standardiser, blocks: RowBlocks[RawBlock]) -> Array:
        """In the units of X, with features that are uncorrelated over these blocks."""
        loadings = np.hstack([self.space.axes @ self.ordered, self.spare])
        return components_from(loadings, standardiser, blocks, follow_target=self.follow_target)


@dataclass(frozen=True)
class Projection:
    """`components` has unit rows in the units of X; `solution` is None if it has no rows.

    `blends` weigh, for each target, the solution's model and then the `linear` one, as far as there
    are such. Columns got no loading if `set_aside` for their outliers, or if merely `drifting`.
    An `unconfirmed` direction rests on a link from row to row, and not on held-out information.
    `finished` says that a fit to a sample was carried over to all the rows.
    """

    components: Array
    standardiser: Standardiser
    evidence: Evidence
    shrinkage: str
    timed_out: bool
    solution: Solution | None
    blends: tuple[Blend, ...]
    linear: Member | None = None
    set_aside: tuple[int, ...] = ()
    drifting: tuple[int, ...] = ()
    unconfirmed: bool = False
    finished: bool = False


def fit_projection(problem: Problem, run: Run) -> Projection:
    """Find the directions, and what they are worth on held-out rows.

    There are fewer than `n_components` only if X has a lower rank, or no target varies.
    """
    standardiser = Standardiser.of(problem.raw).without(problem.unused)
    if problem.timeline:
        return _fitted_in_time(problem, run, standardiser, problem.timeline)
    return _fitted_robustly(problem, run, standardiser)


def _fitted_in_time(
    problem: Problem, run: Run, standardiser: Standardiser, timeline: Timeline
) -> Projection:
    """Columns that drift fit any target that does, so they must show a link from row to row."""
    block, series = standardiser.block(problem.raw), [_as_series(own) for own in problem.targets]
    linked, unlinked = timeline.drifters(block.inputs, np.vstack(series))
    fewer = standardiser.without(np.isin(np.arange(len(block.inputs)), unlinked))
    safe = replace(_fitted_robustly(problem, run, fewer), drifting=tuple(unlinked.tolist()))
    if len(linked) and not safe.solution and not problem.options.n_components:
        forced = replace(problem, options=ProjectOptions(1, sparse=problem.options.sparse))
        return replace(_fitted(forced, run, fewer), drifting=safe.drifting, unconfirmed=True)
    is_short = len(safe.components) < (problem.options.n_components or 0)
    if not len(unlinked) or not (is_short or (safe.solution and not safe.timed_out)):
        return safe
    # A drifting baseline tells nothing alone, and yet helps to read the columns that do.
    full = _fitted_robustly(problem, run, standardiser)
    if is_short:
        return full
    before, after = (_squared_changes(problem, timeline, each.evidence) for each in (safe, full))
    gain = HeldOutRows(block.weights, problem.units).mean(before - after)
    return full if full.solution and gain.value > 3 * gain.error else safe


def _as_series(target: Target) -> Array:
    """A number, or the indicators of the classes, by rows."""
    count = target.n_classes
    return np.eye(count)[target.values].T if count else target.values[None].astype(float)


def _squared_changes(problem: Problem, timeline: Timeline, evidence: Evidence) -> Array:
    """Of the held-out errors from one row to the next, which no lucky drift makes smaller."""
    total = np.zeros(len(problem.units))
    held_out = np.concatenate([test for _, test in problem.splits])
    for j, target in enumerate(problem.targets):
        truth = _as_series(target)
        errors = np.zeros(truth.shape)
        errors[:, held_out] = truth[:, held_out]
        if evidence.outputs:
            own = evidence.outputs[j]
            errors[:, held_out] -= np.exp(own) if target.n_classes else own[0]
        total += (timeline.changes(errors / (truth.std() or 1)) ** 2).sum(axis=0)
    return total


def _fitted_robustly(problem: Problem, run: Run, standardiser: Standardiser) -> Projection:
    first = _fitted(problem, run, standardiser)
    if first.solution is None or first.timed_out or not standardiser.wild.any():
        return first
    # The least loading on a wild column swamps the features of its far rows, so it must be earned.
    model, axes = first.solution.model, first.solution.space.axes
    idle = standardiser.wild & idle_columns(model, axes, len(problem.units))
    if not idle.any():
        return first
    second, total = _fitted(problem, run, standardiser.without(idle)), first.evidence.total
    too_few = len(second.components) < (problem.options.n_components or 1)
    if too_few or second.timed_out or second.evidence.total.value < total.value - total.error:
        return first
    return replace(second, set_aside=tuple(np.flatnonzero(idle).tolist()))


def total_information(problem: Problem, run: Run) -> float:
    """The held-out nats of all the directions together, which takes no refit and no order."""
    if problem.timeline:
        return fit_projection(problem, run).evidence.total.value
    standardiser = Standardiser.of(problem.raw).without(problem.unused)
    if _is_constant(problem, standardiser):
        return 0.0
    search = Search(problem, run, standardiser)
    return information(search.cv, search.best().stage)


def _is_constant(problem: Problem, standardiser: Standardiser) -> bool:
    return not np.ptp(problem.raw.targets, axis=1).any() or all(np.isinf(standardiser.spreads))


def _fitted(problem: Problem, run: Run, standardiser: Standardiser) -> Projection:
    components, n_rows = np.empty((0, len(standardiser.means))), len(problem.units)
    if _is_constant(problem, standardiser):
        blends = _blends(problem, [], np.arange(n_rows), np.ones(n_rows))
        evidence = no_evidence(problem)
        return Projection(components, standardiser, evidence, "none", False, None, blends)
    search, options = Search(problem, run, standardiser), problem.options
    found = search.best()
    cut_short, solution, features, shrinkage = search.timed_out, None, np.empty((0, n_rows)), "none"
    if found.stage.size or options.n_components:
        run.progress("Refitting on all the rows")
        fit = search.refitted(found)
        run.progress("Ordering the directions")
        solution = _solution(fit, found, search, problem)
        features = np.vstack(
            [fit.rows.sample.project(solution.ordered), search.block.project(solution.spare)]
        )
        components = solution.components(standardiser, problem.raw.in_blocks(run.executor))
        shrinkage = fit.shrinkage
    run.progress("Measuring the information")
    evidence = measure(problem, search.cv, found, features, cut_short=cut_short)
    outputs, linear = [evidence.outputs] * bool(solution), None
    restricted = options.sparse or options.n_components or options.max_components
    if found.linear.size and not restricted and not search.timed_out:
        outputs.append(held_out_outputs(problem, search.cv, found.linear))
    blends = _blends(problem, outputs, evidence.held_out, search.block.weights)
    if len(outputs) > bool(solution) and any(blend.weights[-1] for blend in blends):
        fit = Candidate.linear(search.all_rows, found.linear.size, run.deadline)
        linear = Member.of(fit.model, fit.space, problem.targets)
    else:
        blends = tuple(replace(own, weights=own.weights[: bool(solution)]) for own in blends)
    return Projection(
        components, standardiser, evidence, shrinkage, search.timed_out, solution, blends, linear
    )


def _blends(
    problem: Problem, outputs: list[list[Array]], rows: Array, weights: Array
) -> tuple[Blend, ...]:
    pairs = zip(stacked(outputs, problem.targets, len(rows)), problem.targets, strict=True)
    return tuple(Blend.of(own, target, rows, weights) for own, target in pairs)


def _solution(fit: Candidate, found: Found, search: Search, problem: Problem) -> Solution:
    ordered = ordered_directions(fit, {stage.size: stage.fits[0] for stage in found.others[::-1]})
    n_spare = (problem.options.n_components or 0) - fit.model.size
    source = fit.space.source if problem.options.sparse or search.hurried else search.all_rows
    spare = source.quietest(fit.space.axes @ ordered, n_spare)
    first, *others = problem.targets
    follow_target = not others and (first.classes is None or first.ordered)
    return Solution(fit.space, fit.model, ordered, spare, follow_target)


def finish_projection(
    projection: Projection, at_hand: RawBlock, blocks: RowBlocks[RawBlock], run: Run
) -> Projection:
    """Refit the whole model on the rows `at_hand`, and then the directions on all the `blocks`.

    The targets of both are coded as the sample's were. The number of directions, their order and
    the evidence stay as the sample gave them, and so does all else if time runs out. Each pass
    sends out a model and gets back sums of about its size.
    """
    if (solution := projection.solution) is None:
        return projection
    run.progress(f"Finishing on all {blocks.n_rows:,} rows")
    space, standardiser, model = solution.space, projection.standardiser, solution.model
    blocks = _TimedBlocks(blocks, run.deadline)
    nearby = _TimedBlocks(at_hand.in_blocks(run.executor), run.deadline)
    rows = _AllRows(space.rows.sample, space.rows.stiffness, blocks, standardiser, space.axes)
    try:
        if nearby.n_rows > rows.sample.n_rows:
            model = refine(model, replace(rows, blocks=nearby), _LINK)
        if blocks.n_rows > nearby.n_rows:
            model = turn(model, rows, _N_TURNS)
        span = orthonormal(model.directions)
        ordered = span @ orthonormal(span.T @ solution.ordered)
        solution = replace(solution, model=model, ordered=ordered)
        components = solution.components(standardiser, blocks)
    except OutOfTimeError:  # a sum over part of the rows is of no use
        return replace(projection, timed_out=True)
    return replace(projection, components=components, solution=solution, finished=True)


@dataclass(frozen=True)
class _AllRows(WhiteRows):
    blocks: RowBlocks[RawBlock]
    standardiser: Standardiser
    axes: Array

    def total(self, task: Callable[[Block], Sums]) -> Sums:
        return added_up(self.blocks.map(partial(_on_raw_block, task, self.standardiser, self.axes)))


def _on_raw_block(
    task: Callable[[Block], Sums], standardiser: Standardiser, axes: Array, raw: RawBlock
) -> Sums:
    return task(standardiser.block(raw).through(axes))


@dataclass(frozen=True)
class _TimedBlocks:
    """`RowBlocks` that watch the deadline before each pass and each block."""

    blocks: RowBlocks[RawBlock]
    deadline: Deadline

    @property
    def n_rows(self) -> int:
        return self.blocks.n_rows

    def map(self, task: Callable[[RawBlock], Answer]) -> list[Answer]:
        return _in_time(self.deadline, self.blocks.map, partial(_in_time, self.deadline, task))


def _in_time(deadline: Deadline, work: Callable[..., Answer], argument: object) -> Answer:
    deadline.check()
    return work(argument)
