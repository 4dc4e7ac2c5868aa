"""Fit every model in every fold, and blend them as the held-out rows suggest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import nnls

from fewest.core.run import Deadline, Run
from fewest.data.splits import Rows, Split
from fewest.selection.binning import Floats
from fewest.selection.models.boosting import boost
from fewest.selection.models.linear import Fit, LeastSquares
from fewest.selection.models.local import neighbours, radial
from fewest.selection.problem import Problem

Models = Mapping[str, int | None]
"""The models to fit, each with its setting, or None to try them all."""

LINEAR: Models = dict.fromkeys(("ridge", "stepwise"))
ALL: Models = dict.fromkeys((*LINEAR, "trees", "radial", "neighbours"))
_ON_TERMS = {
    "ridge": LeastSquares.ridge,
    "stepwise": LeastSquares.stepwise,
    "radial": radial,
    "neighbours": neighbours,
}

_LEAST_WEIGHT = 0.1  # in the ranking, since a model that is a little behind may yet lead
_MINOR = 0.2  # the weight below which a model sits out further trials


@dataclass(frozen=True)
class Blend:
    """The models of one outcome.

    Attributes
    ----------
    predictions : ndarray of shape (n_outputs, n_tested)
        Numbers or class probabilities.
    weights, ranking_weights : dict
        Each model's part in the predictions, and in the importances.
    """

    predictions: Floats
    settings: dict[str, int]
    weights: dict[str, float]
    ranking_weights: dict[str, float]

    @property
    def leading(self) -> Models:
        """The models worth fitting again on a set that is much like this one."""
        return {
            name: self.settings[name] if name == "trees" else None
            for name, weight in self.weights.items()
            if name == "ridge" or weight > _MINOR
        }

    def importances(self, fits: Mapping[str, Fit]) -> Floats:
        """Each feature's share of what the models lean on."""
        return sum(
            weight * each[self.settings[name]] / (each[self.settings[name]].sum() or 1)
            for name, weight in self.ranking_weights.items()
            if name in fits and (each := fits[name].importances) is not None
        )  # type: ignore[return-value]


Fits = list[dict[str, Fit]]
"""One fold's models, for each outcome."""


def cross_validate(
    problem: Problem, sets: Sequence[Rows], models: Sequence[Models], run: Run
) -> tuple[list[Blend], list[Fits]]:
    """`sets` holds the blocks of each split, and `models` those of each outcome."""
    task = partial(fit_fold, problem, models, run.deadline)
    folds = run.executor.map(task, zip(sets, problem.splits, strict=True))
    blends = [_blend(problem, at, [fold[at] for fold in folds]) for at in range(len(models))]
    return blends, folds


def fit_fold(
    problem: Problem, models: Sequence[Models], deadline: Deadline, fold: tuple[Rows, Split]
) -> Fits:
    """Once time is up, only the first model is fitted."""
    features, (train, test) = problem.features_of(fold[0]), fold[1]
    squares, found = None, []
    for outcome, wanted in zip(problem.outcomes, models, strict=True):
        centred = outcome.values.take(train, axis=1) - outcome.mean(problem.weights, train)
        fits: dict[str, Fit] = {}
        for name, setting in wanted.items():
            if fits and deadline.expired:
                break
            if name == "trees":
                fits[name] = boost(problem, features, outcome, (train, test), setting)
                continue
            squares = squares or LeastSquares.of(problem, features, (train, test))
            if (fit := _ON_TERMS[name](squares, centred)) is not None:
                fits[name] = fit
        found.append(fits)
    return found


def _blend(problem: Problem, at: int, folds: list[dict[str, Fit]]) -> Blend:
    outcome, baseline = problem.outcomes[at], problem.baselines[at]
    truth, weights = outcome.values[:, problem.tested], problem.weights[problem.tested]
    wanted = ((truth - baseline) * np.sqrt(weights)).ravel()
    settings, departures = {}, {}
    for name in (name for name in folds[0] if all(name in fold for fold in folds)):
        tried = np.concatenate([fold[name].predictions for fold in folds], axis=2)
        scaled = (tried * np.sqrt(weights)).reshape(len(tried), -1)
        agreement, sizes = scaled @ wanted, np.einsum("sr,sr->s", scaled, scaled) + 1e-12
        if outcome.is_classes and name != "trees":  # scores, whose scale is fitted next
            settings[name] = int((agreement / np.sqrt(sizes)).argmax())
            shares = _calibrated(tried[settings[name]], baseline, truth, weights)
            departures[name] = shares - baseline
        else:
            settings[name] = int((2 * agreement - sizes).argmax())
            departures[name] = tried[settings[name]]

    def best_weights(names: list[str]) -> dict[str, float]:
        """With that of no model they add up to 1, which a heavy last row enforces."""
        columns = np.array(
            [*((departures[m] * np.sqrt(weights)).ravel() for m in names), 0 * wanted]
        )
        heavy = 100 * np.sqrt(wanted @ wanted + 1e-9)
        system = np.vstack([columns.T, np.full(len(columns), heavy)])
        found = nnls(system, np.append(wanted, heavy), maxiter=100)[0]
        return dict(zip(names, (found[:-1] / found.sum()).tolist(), strict=True))

    blended = best_weights(list(settings))
    ranking = best_weights([name for name in settings if folds[0][name].importances is not None])
    total = sum(ranking.values()) or 1
    errors = {
        name: ((truth - baseline - departures[name]) ** 2).sum(axis=0) @ weights for name in ranking
    }
    for name, error in errors.items():
        ranking[name] = (
            ranking[name] / total + _LEAST_WEIGHT * (min(errors.values()) / (error or 1)) ** 2
        )
    return Blend(
        predictions=baseline + sum(weight * departures[name] for name, weight in blended.items()),
        settings=settings,
        weights=blended,
        ranking_weights=ranking,
    )


def _calibrated(scores: Floats, priors: Floats, truth: Floats, weights: Floats) -> Floats:
    """Class probabilities by Platt's scaling: a softmax of the scores and the log priors."""
    if is_binary := len(scores) == 1:
        scores = np.vstack([-scores, scores])
        priors, truth = np.vstack([1 - priors, priors]), np.vstack([1 - truth, truth])
    inputs = np.array([scores / (np.sqrt((scores**2).mean()) or 1), np.log(priors.clip(1e-6))])
    observed, start = (inputs * truth).sum(axis=1) @ weights, np.array([0.0, 1.0])
    pull = np.array([0.1, 1.0])  # to the priors, which keeps separable classes finite
    slopes, step, least = start, np.zeros(2), np.inf
    for _ in range(30):  # Newton's method, which halves a step that overshoots
        tried = slopes + step
        logits = tried[0] * inputs[0] + tried[1] * inputs[1]
        peaks = logits.max(axis=0)
        odds = np.exp(logits - peaks)
        totals = odds.sum(axis=0)
        loss = (
            (np.log(totals) + peaks) @ weights - tried @ observed + pull @ (tried - start) ** 2 / 2
        )
        if loss > least:
            step /= 2
            continue
        slopes, least, shares = tried, loss, odds / totals
        means = (inputs * shares).sum(axis=1)
        spread = ((inputs - means[:, None]) * np.sqrt(shares * weights)).reshape(2, -1)
        gradient = observed - means @ weights - pull * (slopes - start)
        step = np.linalg.solve(spread @ spread.T + np.diag(pull), gradient)
        if step @ gradient < 0.1 or (slopes[0] == 0 and gradient[0] < 0):
            break
        step /= max(1.0, step[0] / (0.5 + slopes[0]))
    return shares[1:] if is_binary else shares
