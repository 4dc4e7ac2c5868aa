"""Shrink the pool to nothing a block at a time."""

from fewest.selection.judges.verdict import Verdict
from fewest.selection.sample.trial import Columns
from fewest.selection.walk.ledger import Ledger

_MANY_BLOCKS = 32  # above this, several are dropped at once
# Below the choice, sets only fill in the path: a drop that is no blunder will do.
_N_TRIES, _BLUNDER, _HANDFUL = 3, 2, 5


def descend(ledger: Ledger, start: Verdict, n_rows: int) -> None:
    """Enter sets of every size below `start`'s, each being the last without its least useful."""
    # Within these standard errors another try would only chase noise. With few rows the trees'
    # gains are a better guide than the scores.
    luck = 0.4 + 1.5 * 250 / (250 + n_rows)
    current, guide, raced_at = start, start, len(start.columns)
    while blocks := ledger.rules.droppable(current.columns):
        guide = current if current.gains else guide
        if len(blocks) > _MANY_BLOCKS:
            weakest = sorted(blocks, key=guide.gain_of)[: len(blocks) // 7]
            current = ledger.enter(set(current.columns).difference(*weakest))
            continue
        # Other columns make up for most of a dropped one, so its gain overstates its cost.
        scale = 0.1 * (current.score - ledger.nothing.score)
        estimates = {b: ledger.costs.get(b, scale * guide.gain_of(b)) for b in blocks}
        current = _drop_cheapest(ledger, current, estimates, luck)
        if 0 < len(current.columns) <= 0.7 * raced_at:
            # With fewer columns another model may do better.
            current, raced_at = ledger.race(current), len(current.columns)


def _drop_cheapest(
    ledger: Ledger, current: Verdict, estimates: dict[Columns, float], luck: float
) -> Verdict:
    """Costs mostly rise as a set shrinks, so stop once a measured one beats the older ones."""
    slack = 0.1 * max(ledger.negligible, ledger.best.score - current.score)
    is_past = ledger.rules.size(current.columns) < ledger.rules.size(ledger.chosen.columns)
    patience = _BLUNDER if is_past and len(estimates) > _HANDFUL else 1
    first, *others = sorted(estimates, key=estimates.__getitem__)[: _N_TRIES if is_past else None]
    best = ledger.drop(current, first)
    for block in others:
        allowed = patience * (max(0, estimates[block]) + slack) + luck * best.error_against(current)
        if current.score - best.score <= allowed:
            break
        best = max(best, ledger.drop(current, block), key=lambda verdict: verdict.score)
    return best
