"""Restate what the engine found in the table's own names."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewest.core.errors import option, setting
from fewest.core.wording import counted, figure, listed
from fewest.data.roles import predictive_identifiers
from fewest.data.target import Labelled
from fewest.data.timeline import restart_note
from fewest.report.metrics import Metric
from fewest.selection.curve import Curve
from fewest.selection.dataset import Dataset
from fewest.selection.evidence import Trials, suspects
from fewest.selection.features import Features
from fewest.selection.options import Constraints, SelectOptions, as_tolerance
from fewest.selection.path import Step
from fewest.selection.result import Column, FateName, SelectionResult, Suspect, Sweep, Variants
from fewest.selection.search import FirstStep

_FALSE_DISCOVERIES = 0.05
_CLEAR = math.log(1000)  # minus log p


@dataclass(frozen=True)
class Findings:
    """Each private method that is named after a field of `SelectionResult` gives that field.

    `whole` has all the rows, of which `found` may have searched a sample. `plain` is `curve` in
    the task's own metric. `refused` are the columns that the user's estimator cannot take.
    """

    given: Labelled
    whole: Dataset
    identifiers: set[int]
    constraints: Constraints
    found: FirstStep
    curve: Curve
    plain: Curve
    refused: list[int]

    def result(self, options: SelectOptions, *, finished: bool) -> SelectionResult:
        curve, whole = self.curve, self.whole
        tasks = (
            ("survival",)
            if whole.survival
            else tuple(each.task for each in self._features.data.targets)
        )
        return SelectionResult(
            rows=whole.n_rows,
            targets=self.given.y.labels,
            tasks=tasks,
            metric=curve.metric,
            path=tuple(self._path()),
            empty_score=curve.nothing,
            has_signal=self.found.has_signal,
            given_size=self._size(options),
            given_tolerance=as_tolerance(options.tolerance),
            automatic_tolerance=curve.tolerance,
            max_size=options.max_size,
            has_costs=bool(self.constraints.costs),
            keep=self._names(sorted(self.constraints.keep)),
            refused=self._names(self.refused),
            ranked=tuple(map(self._names_in_block, self._ranking)),
            costs=tuple(self._features.problem.costs[self._ranking].tolist()),
            inputs=tuple(self._inputs()),
            variants=Variants(),
            suspicious=self._suspicious(),
            found_together=self._found_together(),
            searched=self._searched(),
            stages={"search": self._features.data.n_rows},
            rows_held_out=len(np.unique(self._features.problem.tested)),
            finished=finished,
            predictive_identifiers=tuple(
                predictive_identifiers(whole.table, sorted(self.identifiers), self.given.y)
            ),
            remarks=(*self.given.notes, *self._remarks(finished=finished)),
        )

    def with_trials(self, result: SelectionResult, trials: Trials) -> SelectionResult:
        names = self._names_in_block
        adds = {name: adds for block, adds in trials.adds.items() for name in names(block)}
        stand_ins = {
            name: (names(block)[0], result.score - loss)
            for other, (block, loss) in trials.stand_ins.items()
            for name in names(other)
        }
        return replace(result, variants=Variants(result.size, adds, stand_ins))

    @property
    def _features(self) -> Features:
        return self.found.features

    @cached_property
    def _ranking(self) -> list[int]:
        return self.curve.elimination.rankings[-1].tolist()

    @cached_property
    def _is_metric_blind(self) -> bool:
        """Whether there is signal, and yet no columns gain anything in the user's metric."""
        size = max(self.curve.values, key=self.curve.values.__getitem__)
        gain = self.curve.scores[size] - self.curve.scores[min(self.curve.scores)]
        is_flat = 0 in self.curve.scores and gain.value <= 2 * gain.error + 1e-9
        return self.found.has_signal and is_flat and self.curve.metric != self.plain.metric

    def _size(self, options: SelectOptions) -> int | None:
        if options.size is None and self._is_metric_blind:
            return min(self.plain.size_within(self.plain.tolerance), options.max_size or 10**9)
        return options.size

    def _path(self) -> Iterator[Step]:
        curve, costs = self.curve, self._features.problem.costs
        everything = curve.scores[max(curve.scores)]
        for size in curve.values:
            score, blocks = curve.scores[size], self._ranking[:size]
            figures = (
                {} if curve.own else curve.scorer.familiar(curve.elimination.predictions(size))
            )
            yield Step(
                size,
                self._names(self._features.columns_of(blocks)),
                score.value,
                score.error,
                score.loss_interval(everything, self._features.data.n_rows),
                float(costs[blocks].sum()),
                figures,
            )

    def _inputs(self) -> Iterator[Column]:
        features, labels = self._features, self.whole.table.labels
        rankings = self.curve.elimination.rankings[:-1]
        n_blocks = features.problem.n_blocks
        ranks = np.full((n_blocks, len(rankings)), n_blocks + 1)
        for fold, ranking in enumerate(rankings):
            ranks[ranking, fold] = np.arange(1, len(ranking) + 1)
        block_of = {column: at for at, block in enumerate(features.blocks) for column in block}
        offered, fold_ranks = set(self.whole.offered), ranks.tolist()
        for column, label in enumerate(labels):
            original = features.copies.get(column)
            yield Column(
                label,
                self._fate(column) if column in offered else "excluded",
                self._q_values.get(column if original is None else original),
                tuple(fold_ranks[block_of[column]]) if column in block_of else (),
                None if original is None else labels[original],
            )

    def _fate(self, column: int) -> FateName:
        """If it is not chosen."""
        if column in self.identifiers:
            return "identifier"
        column = self._features.copies.get(column, column)
        if column in self._drifting:
            return "drifting"
        if column not in self._q_values:
            return "no signal" if np.ptp(self.whole.table.codes(column).codes) else "constant"
        is_related = self._q_values[column] < _FALSE_DISCOVERIES
        return "redundant" if is_related or column in self._helping else "no signal"

    @cached_property
    def _q_values(self) -> dict[int, float]:
        """By Benjamini and Hochberg. A column is charged for each of its readings."""
        tests: dict[int, list[float]] = {}
        for reading, test in self._features.tests.items():
            if reading.column not in self._drifting:  # for which the test does not hold
                tests.setdefault(reading.column, []).append(test)
        p_values = np.array([len(each) * math.exp(-max(0, *each)) for each in tests.values()])
        order = np.argsort(-p_values)
        q_values = np.minimum.accumulate(
            p_values[order] * len(order) / np.arange(len(order), 0, -1)
        )
        return dict(zip(tests, q_values[np.argsort(order)].clip(max=1).tolist(), strict=True))

    @cached_property
    def _drifting(self) -> set[int]:
        return set(self._features.columns_of(self.found.unlinked))

    @cached_property
    def _helping(self) -> set[int]:
        """The columns with other evidence than their own test."""
        readings = self._features.readings
        joint = {readings[at].column for each in self.found.interactions for at in each.columns}
        return joint.union(self._features.columns_of(self.found.linked))

    def _suspicious(self) -> tuple[Suspect, ...]:
        features, scores = self._features, dict[int, float]()
        found = suspects(features.problem, features.data.survival) if self.found.has_signal else {}
        for feature, score in found.items():
            column = features.readings[feature].column
            scores[column] = max(score, scores.get(column, 0))
        scores |= {
            copy: scores[first] for copy, first in features.copies.items() if first in scores
        }
        return tuple(Suspect(self.whole.table.labels[c], scores[c]) for c in sorted(scores))

    def _found_together(self) -> tuple[tuple[Hashable, ...], ...]:
        readings = self._features.readings
        sets = ({readings[at].column for at in each.columns} for each in self.found.interactions)
        return tuple(dict.fromkeys(self._names(sorted(each)) for each in sets if len(each) > 1))

    def _searched(self) -> tuple[Sweep, ...]:
        n_tests, n_columns = len(self._features.tests), len(self._q_values) + len(self._drifting)
        counts = {1: n_tests} | self.found.searched
        return tuple(Sweep(k, min(n, n_columns), n == n_tests) for k, n in counts.items())

    def _remarks(self, *, finished: bool) -> Iterator[str]:
        features, data = self._features, self._features.data
        if self._is_metric_blind:
            yield (
                f"There is signal, but by {Metric.of(self.curve.metric).name} no columns clearly "
                f"beat none, so the {self.plain.metric} set the size. Another metric may show it."
            )
        if len(features.problem.outcomes) > len(data.targets):
            yield "The order of the classes carries signal, so they were scored as numbers too."
        for place, numbers in data.numbers.items():
            if n_moved := np.count_nonzero(numbers != data.targets[place].values):
                yield (
                    f"Limited {counted(int(n_moved), 'extreme value')} of "
                    f"{self.given.y.labels[place]!r} to between {figure(numbers.min())} and "
                    f"{figure(numbers.max())}, in fitting and in R²."
                )
        if [each.n_classes for each in data.targets] == [0, 2] and data.numbers[0].min() >= 0:
            yield f"If these targets are a time and an event, use {setting('task', 'survival')}."
        yield from self._remarks_on_rows()
        yield from self._remarks_on_readings()
        if features.is_screened:
            n_held = self.curve.elimination.n_blocks
            yield f'The table is too wide to hold, so "all columns" are the likeliest {n_held:,}.'
        if not finished:
            yield "The search was ended early, so only linear models scored the smaller sets."

    def _remarks_on_rows(self) -> Iterator[str]:
        data = self._features.data
        if data.timeline and not isinstance(data.cv, list):
            yield data.timeline.note
        if data.timeline and not data.given_timeline:
            yield from restart_note(self.whole.table, data.offered)
        if self._drifting:
            names = listed(self._names(sorted(self._drifting)), 8)
            yield (
                "Left out, also from the score of all columns, what drifts without clearly moving "
                f"with the target: {names}. To use one, list it in {option('keep')!r}."
            )
        n_copies = data.n_rows - data.dependence.units.max() - 1
        if n_copies and data.groups is None and not (data.timeline or isinstance(data.cv, list)):
            yield (
                f"The table has {counted(int(n_copies), 'repeated row')}, exact or nearly so. "
                "Copies were held out together, so they do not flatter the scores."
            )
        if data.n_rows < self.whole.n_rows:
            yield f"Searched a sample of {data.n_rows:,} rows."

    def _remarks_on_readings(self) -> Iterator[str]:
        """On the leading columns that count for something other than their plain values."""
        plain, readings = self.plain, self._features.readings
        if not self.found.has_signal or not (size := plain.size_within(plain.tolerance)):
            return
        shares = plain.elimination.shares[min(k for k in plain.elimination.shares if k >= size)]
        chosen = self._features.columns_of(plain.elimination.rankings[-1][:size])
        by_column = np.bincount([each.column for each in readings], shares[: len(readings)])
        for reading, share in sorted(zip(readings, shares, strict=False)):
            if (
                reading.is_extra
                and reading.column in chosen
                and self._features.tests[reading] > _CLEAR
                and share > 0.1 * by_column[reading.column]
            ):
                name = repr(self.whole.table.labels[reading.column])
                yield (
                    f"The {reading.aspect} of {name} carries signal; derive it for your model."
                    if reading.is_cycle
                    else f"The numbers in {name} act as codes; model them as categories."
                )

    def _names_in_block(self, block: int) -> tuple[Hashable, ...]:
        return self._names(self._features.blocks[block])

    def _names(self, columns: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.whole.table.labels[column] for column in columns)
