"""Shrink the pool to nothing a block at a time, then try to improve the sets near the choice."""

from fewest.selection.ledger import Ledger
from fewest.selection.likeness import rank_correlations
from fewest.selection.pool import Pool
from fewest.selection.trial import Columns
from fewest.selection.verdict import Verdict

_MANY_BLOCKS = 32  # above this, several are dropped at once
_FEW_BLOCKS = 12  # up to this, polishing tries every drop
_HANDFUL, _N_TRIES, _BLUNDER = 5, 3, 2
_LUCK = 0.5  # standard errors, within which another try would only chase noise
_MAX_ROUNDS = 3
_N_ENTRANTS, _N_LOOKALIKES = 2, 6
_ALIKE = 0.6  # squared rank correlation


def descend(ledger: Ledger, start: Verdict) -> None:
    """Enter sets of every size below `start`'s, each being the last without its least useful."""
    current, raced_at = start, len(start.columns)
    costs: dict[Columns, float] = {}
    gains = dict(start.gains)
    while blocks := ledger.rules.droppable(current.columns):
        gains.update(current.gains)
        # Other columns make up for most of a dropped one, so its gain overstates its cost.
        scale = 0.1 * (current.score - ledger.nothing.score)
        guesses = {block: scale * sum(gains.get(c, 0) for c in block) for block in blocks}
        if len(blocks) > _MANY_BLOCKS:
            weakest = sorted(blocks, key=guesses.__getitem__)[: len(blocks) // 7]
            current = ledger.enter(set(current.columns).difference(*weakest))
        else:
            estimates = {block: costs.get(block, guesses[block]) for block in blocks}
            current = _drop_cheapest(ledger, current, estimates, costs)
            if 0 < len(current.columns) <= 0.7 * raced_at:
                # With fewer columns another model may do better.
                current, raced_at = ledger.race(current), len(current.columns)


def _drop_cheapest(
    ledger: Ledger, current: Verdict, estimates: dict[Columns, float], costs: dict[Columns, float]
) -> Verdict:
    """Costs mostly rise as a set shrinks, so stop once a measured one beats the older ones."""
    slack = 0.1 * max(ledger.negligible, ledger.best.score - current.score)
    # Sets below the choice only fill in the path, so any drop that is no blunder will do.
    is_past = ledger.rules.size(current.columns) < ledger.rules.size(ledger.chosen.columns)
    patience = _BLUNDER if is_past and len(estimates) > _HANDFUL else 1
    best: Verdict | None = None
    for block in sorted(estimates, key=estimates.__getitem__)[: _N_TRIES if is_past else None]:
        if best is not None:
            allowed = patience * (max(0, estimates[block]) + slack)
            if current.score - best.score <= allowed + _LUCK * best.error_against(current):
                break
        verdict = ledger.enter(set(current.columns).difference(block), current.models)
        costs[block] = current.score - verdict.score
        if best is None or verdict.score > best.score:
            best = verdict
    assert best is not None
    return best


def polish(ledger: Ledger, pool: Pool) -> None:
    """Try to better the chosen set and the next smaller one, for as long as the choice moves."""
    for _ in range(_MAX_ROUNDS):
        chosen = ledger.race(ledger.chosen)
        size = ledger.rules.size(chosen.columns)
        if size > _FEW_BLOCKS:
            return
        _swap_lookalikes(ledger, pool, chosen)
        for block in ledger.rules.droppable(chosen.columns):
            _enter_if_new(ledger, without(chosen.columns, block), chosen)
        for verdict in (ledger.by_size.get(size), ledger.by_size.get(size - 1)):
            if verdict is not None and verdict.models:
                _swap_in_promising(ledger, pool, ledger.race(verdict))
        if ledger.chosen.columns == chosen.columns:
            return


def without(columns: Columns, block: Columns) -> Columns:
    return tuple(column for column in columns if column not in block)


def _swap_lookalikes(ledger: Ledger, pool: Pool, verdict: Verdict) -> None:
    """A noisy copy can hold a place that belongs to its original."""
    others = [c for c in pool.verdict.columns if c not in verdict.columns]
    swaps = []
    for block in ledger.rules.droppable(verdict.columns):
        likeness = rank_correlations(pool.trial.columns.take([block[0], *others]), 0)[1:]
        swaps += [(alike, block, other) for alike, other in zip(likeness, others, strict=True)]
    for alike, block, other in sorted(swaps, reverse=True)[:_N_LOOKALIKES]:
        if alike > _ALIKE:
            swapped = ledger.rules.completed([*without(verdict.columns, block), other])
            _enter_if_new(ledger, swapped, verdict)


def _swap_in_promising(ledger: Ledger, pool: Pool, verdict: Verdict) -> None:
    """Add what best explains the residuals, and then drop something else."""
    admitted = [column for column in pool.promising(verdict) if column in pool.verdict.columns]
    for entrant in admitted[:_N_ENTRANTS]:
        wider = _enter_if_new(ledger, ledger.rules.completed([*verdict.columns, entrant]), verdict)
        blocks = ledger.rules.droppable(verdict.columns)
        if wider and blocks and wider.score > verdict.score + ledger.negligible / 4:
            for block in sorted(blocks, key=(wider if wider.gains else pool.verdict).gain_of)[:3]:
                _enter_if_new(ledger, without(wider.columns, block), verdict)


def _enter_if_new(ledger: Ledger, columns: Columns, like: Verdict) -> Verdict | None:
    return None if columns in ledger.scores else ledger.enter(columns, like.models)
