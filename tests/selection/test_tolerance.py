import numpy as np
import pytest

from fewest.selection.judges.verdict import Verdict
from fewest.selection.path import Step, choose
from fewest.selection.walk.tolerance import Prices, automatic_tolerance


def chosen_size(scores, hidden=(), luck=0.0):
    """`scores` are by size, and each has an independent error of about `luck`."""
    noise = np.random.default_rng(0).normal(0, luck / 10, (len(scores), 100))
    parts = noise - noise.mean(axis=1, keepdims=True) + np.array(scores)[:, None] / 100
    by_size = {size: Verdict(tuple(range(size)), row) for size, row in enumerate(parts)}
    steps = [Step(size, v.columns, v.score, v.error) for size, v in by_size.items()]
    return choose(steps, automatic_tolerance(by_size, Prices(max(scores), set(hidden))), None).size


@pytest.mark.parametrize(
    ("scores", "options", "size"),
    [
        ([0], {}, 0),
        ([0, -0.1], {}, 0),
        ([0, 0.5, 0.8, 0.805, 0.81], {}, 2),
        ([0, 0, 0, 0.6, 0.59], {}, 3),
        ([0, 0.01, 0.02], {}, 2),
        ([0, 0.5, 0.55], {}, 2),
        ([0, 0.5, 0.55], {"luck": 0.08}, 1),
        ([0, 0.8, 0.8, 0.8, 0.83], {}, 1),
        ([0, 0.8, 0.8, 0.8, 0.83], {"hidden": (1, 2, 3)}, 4),
        (np.linspace(0, 0.9, 101), {}, 100),
    ],
)
def test_columns_must_earn_their_price_by_more_than_luck(scores, options, size):
    assert chosen_size(scores, **options) == size
