"""Right-censored targets: reading them, turning them into numbers, and Harrell's C."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError
from fewest.core.jit import float_kernel
from fewest.data.splits import Rows
from fewest.data.table import ArrayTable, Table
from fewest.selection.binning import Floats


def is_structured(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def time_and_event(records: NDArray[Any]) -> Table:
    """The fields of scikit-survival's array, in which the event is the Boolean one."""
    names = sorted(records.dtype.names or (), key=lambda name: records[name].dtype == bool)
    if len(names) != 2 or records[names[1]].dtype != bool:
        raise InputError("y is a structured array; give it a Boolean event and a numeric time.")
    return ArrayTable(np.column_stack([records[name] for name in names]).astype(float), names)


@dataclass(frozen=True)
class Survival:
    """How long each row was followed, and whether that ended in the event."""

    durations: Floats
    events: NDArray[np.bool_]

    @staticmethod
    def of(y: Table) -> "Survival":
        if y.n_columns != 2 or y.kind(0) != "number":
            raise InputError(
                "A survival target has two columns: a length of time, then the event. In the "
                "command, give --target TIME --event EVENT."
            )
        name, coded = y.labels[1], y.codes(1)
        if y.kind(1) not in ("number", "boolean") or not {*coded.levels.tolist()} <= {0, 1}:
            raise InputError(
                f"The event {name!r} holds {', '.join(map(str, coded.levels[:4]))}; give an "
                "event column of 1 or true where it happened, and 0 or false where it did not. "
                "The time comes first."
            )
        if not y.numbers(1).any():
            raise InputError(f"The event {name!r} never happens; give some rows in which it does.")
        return Survival(y.numbers(0), y.numbers(1) > 0)

    def take(self, rows: Rows) -> "Survival":
        return Survival(self.durations[rows], self.events[rows])

    @property
    def records(self) -> NDArray[Any]:
        """As scikit-survival takes them."""
        rows = zip(self.events, self.durations, strict=True)
        return np.array([*rows], dtype=[("event", bool), ("time", float)])

    def residuals(self, weights: Floats) -> Floats:
        """Deviance residuals, which weigh events against those expected and rise with the risk."""
        moments = np.unique(self.durations, return_inverse=True)[1]
        at_risk = np.bincount(moments, weights)[::-1].cumsum()[::-1]
        hazards = np.bincount(moments, weights * self.events) / at_risk
        expected = hazards.cumsum()[moments]
        excess = self.events - expected
        deviances = -2 * (excess + self.events * np.log(expected.clip(1e-12)))
        return np.sign(excess) * np.sqrt(deviances.clip(0))

    def concordance(self, risks: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """For each row, the weight of its pairs that are in the right order, and of all of them."""
        order = np.lexsort((~self.events, self.durations))
        durations, events = self.durations[order], self.events[order]
        # An event is compared with the rows that outlast it, and those censored at its moment.
        keys = 2 * np.searchsorted(durations, durations) + ~events
        starts = np.where(events, np.searchsorted(keys, keys, side="right"), len(keys))
        pairs = np.zeros((2, len(keys)))
        _count_pairs(risks[order].astype(float), weights[order].astype(float), starts, pairs)
        concordant, comparable = pairs[:, np.argsort(order)] * weights
        return concordant, comparable


@float_kernel
def _count_pairs(risks: Floats, weights: Floats, starts: Rows, pairs: Floats) -> None:
    for row in range(len(risks)):
        others, theirs = risks[starts[row] :], weights[starts[row] :]
        concordant, comparable = pairs[0, starts[row] :], pairs[1, starts[row] :]
        risk, weight, n_right, n_pairs = risks[row], weights[row], 0.0, 0.0
        for other in range(len(others)):
            right = (risk > others[other]) + 0.5 * (risk == others[other])
            concordant[other] += right * weight
            comparable[other] += weight
            n_right, n_pairs = n_right + right * theirs[other], n_pairs + theirs[other]
        pairs[0, row] += n_right
        pairs[1, row] += n_pairs
