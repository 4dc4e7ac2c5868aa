"""Timing and summaries that every benchmark shares."""

import multiprocessing
import os
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter

__all__ = ["SEED", "geometric_mean", "once", "peak_megabytes", "warm", "within"]

SEED = int(os.environ.get("FEWEST_SEED", "73000"))
"""The first seed of every generated problem. Tune on others, so that this one stays a fair test."""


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


def within(limit, call):
    """`once(call)` in a child process, or `limit` and None if it has not answered by then."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(callable, (call,))  # loads its modules, off the clock
        try:
            return pool.apply_async(once, (call,)).get(limit)
        except multiprocessing.TimeoutError:
            return limit, None


def peak_megabytes():
    """The most memory that this process has held."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000
