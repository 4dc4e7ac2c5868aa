"""Rows that depend on their neighbours: noticing them, splitting them, and testing across them.

Two series that drift look related whether or not they are, even on rows that were held out.
What tells them apart is whether they move together: step by step, or in stretch after stretch.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr

from fewest.core.errors import InputError, option, setting
from fewest.data.splits import Rows, Split, is_in_time_order
from fewest.data.table import Table
from fewest.data.target import Labelled, Target, target_table

Floats = NDArray[np.floating[Any]]

_N_PERIODS = 30
_GLANCE = 20_000  # rows, which are enough to show dependence
_MEMORIES = (1, 4, 16)  # a series' past is its mean over each of these many rows
_PERSISTENT = 0.7  # the correlation of a series that drifts with its recent past
_N_STRETCHES = (12, 36)
_FALSE_DISCOVERIES = 0.003  # nominally: on drifting series, the tests' tails are ten times too thin


@dataclass(frozen=True)
class Timeline:
    """The order of rows that are not independent.

    Attributes
    ----------
    times : ndarray
        Each row's rank in time. Rows of one moment share it.
    sequence : ndarray
        The rows so ordered that each follows the one it resembles: in a panel, series by series.
    is_given : bool
        Whether the user named the order. Otherwise it is that of the rows.
    """

    times: Rows
    sequence: Rows
    is_given: bool

    @property
    def note(self) -> str:
        if self.is_given:
            return "Rows are in time order, so every score is of later rows than the model saw."
        return (
            "Rows near each other are alike, as if stored by time or source, so whole stretches "
            f"were held out. If a column holds their time, give it as {option('time')!r}."
        )

    @cached_property
    def periods(self) -> Rows:
        """Stretches of time, numbered from 0, that count as independent in tests and errors."""
        return np.unique(self._shares * _N_PERIODS // 1, return_inverse=True)[1]

    @cached_property
    def _shares(self) -> Floats:
        """The share of the rows that come before each."""
        return np.searchsorted(np.sort(self.times), self.times) / len(self.times)

    def take(self, rows: Rows) -> "Timeline":
        places = np.argsort(self.sequence)[rows]
        return replace(self, times=self.times[rows], sequence=np.argsort(places))

    def splits(self, n_splits: int) -> list[Split]:
        """Test on stretches, and train on earlier rows or, if no time was given, on both sides.

        The rows just beside a test stretch are left out, since a target may span several.
        """
        shares, margin = self._shares, 0.02
        bounds = np.linspace(0.4 if self.is_given else 0, 1, n_splits + 1)
        splits = []
        for start, stop in pairwise(bounds):
            is_after = (shares >= stop + margin) & (not self.is_given)
            train = np.flatnonzero((shares < start - margin) | is_after)
            test = np.flatnonzero((start <= shares) & (shares < stop))
            if len(train) and len(test):
                splits.append((train, test))
        if not splits:
            raise InputError(
                f"{option('time')} leaves no later rows to test on; give times that differ more."
            )
        return splits

    def changes(self, series: Floats) -> Floats:
        """Each row's difference from the one before it, of series by rows."""
        ordered, changes = series[:, self.sequence], np.zeros(series.shape)
        changes[:, self.sequence[1:]] = np.diff(ordered)
        return changes

    def drifters(self, columns: Floats, outputs: Floats) -> tuple[Rows, Rows]:
        """The drifting columns that are linked to an output, and those that only chance could fit.

        Both arguments are series by rows, with no missing values.
        """
        from scipy.stats import false_discovery_control, rankdata

        ordered = _centred(columns[:, self.sequence])
        drifting = np.flatnonzero(_correlations(ordered, _past(ordered)[1]) > _PERSISTENT)
        if len(drifting) == 0:
            return drifting, drifting
        ranks = rankdata(ordered[drifting], axis=1) / len(self.times)
        shapes = [ordered[drifting], np.cos(2 * np.pi * ranks), np.cos(3 * np.pi * ranks)]
        tests = [
            p_values
            for output in _centred(outputs[:, self.sequence])
            for shape in shapes
            for p_values in (*_test_news(_centred(shape), output), *_test_stretches(shape, output))
        ]
        p_values = len(tests) * np.min(tests, axis=0)
        is_linked = false_discovery_control(p_values.clip(max=1)) < _FALSE_DISCOVERIES
        return drifting[is_linked], drifting[~is_linked]


