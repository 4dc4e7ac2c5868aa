"""Find the inputs that a black box depends on, by asking it (Blum, Hellerstein, Littlestone)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError

Point = NDArray[np.int64]


@dataclass(frozen=True)
class RelevantInputs:
    """The inputs shown to matter.

    Attributes
    ----------
    inputs : tuple of int
    witnesses : dict
        For each of them, two points that differ only there and get different answers.
    n_probe_calls, n_search_calls : int
        The calls spent on random probes, and on narrowing a difference down to one input.
    """

    inputs: tuple[int, ...]
    witnesses: dict[int, tuple[Point, Point]]
    n_probe_calls: int
    n_search_calls: int


def relevant_inputs(
    function: Callable[[Point], Any],
    n_inputs: int,
    *,
    n_levels: int | Sequence[int] = 2,
    n_probes: int = 1000,
    random_state: Any = 0,
) -> RelevantInputs:
    """Find the inputs on which a deterministic function of discrete inputs depends.

    A probe asks about two random points that agree on the inputs found so far. If the answers
    differ, halving the points' difference finds one more input in about log2(n_inputs) calls.

    Every input returned matters. One that rarely does can be missed: if redrawing it changes the
    answer at a share p of all points, with probability at most (1 - p / 2) ** n_probes.

    Parameters
    ----------
    function : callable
        Takes an integer array of shape (n_inputs,).
    n_inputs : int
    n_levels : int or one int per input, default 2
        An input takes the values from 0 to `n_levels - 1`.
    n_probes : int, default 1000
        Stop after this many probes in a row have shown nothing.
    random_state : int, Generator or None, default 0

    Examples
    --------
    >>> import fewest
    >>> fewest.relevant_inputs(lambda x: x[2] ^ x[7], n_inputs=10).inputs
    (2, 7)
    """
    if n_inputs < 1 or np.size(n_levels) not in (1, n_inputs) or np.min(n_levels) < 1:
        raise InputError("Give n_inputs from 1 up, and one positive n_levels for all or for each.")
    rng = np.random.default_rng(random_state)
    witnesses: dict[int, tuple[Point, Point]] = {}
    n_quiet = n_probe_calls = n_search_calls = 0
    while n_quiet < n_probes and len(witnesses) < n_inputs:
        point, other = rng.integers(0, n_levels, (2, n_inputs))
        other[list(witnesses)] = point[list(witnesses)]
        answer = function(point.copy())
        n_quiet, n_probe_calls = n_quiet + 1, n_probe_calls + 2
        if _same(function(other.copy()), answer):
            continue
        while len(differing := np.flatnonzero(point != other)) > 1:
            between, half = point.copy(), differing[: len(differing) // 2]
            between[half] = other[half]
            same = _same(function(between.copy()), answer)
            point, other = (between, other) if same else (point, between)
            n_search_calls += 1
        if not len(differing) or not _same(function(point.copy()), answer):
            raise InputError("The function gave two answers at one point; make it deterministic.")
        witnesses[int(differing[0])] = (point, other)
        n_quiet, n_search_calls = 0, n_search_calls + 1
    return RelevantInputs(tuple(sorted(witnesses)), witnesses, n_probe_calls, n_search_calls)


def _same(answer: Any, other: Any) -> bool:
    """NaN is an answer like any other."""
    a, b = np.asarray(answer), np.asarray(other)
    return a.shape == b.shape and bool(((a == b) | ((a != a) & (b != b))).all())
