"""Sweep every set of bits for a parity that tells high residuals from low ones.

A set is a head and a tail that begins after the head ends. The parities of all the tails are
stored word by word, so one head meets them all in a loop that vectorises.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, pack, popcount
from fewest.core.executor import Executor
from fewest.core.jit import float_kernel, inner_kernel
from fewest.core.run import Deadline
from fewest.data.splits import Rows
from fewest.selection.binning import Floats

_WORK_PER_TASK = 2e8  # words
_COST_OF_HEAD = 200  # in tails; it also bounds the memory of a batch of heads
_BLOCK = 1024  # tails whose counts stay in the fastest cache


@dataclass(frozen=True)
class SplitBits:
    """Bits of the rows with high residuals, then of those with low ones.

    Attributes
    ----------
    words : ndarray of shape (n_bits, n_words)
    owners : ndarray of shape (n_bits,)
        The column of each bit, ascending. A set has at most one bit of a column.
    """

    words: Bits
    owners: Rows
    n_high: int
    n_low: int


def pack_sides(flags: NDArray[np.bool_], n_high: int) -> Bits:
    """Each side gets words of its own."""
    return np.hstack([pack(flags[:, :n_high]), pack(flags[:, n_high:])])


def strongest_parities(
    bits: SplitBits, order: int, n_best: int, executor: Executor, deadline: Deadline
) -> Rows:
    """The most telling sets of `order` bits, best first, with at most one for each head."""
    heads, tails = _sets(bits.owners, order - order // 2), _sets(bits.owners, order // 2)
    starts = np.searchsorted(bits.owners[tails[:, 0]], bits.owners[heads[:, -1]], side="right")
    heads, starts = heads[starts < len(tails)], starts[starts < len(tails)]
    if len(heads) == 0:
        return np.empty((0, order), dtype=np.intp)
    tail_words = _parities(bits, tails).T.copy()
    work = (len(tails) - starts + _COST_OF_HEAD).cumsum() * len(tail_words)
    cuts = np.searchsorted(work, np.arange(_WORK_PER_TASK, work[-1], _WORK_PER_TASK))
    batches = zip(np.split(heads, cuts), np.split(starts, cuts), strict=True)
    found = executor.map(partial(_sweep_batch, bits, tail_words, deadline), batches)
    strengths, partners = map(np.concatenate, zip(*found, strict=True))
    best = np.argsort(-strengths, kind="stable")[:n_best]
    best = best[strengths[best] > 0]
    return np.hstack([heads[best], tails[partners[best]]])


def _sets(owners: Rows, size: int) -> Rows:
    """Every ascending set of `size` bits of different columns, in lexical order."""
    sets = np.arange(len(owners))[:, None]
    next_column = np.searchsorted(owners, owners, side="right")
    for _ in range(size - 1):
        n_extensions = len(owners) - next_column[sets[:, -1]]
        added = np.arange(n_extensions.sum()) - (n_extensions.cumsum() - len(owners)).repeat(
            n_extensions
        )
        sets = np.column_stack([sets.repeat(n_extensions, axis=0), added])
    return sets


def _parities(bits: SplitBits, sets: Rows) -> Bits:
    words = bits.words[sets[:, 0]]
    for members in sets.T[1:]:
        words ^= bits.words[members]
    return words


def _sweep_batch(
    bits: SplitBits, tail_words: Bits, deadline: Deadline, batch: tuple[Rows, Rows]
) -> tuple[Floats, Rows]:
    heads, starts = batch
    strengths, partners = np.zeros(len(heads), np.float32), np.zeros(len(heads), np.intp)
    if not deadline.expired:
        head_words = _parities(bits, heads)
        _sweep(head_words, tail_words, starts, (bits.n_high, bits.n_low), strengths, partners)
    return strengths, partners


@inner_kernel
def _count_odd(head: Bits, tails: Bits, start: int, counts: NDArray[np.int64]) -> None:
    """For the tails from `start`, count the rows in which they differ from `head`."""
    for tail in range(len(counts)):
        counts[tail] = 0
    n_in_fours = len(head) - len(head) % 4
    for word in range(0, n_in_fours, 4):
        a, b, c, d = head[word], head[word + 1], head[word + 2], head[word + 3]
        first, second = tails[word, start:], tails[word + 1, start:]
        third, fourth = tails[word + 2, start:], tails[word + 3, start:]
        for tail in range(len(counts)):
            odd = popcount(a ^ first[tail]) + popcount(b ^ second[tail])
            counts[tail] += odd + popcount(c ^ third[tail]) + popcount(d ^ fourth[tail])
    for word in range(n_in_fours, len(head)):
        a, first = head[word], tails[word, start:]
        for tail in range(len(counts)):
            counts[tail] += popcount(a ^ first[tail])


@float_kernel
def _sweep(
    heads: Bits,
    tails: Bits,
    starts: Rows,
    sides: tuple[int, int],
    strengths: Floats,
    partners: Rows,
) -> None:
    """Find each head's best tail, by the two-sample test of the share of odd rows."""
    n_high_words, n_tails = (sides[0] + 63) // 64, tails.shape[1]
    per_high, per_low = np.float32(1 / sides[0]), np.float32(1 / sides[1])
    per_row = np.float32(1 / (sides[0] + sides[1]))
    high, low = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    scores = np.empty(_BLOCK, np.float32)
    for block in range(0, n_tails, _BLOCK):
        for head in range(len(heads)):
            start = max(block, starts[head])
            size = min(n_tails, block + _BLOCK) - start
            if size <= 0:
                continue
            _count_odd(heads[head, :n_high_words], tails[:n_high_words], start, high[:size])
            _count_odd(heads[head, n_high_words:], tails[n_high_words:], start, low[:size])
            best, n_better = strengths[head], 0
            for tail in range(size):
                odd_high, odd_low = np.float32(high[tail]), np.float32(low[tail])
                lead, share = (
                    odd_high * per_high - odd_low * per_low,
                    (odd_high + odd_low) * per_row,
                )
                scores[tail] = lead * lead / (share - share * share + per_high + per_low)
                n_better += scores[tail] > best
            for tail in range(size if n_better else 0):
                if scores[tail] > strengths[head]:
                    strengths[head], partners[head] = scores[tail], start + tail
