"""Timing and summaries that every benchmark shares."""

from statistics import geometric_mean, median
from time import perf_counter

__all__ = ["geometric_mean", "once", "warm"]


def once(call):
    """The seconds that one call takes, and its answer."""
    start = perf_counter()
    answer = call()
    return perf_counter() - start, answer


def warm(call, budget=0.5):
    """The median seconds of the calls that fit in `budget` after a first one, and the answer.

    A first call of over five seconds is its own measure: warming up is a small share of it.
    """
    first, answer = once(call)
    if first > 5:
        return first, answer
    times = [once(call)[0]]
    while sum(times) < budget:
        times.append(once(call)[0])
    return median(times), answer
