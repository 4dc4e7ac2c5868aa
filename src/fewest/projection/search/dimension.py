"""Decide how many directions there are, and which model describes the targets."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fewest.core.run import Progress
from fewest.projection.arrays import Array, evenly, standardised
from fewest.projection.likelihood.basis import Detail
from fewest.projection.likelihood.distributions import Mixture, Standard
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.refine import BRIEF, SEARCH
from fewest.projection.search.moves import Candidate
from fewest.projection.search.starts import (
    FINDERS,
    SURE_PROMISE,
    Finder,
    Residuals,
    Start,
    singles,
)
from fewest.projection.search.validation import Stage, Validation

_CLEAR_PROMISE = 3.0  # Nats on the training rows that deserve full effort.
# The search goes this far past the directions asked for, to measure what they leave out.
_LOOKAHEAD = 3
_ALARM = 3.3  # In standard errors.
_MAX_MODES = 4
_LEAST_NOISE = 0.02  # Of a target's spread.
_NEIGHBOUR_ROWS = 1000


class DimensionSearch:
    """The search in one space. `best` holds the best stage seen of each size."""

    def __init__(
        self, nothing: Stage, linear: Stage, cv: Validation, limit: int, progress: Progress
    ) -> None:
        self.cv, self.limit, self.progress = cv, limit, progress
        self.room = min(fit.rows.n_coordinates for fit in nothing.fits)
        self.best, self.linear = {0: nothing}, linear
        self._unmet = 0.0  # The promise of the last single direction tried.

    def run(self) -> Stage:
        """Grow from the `linear` stage's directions, trying other models whenever that stalls."""
        max_size, is_open = min(self.limit + _LOOKAHEAD, self.room), self.cv.is_open
        stage, reviewed = self.best[0], set()
        if (size := min(self.linear.size, max_size)) and not self.cv.deadline.expired:
            ridges = [fit.space.source.ridge for fit in stage.fits]
            moves = [partial(Candidate.started_from, ridge=own, size=size) for own in ridges]
            carried = self.remember(self.cv.scored(stage, moves))
            stage = carried if self.cv.beats(carried, stage) else stage
        while True:
            while is_open(stage) and (larger := self._grown(stage, stage, max_size)):
                stage = larger
            if stage.size in reviewed or not is_open(stage):
                break
            reviewed.add(stage.size)
            if (other := self._reviewed(stage, max_size)) is stage:
                break
            stage = other
        return self._pruned(stage)

    def resized(self, stage: Stage, size: int) -> Stage:
        """The best stage with this many directions, whatever they add."""
        while stage.size > size:
            stage = self.remember(self.cv.moved(stage, Candidate.reduced))
        while stage.size < min(size, self.room):
            stage = self.remember(self.cv.moved(stage, Candidate.with_one_more))
        return stage

    def remember(self, stage: Stage) -> Stage:
        if self.cv.gain(stage, self.best.get(stage.size, stage)).value >= 0:
            self.best[stage.size] = stage
        return self.best[stage.size]

    def _grown(self, stage: Stage, holder: Stage, max_size: int) -> Stage | None:
        """With the directions of the first finder whose starts lead to enough of a gain."""
        if stage.size >= max_size:
            return None
        self.progress(f"Looking for direction {stage.size + 1}")
        cv, residuals = self.cv, [fit.residuals for fit in stage.fits]
        for finder in self._finders(holder, max_size):
            promise, starts = self._promise(finder, residuals)
            if finder is singles and stage is holder:
                self._unmet = promise
            # Free directions hide one another from the moments, so a curve always gets a try.
            if not starts and finder is singles and self.cv.improves(stage, self.linear):
                starts = cv.executor.map(finder, residuals)
            if starts:
                effort = SEARCH if promise > _CLEAR_PROMISE else BRIEF
                moves = [partial(Candidate.extended, starts=own, effort=effort) for own in starts]
                larger = cv.raced(stage, moves, holder)
                if larger and cv.beats(larger := self.remember(larger), holder):
                    return larger
        return None

    def _finders(self, stage: Stage, max_size: int) -> Iterator[Finder]:
        """Those for whose directions there is room, time, and enough left to explain."""
        cv = self.cv
        for finder, count in FINDERS.items():
            fits = stage.size + count <= max_size
            may_gain = cv.information(stage) + cv.needed(stage, count) < cv.entropy
            if fits and (may_gain or finder is singles) and not cv.deadline.expired:
                yield finder

    def _promise(
        self, finder: Finder, residuals: list[Residuals]
    ) -> tuple[float, list[list[Start]]]:
        """The folds' mean, less what heavy tails alone would make it, and the folds' starts."""
        each, count = self.cv.executor.map, max(1, len(residuals) // 2)

        def mean(starts: list[list[Start]]) -> float:
            return float(np.mean([own[0].promise for own in starts])) if all(starts) else 0.0

        if (promise := mean(starts := each(finder, residuals[:count]))) <= 0:
            return promise, []
        promise = mean(starts := starts + each(finder, residuals[count:]))
        if promise > 0 and not (finder is singles and promise > SURE_PROMISE):
            by_chance = mean(each(finder, [own.scrambled for own in residuals[:count]]))
            promise -= 2 * max(0.0, by_chance)
        return promise, starts if promise > 0 else []

    def _reviewed(self, stage: Stage, max_size: int) -> Stage:
        """A better model of these directions, or one under which another direction shows."""
        self.progress("Trying other models of the target")
        cv, hidden = self.cv, self._unmet > _CLEAR_PROMISE and stage.size < max_size
        best = stage
        if stage.size and np.mean([_roughness(fit) for fit in stage.fits]) > _ALARM:
            finer = cv.raced(stage, [_finer] * len(cv.folds), stage)
            best = finer if finer and cv.beats(finer, stage) else stage
        others = list(other_families(cv, best, hidden=hidden))
        for other in others:
            best = other if cv.beats(other, best) else best
        if best is not stage:
            self.remember(best)
            return best
        # A family that is further behind than the promise could make up is not worth growing.
        n_rows = len(cv.folds[0].train)
        reach = cv.information(stage) - 2 * max(_CLEAR_PROMISE, self._unmet) / n_rows
        for other in others:
            near = cv.information(other) >= reach
            keener = near and sees_more(other.family, stage.family, hidden=hidden)
            if keener and (larger := self._grown(other, stage, min(max_size, stage.size + 1))):
                return larger
        return stage

    def _pruned(self, stage: Stage) -> Stage:
        """A direction found early may be of no use once the later ones are there."""
        while stage.size > 1 and not self.cv.deadline.expired:
            moves = [partial(Candidate.reduced, effort=BRIEF)] * len(stage.fits)
            smaller = self.cv.raced(stage, moves, self.best.get(stage.size - 1, self.best[0]))
            smaller = self.remember(smaller) if smaller else self.best.get(stage.size - 1)
            if not smaller or self.cv.beats(stage, smaller):
                break
            stage = smaller
        return stage


def other_families(cv: Validation, stage: Stage, *, hidden: bool) -> Iterator[Stage]:
    """`hidden` says that the residuals point to a direction which this family gains nothing by."""
    family = stage.family
    several_numbers = family.all_numeric and len(family.marginals) > 1
    if several_numbers and min(map(_coupling, stage.fits)) > _ALARM:
        yield cv.moved(stage, _uncoupled)
    misfit = stage.size and np.mean([_misfit(fit) for fit in stage.fits]) > _ALARM
    if family.any_numeric and not (hidden or misfit):
        return
    one_mode = [stage] if family.any_numeric and family.n_modes == 1 else []
    for other in cv.families.values():
        if other.scales != family.scales and not cv.deadline.expired:
            moves = [partial(_in_family, other)] * len(cv.folds)
            # One that is behind may yet show the hidden direction.
            if rival := cv.scored(stage, moves) if hidden else cv.raced(stage, moves, stage):
                yield rival
                one_mode += [rival] if other.any_numeric else []
    if one_mode and stage.size and family.any_numeric:
        # Modes and a change of scale mend the same faults, so modes go on the present scale as well
        # as on the best.
        for base in dict.fromkeys([one_mode[0], max(one_mode, key=cv.information)]):
            yield from _with_more_modes(cv, base, hidden=hidden)


def sees_more(other: Family, family: Family, *, hidden: bool) -> bool:
    """Whether a direction that `family` missed is worth seeking again under `other`."""
    if other.mixing is not None:
        return True
    return hidden and (other.n_modes == 2 or other.any_numeric != family.any_numeric)


def _with_more_modes(cv: Validation, stage: Stage, *, hidden: bool) -> Iterator[Stage]:
    fewer = stage
    for n_modes in range(2, _MAX_MODES + 1):
        if cv.deadline.expired:
            return
        moves = [partial(Candidate.split, n_modes=n_modes)] * len(cv.folds)
        if (
            more := cv.scored(stage, moves)
            if hidden and n_modes == 2
            else cv.raced(stage, moves, fewer)
        ):
            yield more
        if not more or not cv.beats(more, fewer):
            return
        fewer = more


def _finer(fit: Candidate) -> Candidate:
    return fit.in_detail(Detail.FINE).refined()


def _in_family(family: Family, fit: Candidate) -> Candidate:
    return fit.restarted(family, fit.model.directions)


def _signals(fit: Candidate) -> list[Array]:
    """For each target."""
    model, sample = fit.model, fit.rows.sample
    parts = model.family.parts(model.heads(sample), sample.response(model.family))
    return [marginal.signals(*own) * sample.weights for marginal, *own in parts]


def _misfit(fit: Candidate) -> float:
    """In standard errors, the worst sign that the skew or the tails are not the distribution's."""
    sample = fit.rows.sample
    z = np.clip(sample.project(fit.model.directions), -2.5, 2.5)
    factors = np.vstack([np.ones(sample.n_rows), standardised(z), standardised(z * z)])
    pairs = zip(fit.model.family.marginals, _signals(fit), strict=True)
    sums = [signals[2:] @ factors.T for marginal, signals in pairs if isinstance(marginal, Mixture)]
    return float(np.abs(sums).max(initial=0) / np.linalg.norm(sample.weights))


def _roughness(fit: Candidate) -> float:
    """In standard errors, how much each row's residuals follow those of its nearest neighbour."""
    rows = evenly(fit.rows.sample.n_rows, _NEIGHBOUR_ROWS)
    z = fit.rows.sample.project(fit.model.directions)[:, rows].astype(np.float32)
    nearness = z.T @ z
    nearness -= (z * z).sum(axis=0) / 2
    np.fill_diagonal(nearness, -np.inf)
    pairs = zip(fit.model.family.marginals, _signals(fit), strict=True)
    firsts = [own[:1] if isinstance(marginal, Mixture) else own for marginal, own in pairs]
    signals = np.vstack(firsts)[:, rows]
    products = (signals * signals[:, nearness.argmax(axis=1)]).sum(axis=0)
    return float(products.sum() / (np.linalg.norm(products) + 1e-12))


def _coupling(fit: Candidate) -> float:
    """In standard errors, the strongest sign that two targets' residuals depend on each other."""
    ranks = standardised(np.array([signals[0] for signals in _signals(fit)]))
    steady = np.abs(np.triu(ranks @ ranks.T, 1)).max() / np.sqrt(ranks.shape[1])
    return max(float(steady), _varying_coupling(fit, ranks)[0])


def _varying_coupling(fit: Candidate, residuals: Array) -> tuple[float, list[int]]:
    """The same for a correlation that changes with X, and the pair of targets that has it."""
    inputs, best = fit.rows.sample.inputs, (-np.inf, [0, 1])
    for first in range(len(residuals) - 1):
        products = standardised(residuals[first] * residuals[first + 1 :])
        squares = ((products @ inputs.T) ** 2).sum(axis=1) / inputs.shape[1]
        excess = np.sqrt(2 * squares.max()) - np.sqrt(2 * len(inputs))  # Fisher's, for chi-squared.
        best = max(best, (float(excess), [first, first + 1 + int(squares.argmax())]))
    return best


def _uncoupled(fit: Candidate) -> Candidate:
    """For combinations of the targets whose residuals are uncorrelated."""
    model, sample = fit.model, fit.rows.sample
    errors = sample.targets - model.family.moments(model.heads(sample))[0]
    sizes = np.abs(errors).mean(axis=1) + 1e-12 * sample.targets.std(axis=1)
    bounded = np.clip(errors / sizes[:, None], -6, 6)
    # A target with hardly any noise stays out of the others, since its signal would swamp theirs.
    bounded[sizes < _LEAST_NOISE * sample.targets.std(axis=1)] = 0
    covariance = np.cov(bounded, aweights=sample.weights) + 1e-6 * np.eye(len(sizes))
    mixing = np.linalg.inv(np.linalg.cholesky(covariance))
    excess, pair = _varying_coupling(fit, mixing @ bounded)
    if excess > _ALARM:  # A correlation that varies shows in the spreads of the sum and difference.
        mixing[pair] = np.array([[1, 1], [1, -1]]) @ mixing[pair]
    mixing /= sizes
    marginals = tuple(Mixture(Standard.of(mixed)) for mixed in mixing @ sample.targets)
    return fit.restarted(Family(marginals, mixing), model.directions)
