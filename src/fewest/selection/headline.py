"""What a selection's result says in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fewest.core.errors import setting
from fewest.core.wording import figure, listed
from fewest.data.roles import predictive_warning, set_aside_note
from fewest.selection.metrics import Metric
from fewest.selection.path import sufficient

if TYPE_CHECKING:
    from fewest.selection.result import SelectionResult

_FEW_ROWS = 25  # below this, even a perfect predictor may pass no test
_MAX_SUSPECTS = 8
# A set keeps the signal if it lost at most the first share of it, and surely not the second.
_SMALL_LOSS, _SURE_LOSS = 0.05, 0.15
_MANY, _HANDFUL = 25, 10  # columns


def headline_of(result: "SelectionResult") -> str:
    chosen = set(result.columns)
    set_aside = [label for label in result.predictive_identifiers if label not in chosen]
    return " ".join(filter(None, (_answer(result), predictive_warning(set_aside))))


def _answer(result: "SelectionResult") -> str:
    columns, metric = result.columns, Metric.of(result.metric)
    best_first = [name for block in result.ranked[: result.size] for name in block]
    names = listed(columns) if len(columns) <= _HANDFUL else listed(best_first, _HANDFUL // 2)
    if result.given_size is None and not result.within_tolerance:
        needed = sufficient(result.path, result.tolerance).size
        return (
            f"Of the sets of size {result.max_size} or less, none is within tolerance: that "
            f"takes {needed}. The best of them is {names if columns else 'the empty set'}."
        )
    if not columns:
        return f"No columns are chosen: {_why_none(result)}."
    count, ending = f"{len(columns):,} of {len(result.inputs):,} columns", "s" * (len(columns) == 1)
    if not result.has_signal:
        return f"No signal beyond chance was found; as asked, {count} are chosen: {names}."
    held_out, signal = result.held_out, result.best_score - result.empty_score
    worst = held_out.loss_interval[1] if held_out.loss_interval else None
    is_close = (
        max(held_out.loss, result.best_score - result.score - result.automatic_tolerance)
        <= _SMALL_LOSS * signal
    )
    is_clear = signal > 2 * result.chosen.error
    if signal <= 0:
        said = f"{count} are linked to the target, but score no better than none{_unit(metric)}"
    elif is_close and worst is not None and worst <= _SURE_LOSS * signal and is_clear:
        said = f"{count} keep{ending} the signal"
    else:
        about = "about " * (result.chosen not in result.path)
        said = (
            f"{count} score{ending} {about}{metric.figure(result.score)}{_unit(metric)} on "
            f"held-out rows, against {metric.figure(held_out.all_columns_score)} with all"
        )
        if is_close and worst is not None:
            said += f", though the loss could be up to {figure(worst)}"
    return f"{said}: {names}.{_spread(result, metric)}"


def _unit(metric: Metric) -> str:
    return "" if metric.name == "score" else f" in {metric.name}"


def _spread(result: "SelectionResult", metric: Metric) -> str:
    if result.size < _MANY or result.given_size is not None or result.path[0].size > _HANDFUL:
        return ""
    return (
        f" The signal is spread over many columns: the best {_HANDFUL} would score "
        f"{metric.figure(result.step(_HANDFUL).score)}{_unit(metric)}, and these "
        f"{metric.figure(result.score)}."
    )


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
    if identifiers := [each.column for each in result.fates if each.fate == "identifier"]:
        yield set_aside_note(identifiers)
    for suspect in result.suspicious[:_MAX_SUSPECTS]:
        yield (
            f"Column {suspect.column!r} alone explains {suspect.score:.0%} of a target's variance; "
            "check that it is not a leak."
        )
