"""Other models for the same directions, tried where the residuals give reason to."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fewest.projection.arrays import Array, evenly, standardised
from fewest.projection.likelihood.basis import Detail
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.laws import Mixture
from fewest.projection.likelihood.scales import Standard
from fewest.projection.search.moves import Fit
from fewest.projection.search.stages import Panel, Stage

_ALARM = 3.3  # In standard errors.
_MAX_MODES = 4
_LEAST_NOISE = 0.02  # Of a target's spread.
_NEIGHBOUR_ROWS = 1000


def with_enough_detail(panel: Panel, stage: Stage) -> Stage:
    """With a finer basis, if neighbouring rows have like residuals and held-out rows gain."""
    if not stage.size or np.mean([_roughness(fit) for fit in stage.fits]) < _ALARM:
        return stage
    finer = panel.moved(stage, _finer)
    return finer if panel.beats(finer, stage) else stage


def other_families(panel: Panel, stage: Stage, *, hidden: bool) -> Iterator[Stage]:
    """`hidden` says that the residuals point to a direction which this family gains nothing by."""
    family = stage.family
    if family.all_numeric and len(family.laws) > 1 and min(map(_coupling, stage.fits)) > _ALARM:
        yield panel.moved(stage, _uncoupled)
    misfit = stage.size and np.mean([_misfit(fit) for fit in stage.fits]) > _ALARM
    if family.any_numeric and not (hidden or misfit):
        return
    one_mode = [stage] if family.any_numeric and family.n_modes == 1 else []
    for other in panel.families.values():
        if other.scales != family.scales and not panel.deadline.expired:
            yield (rival := panel.moved(stage, partial(_in_family, other)))
            one_mode += [rival] if other.any_numeric else []
    if one_mode and stage.size and family.any_numeric:
        # Modes and a change of scale mend the same faults, so modes go on the present scale as well
        # as on the best.
        for base in dict.fromkeys([one_mode[0], max(one_mode, key=panel.worth)]):
            yield from _with_more_modes(panel, base)


def sees_more(other: Family, family: Family, *, hidden: bool) -> bool:
    """Whether a direction that `family` missed is worth seeking again under `other`."""
    if other.mixing is not None:
        return True
    return hidden and (other.n_modes == 2 or other.any_numeric != family.any_numeric)


def _with_more_modes(panel: Panel, stage: Stage) -> Iterator[Stage]:
    fewer = stage
    for n_modes in range(2, _MAX_MODES + 1):
        if panel.deadline.expired:
            return
        yield (more := panel.moved(stage, partial(Fit.split, n_modes=n_modes)))
        if not panel.beats(more, fewer):
            return
        fewer = more


def _finer(fit: Fit) -> Fit:
    return fit.in_detail(Detail.FINE).refined()


def _in_family(family: Family, fit: Fit) -> Fit:
    return fit.restarted(family, fit.model.directions)


def _signals(fit: Fit) -> list[Array]:
    """For each target."""
    model, sample = fit.model, fit.rows.sample
    parts = model.family.parts(model.heads(sample), sample.response(model.family))
    return [law.signals(*own) * sample.weights for law, *own in parts]


def _misfit(fit: Fit) -> float:
    """In standard errors, the worst sign that the skew or the tails are not the law's."""
    sample = fit.rows.sample
    z = np.clip(sample.project(fit.model.directions), -2.5, 2.5)
    factors = np.vstack([np.ones(sample.n_rows), standardised(z), standardised(z * z)])
    pairs = zip(fit.model.family.laws, _signals(fit), strict=True)
    sums = [signals[2:] @ factors.T for law, signals in pairs if isinstance(law, Mixture)]
    return float(np.abs(sums).max(initial=0) / np.linalg.norm(sample.weights))


def _roughness(fit: Fit) -> float:
    """In standard errors, how much each row's residuals follow those of its nearest neighbour."""
    rows = evenly(fit.rows.sample.n_rows, _NEIGHBOUR_ROWS)
    z = fit.rows.sample.project(fit.model.directions)[:, rows].astype(np.float32)
    nearness = z.T @ z
    nearness -= (z * z).sum(axis=0) / 2
    np.fill_diagonal(nearness, -np.inf)
    pairs = zip(fit.model.family.laws, _signals(fit), strict=True)
    firsts = [own[:1] if isinstance(law, Mixture) else own for law, own in pairs]
    signals = np.vstack(firsts)[:, rows]
    products = (signals * signals[:, nearness.argmax(axis=1)]).sum(axis=0)
    return float(products.sum() / (np.linalg.norm(products) + 1e-12))


def _coupling(fit: Fit) -> float:
    """In standard errors, the strongest sign that two targets' residuals depend on each other."""
    ranks = standardised(np.array([signals[0] for signals in _signals(fit)]))
    steady = np.abs(np.triu(ranks @ ranks.T, 1)).max() / np.sqrt(ranks.shape[1])
    return max(float(steady), _varying_coupling(fit, ranks)[0])


def _varying_coupling(fit: Fit, residuals: Array) -> tuple[float, list[int]]:
    """The same for a correlation that changes with X, and the pair of targets that has it."""
    inputs, best = fit.rows.sample.inputs, (-np.inf, [0, 1])
    for first in range(len(residuals) - 1):
        products = standardised(residuals[first] * residuals[first + 1 :])
        squares = ((products @ inputs.T) ** 2).sum(axis=1) / inputs.shape[1]
        excess = np.sqrt(2 * squares.max()) - np.sqrt(2 * len(inputs))  # Fisher's, for chi-squared.
        best = max(best, (float(excess), [first, first + 1 + int(squares.argmax())]))
    return best


def _uncoupled(fit: Fit) -> Fit:
    """For combinations of the targets whose residuals are uncorrelated."""
    model, sample = fit.model, fit.rows.sample
    errors = sample.targets - model.family.means(model.heads(sample), sample.response(model.family))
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
    laws = tuple(Mixture(Standard.of(mixed)) for mixed in mixing @ sample.targets)
    return fit.restarted(Family(laws, mixing), model.directions)
