"""Try to improve the sets near the choice, by drops and swaps."""

from fewest.selection.judges.verdict import Verdict
from fewest.selection.pool import Pool
from fewest.selection.sample.likeness import rank_correlations
from fewest.selection.sample.trial import Columns
from fewest.selection.walk.ledger import Ledger

_FEW_BLOCKS = 12  # a larger set is left as it is
_MAX_ROUNDS = 4
_N_ENTRANTS, _N_LOOKALIKES = 2, 6
_ALIKE = 0.6  # squared rank correlation


def polish(ledger: Ledger, pool: Pool) -> None:
    """Try to better the chosen set and the next smaller one, while that gains more than luck.

    Drops come last, since those of the final set also tell what each of its columns adds.
    """
    for _ in range(_MAX_ROUNDS):
        chosen = ledger.race(ledger.chosen)
        size = ledger.rules.size(chosen.columns)
        if size > _FEW_BLOCKS:
            return
        _swap_lookalikes(ledger, pool, chosen)
        for verdict in (ledger.by_size.get(size), ledger.by_size.get(size - 1)):
            if verdict is not None and verdict.models:
                _swap_in_promising(ledger, pool, ledger.race(verdict))
        latest = ledger.chosen
        is_better = latest.score - chosen.score > latest.error_against(chosen)
        has_moved = is_better or ledger.rules.size(latest.columns) != size
        if not (has_moved or _finds_a_spare_block(ledger, latest)):
            return


def _finds_a_spare_block(ledger: Ledger, chosen: Verdict) -> bool:
    """Try the drops, the cheapest so far first, until one makes the choice smaller."""
    for block in sorted(
        ledger.rules.droppable(chosen.columns), key=lambda b: ledger.costs.get(b, 0)
    ):
        if chosen.without(block) not in ledger.scores:
            ledger.drop(chosen, block)
            if len(ledger.chosen.columns) < len(chosen.columns):
                return True
    return False


def _swap_lookalikes(ledger: Ledger, pool: Pool, verdict: Verdict) -> None:
    """A noisy copy can hold a place that belongs to its original."""
    others = [c for c in pool.verdict.columns if c not in verdict.columns]
    swaps = []
    for block in ledger.rules.droppable(verdict.columns):
        likeness = rank_correlations(pool.trial.columns.take([block[0], *others]), 0)[1:]
        swaps += [(alike, block, other) for alike, other in zip(likeness, others, strict=True)]
    for alike, block, other in sorted(swaps, reverse=True)[:_N_LOOKALIKES]:
        if alike > _ALIKE:
            swapped = ledger.rules.completed([*verdict.without(block), other])
            _enter_if_new(ledger, swapped, verdict)


def _swap_in_promising(ledger: Ledger, pool: Pool, verdict: Verdict) -> None:
    """Add what best explains the residuals, and then drop something else."""
    admitted = [column for column in pool.promising(verdict) if column in pool.verdict.columns]
    for entrant in admitted[:_N_ENTRANTS]:
        wider = _enter_if_new(ledger, ledger.rules.completed([*verdict.columns, entrant]), verdict)
        blocks = ledger.rules.droppable(verdict.columns)
        if wider and blocks and wider.score > verdict.score + ledger.negligible / 4:
            for block in sorted(blocks, key=(wider if wider.gains else pool.verdict).gain_of)[:3]:
                _enter_if_new(ledger, wider.without(block), verdict)


def _enter_if_new(ledger: Ledger, columns: Columns, like: Verdict) -> Verdict | None:
    return None if columns in ledger.scores else ledger.enter(columns, like.models)
