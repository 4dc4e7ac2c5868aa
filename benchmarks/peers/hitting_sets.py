"""Three solvers for the smallest set, each fed small violated conflicts in batches.

All start from a greedy set, and stop as soon as their lower bound reaches it. Each returns the
size that it proved, or None at the time limit.
"""

import multiprocessing
from time import perf_counter

import numpy as np

BATCH = 200
NEIGHBOURS = 3


class Oracle:
    """Finds the conflicts that a set misses, by sorting hashes of the distinct rows."""

    def __init__(self, X, y):
        self.salts = np.random.default_rng(0).integers(1, 2**62, X.shape[1])
        _, firsts, copies = np.unique(X @ self.salts, return_index=True, return_inverse=True)
        self.y = y[firsts].astype(np.int64)
        contradicted = copies[self.y[copies] != y]
        self.y[contradicted] = -1 - contradicted
        self.X = X[firsts].astype(np.min_scalar_type(X.max()))
        self.salted = np.ascontiguousarray((X[firsts] * self.salts).T)

    def missed(self, columns):
        """The smallest distinct conflicts among near neighbours in each group, as flags."""
        keys = self.salted[list(columns)].sum(axis=0)
        order = np.argsort(keys)
        keys, y, rows, others = keys[order], self.y[order], [], []
        for lag in range(1, NEIGHBOURS + 1):
            clash = np.flatnonzero((keys[lag:] == keys[:-lag]) & (y[lag:] != y[:-lag]))[:5000]
            rows.append(order[clash])
            others.append(order[clash + lag])
        differing = self.X[np.concatenate(rows)] != self.X[np.concatenate(others)]
        differing = differing[np.argsort(differing.sum(axis=1), kind="stable")[: 5 * BATCH]]
        _, firsts = np.unique(differing @ self.salts, return_index=True)
        return differing[np.sort(firsts)[:BATCH]]

    def greedy(self):
        """A determining set, and the conflicts met on the way."""
        chosen, seen = [], [np.empty((0, self.X.shape[1]), dtype=bool)]
        while len(unhit := self.missed(chosen)):
            seen.append(unhit)
            while len(unhit):
                chosen.append(int(unhit.sum(axis=0).argmax()))
                unhit = unhit[~unhit[:, chosen[-1]]]
        return chosen, np.concatenate(seen)


class Hitman:
    def __init__(self, n_columns):
        from pysat.examples.hitman import Hitman

        self.solver = Hitman(solver="g4", htype="sorted")

    def add(self, conflict):
        self.solver.hit(conflict)

    def solve(self, lower, upper):
        return self.solver.get()


class HiGHS:
    def __init__(self, n_columns):
        self.n_columns, self.conflicts = n_columns, []

    def add(self, conflict):
        self.conflicts.append(conflict)

    def solve(self, lower, upper):
        from scipy.optimize import Bounds, LinearConstraint, milp
        from scipy.sparse import csr_array

        ones, members = np.ones(self.n_columns), np.concatenate(self.conflicts)
        starts = np.cumsum([0, *map(len, self.conflicts)])
        matrix = csr_array((np.ones(len(members)), members, starts), (len(starts) - 1, len(ones)))
        found = milp(
            ones, constraints=LinearConstraint(matrix, lb=1), integrality=ones, bounds=Bounds(0, 1)
        )
        return np.flatnonzero(found.x > 0.5).tolist()


class CPSAT:
    def __init__(self, n_columns):
        from ortools.sat.python import cp_model

        self.model, self.solver = cp_model.CpModel(), cp_model.CpSolver()
        self.solver.parameters.num_workers = 1
        self.flags = [self.model.new_bool_var("") for _ in range(n_columns)]
        self.model.minimize(sum(self.flags))

    def add(self, conflict):
        self.model.add_bool_or([self.flags[column] for column in conflict])

    def solve(self, lower, upper):
        self.model.add_linear_constraint(sum(self.flags), lower, upper)
        self.solver.solve(self.model)
        return [column for column, flag in enumerate(self.flags) if self.solver.value(flag)]


SOLVERS = {"Hitman": Hitman, "HiGHS": HiGHS, "CP-SAT": CPSAT}


def smallest_size(solver_type, X, y):
    oracle, solver, lower = Oracle(X, y), solver_type(X.shape[1]), 0
    greedy, conflicts = oracle.greedy()
    while len(conflicts) and lower < len(greedy):
        for conflict in conflicts:
            solver.add(np.flatnonzero(conflict).tolist())
        candidate = solver.solve(lower, len(greedy))
        lower = len(candidate)
        conflicts = oracle.missed(candidate) if lower < len(greedy) else ()
    return lower


def timed_size(name, X, y, time_limit):
    """Warm seconds and size. The solver runs in a child, since not all of them heed a limit."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_report_runs, args=(name, X, y, sender))
    child.start()
    sender.close()
    receiver.recv()
    runs = []
    while len(runs) < 5 and sum(run[0] for run in runs) < 1 and receiver.poll(time_limit):
        runs.append(receiver.recv())
    child.kill()
    child.join()
    return min(runs, default=(time_limit, None))


def _report_runs(name, X, y, sender):
    smallest_size(SOLVERS[name], np.eye(3, dtype=int), np.arange(3))
    sender.send("warm")
    while True:
        start = perf_counter()
        size = smallest_size(SOLVERS[name], X, y)
        sender.send((perf_counter() - start, size))
