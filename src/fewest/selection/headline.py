"""What a selection's result says in words."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fewest.core.errors import setting
from fewest.core.wording import counted, figure, listed
from fewest.data.roles import predictive_warning, set_aside_note
from fewest.report.metrics import Metric
from fewest.selection.path import sufficient

if TYPE_CHECKING:
    from fewest.selection.result import SelectionResult

_FEW_ROWS = 25  # below this, even a perfect predictor may pass no test
_MAX_SUSPECTS = 8
# A set keeps the signal if it lost at most the first share of it, and surely not the second.
_SMALL_LOSS, _SURE_LOSS = 0.05, 0.15
_MANY, HANDFUL = 25, 10  # columns
_SPREAD = 0.8  # a signal is spread out if a handful of columns hold less than this share


def headline_of(result: "SelectionResult") -> str:
    chosen = set(result.columns)
    set_aside = [label for label in result.predictive_identifiers if label not in chosen]
    sentences = [*_answer(result), predictive_warning(set_aside)]
    if result.refused:
        sentences.append(
            f"No score includes the {counted(len(result.refused), 'column')} that the estimator "
            "cannot take."
        )
    return " ".join(filter(None, sentences))


def _answer(result: "SelectionResult") -> Iterator[str]:
    n_chosen, n_columns, names = len(result.columns), len(result.inputs), _names(result)
    if result.given_size is None and not result.within_tolerance:
        needed = sufficient(result.path, result.tolerance).size
        yield (
            f"Of the sets of size {result.max_size} or less, none is within tolerance: that "
            f"takes {needed}. The best of them is {names if n_chosen else 'the empty set'}."
        )
    elif not n_chosen:
        yield f"No columns are chosen: {_why_none(result)}."
    elif not result.has_signal:
        count = f"{n_chosen:,} of {n_columns:,} columns"
        yield f"No signal beyond chance was found; as asked, {count} are chosen: {names}."
    else:
        yield from _verdict(result, Metric.of(result.metric), names)


def _verdict(result: "SelectionResult", metric: Metric, names: str) -> Iterator[str]:
    """Only as much as the held-out rows show."""
    held_out, signal = result.held_out, result.best_score - result.empty_score
    n_chosen, unit = len(result.columns), "" if metric.name == "score" else f" in {metric.name}"
    count, ending = f"{n_chosen:,} of {len(result.inputs):,} columns", "s" * (n_chosen == 1)
    score = "about " * (result.chosen not in result.path) + metric.figure(result.score) + unit
    worst = held_out.loss_interval[1] if held_out.loss_interval else math.inf
    is_close = (
        held_out.loss <= _SMALL_LOSS * signal
        and result.best_score - result.score <= result.automatic_tolerance
    )
    if signal <= 0:
        yield f"{count} are linked to the target, but score no better than none{unit}: {names}."
    elif 1 < n_chosen == len(result.inputs):
        yield f"All {n_chosen:,} columns are chosen, and score {score} on held-out rows."
    elif is_close and worst <= _SURE_LOSS * signal and signal > 2 * result.chosen.error:
        yield f"{count} keep{ending} the signal: {names}."
    else:
        whole = metric.figure(held_out.all_columns_score)
        yield f"{count} score{ending} {score} on held-out rows, against {whole} with all: {names}."
        if is_close and _SURE_LOSS * signal < worst < math.inf:
            yield f"The loss could be up to {figure(worst)}."
    few = [step for step in result.path if 0 < step.size <= HANDFUL]
    if result.size >= _MANY and result.given_size is None and few and signal > 0:
        best = max(few, key=lambda step: step.score)
        is_spread = best.score - result.empty_score < _SPREAD * signal
        yield (
            f"{'The signal is spread over many columns: the' if is_spread else 'The'} best "
            f"{best.size} would score {metric.figure(best.score)}{unit}, and these "
            f"{metric.figure(result.score)}."
        )


def _names(result: "SelectionResult") -> str:
    """Of many, the best of those that the search itself chose."""
    if len(result.columns) <= HANDFUL:
        return listed(result.columns)
    best_first = [name for block in result.ranked[: result.size] for name in block]
    return listed(sorted(best_first, key=set(result.keep).__contains__), HANDFUL // 2)


def _why_none(result: "SelectionResult") -> str:
    if result.given_size == 0 or result.max_size == 0:
        return "none were asked for"
    if all(each.fate in ("excluded", "constant", "identifier") for each in result.inputs):
        return "every column is excluded, constant, empty or an identifier"
    if result.has_signal:
        if result.best_score - result.score > result.automatic_tolerance:
            return "the empty set is within the tolerance given"
        return "some are related to the target, but none predict held-out rows better than a guess"
    if any(each.fate == "drifting" for each in result.inputs):
        return "no signal was found beyond what drifting series show by chance"
    if not result.finished:
        return "no signal beyond chance was found in the time limit"
    if result.rows < _FEW_ROWS:
        return "there are too few rows to tell signal from chance"
    return "no signal beyond chance was found"


def notes_of(result: "SelectionResult") -> tuple[str, ...]:
    return (*result.remarks, *_further_notes(result))


def _further_notes(result: "SelectionResult") -> Iterator[str]:
    if result.chosen not in result.path:
        yield f"This size's score is interpolated; {setting('size', result.size)} measures it."
    if result.refused:
        yield (
            f"The estimator cannot take {listed(result.refused, 8)}. To use them, put an encoder "
            "or imputer before it in a pipeline, or give them a type that it accepts."
        )
    if identifiers := [each.column for each in result.fates if each.fate == "identifier"]:
        yield set_aside_note(identifiers)
    for suspect in result.suspicious[:_MAX_SUSPECTS]:
        yield (
            f"Column {suspect.column!r} alone explains {suspect.score:.0%} of a target's variance; "
            "check that it is not a leak."
        )