def is_label(time: Any) -> bool:
    """Whether `time` names a column."""
    return isinstance(time, Hashable) and not isinstance(time, tuple | range | None)


def given_timeline(given: Labelled, target: Target, time: Any, groups: Rows | None) -> Timeline:
    """`time` is a column's label, or a value for each row that came in."""
    is_named = is_label(time)
    table = given.table if is_named else target_table(time)
    if not is_named and (table.n_rows, table.n_columns) != (given.n_rows_given, 1):
        raise InputError(
            f"{option('time')} must name a column, or hold a value for each of the "
            f"{given.n_rows_given:,} rows."
        )
    [column] = table.positions([time], "time") if is_named else [0]
    times = _ranks_in_time(table if is_named else table.take(given.rows), column)
    # Without groups, the k-th row of each moment is taken to continue that of the moment before.
    by_time = np.argsort(times, kind="stable")
    turns = np.empty_like(times)
    turns[by_time] = np.arange(len(times)) - np.searchsorted(times[by_time], times[by_time])
    orders = [np.lexsort((times, turns if groups is None else groups)), by_time]
    if np.mean(np.diff(times) > 0) > 0.5:  # series of unequal length, one after another
        orders.append(np.arange(len(times)))
    series = _as_series(target)
    sequence = max(orders, key=lambda order: series[order[1:]] @ series[order[:-1]])
    return Timeline(times, sequence, is_given=True)


