"""The automatic tolerance: more columns must earn their price, and by more than luck.

The price of a column falls as the set grows, since the fifth column burdens a model more than
the fiftieth. Prices are shares of a stake that the judge names, about the score that the columns
explain.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np

from fewest.selection.judges.verdict import Verdict

FIRST_PRICE = 0.02
_PRICE_TIMES_SIZE = 0.075
# A column that works only in an interaction earns nothing alone, so the members share one price.
_PRICE_OF_HIDDEN = 1 / 3
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Prices:
    stake: float
    hidden: Set[int]

    def between(self, small: tuple[int, Verdict], large: tuple[int, Verdict]) -> float:
        """The gain that would justify the larger of two (size, verdict) pairs."""
        sizes = np.arange(small[0], large[0]) + 1
        added = set(large[1].columns).difference(small[1].columns)
        discount = sum(_PRICE_OF_HIDDEN if c in self.hidden else 1 for c in added) / len(added)
        price = self.stake * discount * np.minimum(FIRST_PRICE, _PRICE_TIMES_SIZE / sizes).sum()
        return max(float(price), large[1].error_against(small[1]), _ROUNDING)


def automatic_tolerance(by_size: Mapping[int, Verdict], prices: Prices) -> float:
    """A tolerance that admits the first set which no larger one is worth its price over."""
    path = sorted(by_size.items())
    best = max(verdict.score for _, verdict in path)
    least_refused = np.inf
    for place, small in enumerate(path):
        shortfall = best - small[1].score
        better = [large for large in path[place + 1 :] if large[1].score > small[1].score]
        allowance = np.inf if better else FIRST_PRICE * prices.stake
        for large in better:
            allowance = min(allowance, best - large[1].score + prices.between(small, large))
            if allowance < shortfall:
                break
        if shortfall <= allowance and shortfall < least_refused:
            return max(shortfall, min(allowance, (shortfall + least_refused) / 2))
        least_refused = min(least_refused, shortfall)
    return 0.0
