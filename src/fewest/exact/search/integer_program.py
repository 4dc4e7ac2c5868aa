"""Hand the known conflicts to HiGHS, whose cutting planes bound some problems far better."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, pack, unpack
from fewest.core.run import Deadline
from fewest.exact.search.pool import members_in, sizes_of

MAX_TOTAL_COST = 10**7
"""Beyond this, the solver's tolerances could hide a difference of one."""
_TOLERANCE = 1e-8  # of a bound, before it is rounded up
_FEW_MEMBERS, _MANY_CONFLICTS = 3000, 512


def solve_program(
    pool: Bits,
    needs: NDArray[np.int64],
    costs: NDArray[np.int64],
    start: Bits,
    n_nodes: int,
    deadline: Deadline,
) -> tuple[int, Bits]:
    """A cost that it takes to hit each conflict as often as it needs, and the best set found.

    HiGHS starts from `start` if that is such a set.
    """
    if not len(needs):
        return 0, np.zeros_like(start)
    import highspy

    conflicts, columns = members_in(pool)
    used, members = np.unique(columns, return_inverse=True)
    starts, ones = np.searchsorted(conflicts, np.arange(len(needs))), np.ones(len(members))
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    options = {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0, "mip_max_nodes": n_nodes}
    # Its heuristics cost more than a trivial program, and on a large one the walk does better.
    for heuristic in ("rins", "rens", "root_reduced_cost", "feasibility_jump"):
        options[f"mip_heuristic_run_{heuristic}"] = (
            len(ones) > _FEW_MEMBERS and len(needs) < _MANY_CONFLICTS
        )
    for name, value in (options | {"time_limit": deadline.remaining}).items():
        solver.setOptionValue(name, value)
    solver.addVars(len(used), np.zeros(len(used)), np.ones(len(used)))
    solver.changeColsCost(len(used), np.arange(len(used)), costs[used])
    solver.addRows(len(needs), needs, np.full(len(needs), np.inf), len(ones), starts, members, ones)
    solver.changeColsIntegrality(len(used), np.arange(len(used)), np.ones(len(used), np.uint8))
    if (sizes_of(pool & start[:, None]) >= needs).all():
        solver.setSolution(len(used), np.arange(len(used)), unpack(start, len(costs))[used] * 1.0)
    solver.cbMipInterrupt += lambda event: event.interrupt(deadline.expired)
    # In a thread of its own, it neither meets the caller's HiGHS settings nor holds up Ctrl-C.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(solver.run).result()
    info, solution = solver.getInfo(), solver.getSolution()
    if not solution.value_valid:
        return 0, start
    chosen = np.zeros(len(costs), dtype=bool)
    chosen[used] = np.array(solution.col_value) > 0.5
    return math.ceil(max(0, info.mip_dual_bound) * (1 - _TOLERANCE) - 1e-4), pack(chosen)