def noticed_timeline(
    table: Table, columns: Iterable[int], target: Target, splits: Sequence[Split] = ()
) -> Timeline | None:
    """The rows' own order, if the user's `splits` follow it or the target and a column do.

    A table that is merely sorted, by its target or by a measurement, has independent rows.
    """
    rows, series = np.arange(table.n_rows), _as_series(target)
    glance = series[:_GLANCE]
    spectrum = np.abs(np.fft.rfft(glance, 2 * len(glance))) ** 2
    echoes = np.fft.irfft(spectrum)[1 : max(2, len(glance) // 3)] / (glance @ glance or 1)
    least = max(0.2, 4.5 / np.sqrt(len(glance)))
    # A panel that is stored moment by moment echoes at the number of its series.
    lag = 1 + int(np.argmax(echoes > 0.8 * echoes.max()))
    sequence = np.lexsort((rows, rows % lag))
    if splits and all(map(is_in_time_order, splits)):
        return Timeline(rows, sequence, is_given=True)
    if echoes.max() < least or _is_sorted(target.take(sequence)):
        return None
    head, series = table.take(sequence[:_GLANCE]), series[sequence[:_GLANCE]]
    depends = any(_echo_apart_from(series, head, column) > least for column in columns)
    return Timeline(rows, sequence, is_given=False) if depends else None


def restart_note(table: Table, columns: Iterable[int]) -> tuple[str, ...]:
    """Of a clock that rises and starts over, as in a panel whose rows are not in time order."""
    for column in columns:
        if table.kind(column) in ("date", "number"):
            steps = np.diff(table.numbers(column)[:_GLANCE])
            rises = steps[steps > 0]
            is_clock = len(rises) > 0.8 * len(steps) and rises.max() < 4 * rises.min()
            if is_clock and (steps < 0).any():
                label = table.labels[column]
                return (
                    f"{label!r} starts over, so the rows may not be in time order and the scores "
                    f"may flatter; if it dates them, give {setting('time', label)}.",
                )
    return ()


def _ranks_in_time(table: Table, column: int) -> Rows:
    values = table.values(column)
    if values.missing.any():
        raise InputError(f"{option('time')} has missing values; fill them in or drop those rows.")
    if values.is_ranked:
        return np.array(values.places)
    words = list(map(str, values.coded.levels)) if values.kind == "text" else []
    if len({*map(len, words)}) > 1 or not all(re.match(r"\d{4}", word) for word in words):
        raise InputError(
            f"{option('time')} holds text, such as {words[0]!r}, whose order in time is not "
            "plain; convert it to dates or numbers."
        )
    return values.coded.codes.astype(np.intp)


def _as_series(target: Target) -> Floats:
    """Centred ranks, or an indicator of the commonest class."""
    if target.classes is not None and not target.ordered:
        return _centred(1.0 * (target.values == np.bincount(target.values).argmax()))
    return _centred(np.unique(target.values, return_inverse=True)[1] / len(target.values))


def _is_sorted(target: Target) -> bool:
    """Whether numbers only rise or fall, or each class comes in a stretch or two."""
    steps = np.diff(target.values)
    if target.classes is None:
        return bool((steps >= 0).all() or (steps <= 0).all())
    return bool(np.count_nonzero(steps) < 2 * target.n_classes)


def _echo_apart_from(series: Floats, table: Table, column: int) -> float:
    """How far a column follows its own last value, beyond what both owe to the series."""
    values = table.values(column)
    codes = values.coded.codes.astype(np.float64)
    steps = np.diff(codes)
    if values.kind == "number" and ((steps >= 0).all() or (steps <= 0).all()):
        strides = np.diff(values.numbers())
        if len(np.unique(strides[strides != 0].round(9))) > 1:  # a sorting key, and no clock
            return 0.0
    rest = _centred(codes) - series * (codes @ series) / (series @ series or 1)
    return float(_correlations(rest[1:], rest[:-1]))


def _test_news(columns: Floats, output: Floats) -> Iterator[Floats]:
    """Test the columns' levels and news against what the output's past does not foretell."""
    past = np.linalg.qr(np.vstack([np.ones(len(output)), *_past(output)]).T)[0]
    news, levels, before = (x - x @ past @ past.T for x in (output, columns, _past(columns)[0]))
    slopes = (levels * before).sum(axis=1) / (before**2).sum(axis=1).clip(1e-12)
    starts = np.unique(np.arange(_N_PERIODS) * len(news) // _N_PERIODS)
    news = _tamed(news)
    for terms in (levels * news, _tamed(levels - slopes[:, None] * before) * news):
        # Overlapping windows echo one another, which only sums over long stretches show.
        by_period = np.add.reduceat(terms, starts, axis=1).var(axis=1) * len(starts)
        variance = np.maximum((terms**2).sum(axis=1), by_period)
        yield 2 * ndtr(-np.abs(terms.sum(axis=1)) / np.sqrt(variance + 1e-12))


def _test_stretches(columns: Floats, output: Floats) -> Iterator[Floats]:
    """Ibragimov and Müller's test: chance correlations differ in sign from stretch to stretch."""
    for n_stretches in _N_STRETCHES:
        if len(output) >= 4 * n_stretches:
            stretches = zip(
                *(np.array_split(x, n_stretches, -1) for x in (columns, output)), strict=True
            )
            found = np.array([_correlations(_centred(x), _centred(y)) for x, y in stretches])
            scores = found.mean(axis=0) / (found.std(axis=0, ddof=1) + 1e-9) * np.sqrt(n_stretches)
            yield 2 * stdtr(n_stretches - 1, -np.abs(scores))


def _tamed(series: Floats) -> Floats:
    """Winsorised, since the jumps from one series of a panel to the next would drown the rest."""
    reach = np.quantile(np.abs(series), 0.9, axis=-1, keepdims=True)
    return _centred(series.clip(-reach, reach))


def _past(series: Floats) -> list[Floats]:
    sums, rows = np.cumsum(series, axis=-1) - series, np.arange(series.shape[-1])
    return [(sums - sums[..., (rows - n).clip(0)]) / rows.clip(1, n) for n in _MEMORIES]


def _centred(series: Floats) -> Floats:
    return series - series.mean(axis=-1, keepdims=True, dtype=np.float64)


def _correlations(one: Floats, other: Floats) -> Floats:
    """Of series that are about centred."""
    sizes = np.sqrt((one**2).sum(axis=-1) * (other**2).sum(axis=-1))
    return (one * other).sum(axis=-1) / (sizes + 1e-12)
