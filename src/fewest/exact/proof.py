"""Write the conflicts behind a lower bound as an integer program, for any solver to confirm."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import members_of
from fewest.core.run import Deadline
from fewest.core.wording import listed, shortened
from fewest.data.bins import edge_texts
from fewest.data.coder import Unit
from fewest.exact.search.hitting import HittingSpace
from fewest.exact.search.loop import Schedule
from fewest.exact.search.pool import demands_of
from fewest.exact.search.rows import Pairs
from fewest.exact.solution import ExactProblem
from fewest.io.writer import check_destination, replacing

_ABOUT = (
    "\\ A variable is 1 if its column is chosen. Rows A and B, counted from 0, have different\n"
    "\\ targets, and the constraint rows_A_B lists those of these columns that tell them apart.\n"
    "\\ A column that is cut does so only if a cut lies between their values, or one is missing."
)


@dataclass(frozen=True)
class Proof:
    """What it takes to show `lower_bound` again. Few ask for it, so no search keeps its own."""

    problem: ExactProblem
    lower_bound: int
    units: list[Unit]
    labels: tuple[Hashable, ...]
    edges: dict[int, NDArray[Any]]
    prices: NDArray[np.float64]
    row_positions: NDArray[np.intp]

    def write(self, path: Path) -> None:
        check_destination(path, ())
        with replacing(path) as stream:
            stream.writelines(f"{line}\n".encode() for line in self._lines())

    def _lines(self) -> Iterator[str]:
        problem, variables = self.problem, [f"x{unit[0]}" for unit in self.units]
        yield _ABOUT
        if len(problem.rows.known):
            unless = ", unless too few known values do" * problem.rows.missing_separates
            yield f"\\ But here a missing value tells no rows apart{unless}."
        for unit in self.units:
            yield f"\\ x{unit[0]} is {shortened(listed([self.labels[c] for c in unit]), 200)}"
            for column in filter(self.edges.__contains__, unit):
                cuts = " ".join(edge_texts(self.edges[column])) or "no value"
                yield from (f"\\   column {column} is cut after {some}" for some in wrap(cuts))
        terms = [f"{price:.17g} {x}" for price, x in zip(self.prices, variables, strict=False)]
        yield from ("Minimize", _sum("total", terms, ""), "Subject To")
        for place in (kept := members_of(problem.rows.kept)):
            yield f" keep_{variables[place]}: {variables[place]} >= 1"
        if problem.max_size < len(variables) - len(kept) and np.ptp(problem.costs):
            yield _sum("max_size", variables, f"<= {problem.max_size + len(kept)}")
        rows = problem.merged.distinct
        written: set[object] = set()
        demands = demands_of(rows._replace(kept=0 * rows.kept), self._pairs())
        for pair, conflict, need in zip(
            demands.pairs.tolist(), demands.pool.T, demands.needs, strict=True
        ):
            if (key := conflict.tobytes()) not in written:
                written.add(key)
                a, b = np.sort(self.row_positions[[*problem.merged.differently_labelled(*pair)]])
                name = f"rows_{a}_{b}" + "_again" * ((a, b) in written)
                written.add((a, b))
                yield _sum(name, [variables[c] for c in members_of(conflict)], f">= {need}")
        yield from ("Binary", *wrap(" ".join(variables), 100), "End")

    def _pairs(self) -> Pairs:
        def stop_at_the_bound(lower: int, upper: int | None) -> None:
            if lower >= self.lower_bound:
                run.deadline.cancel()

        run = Schedule(Deadline(), on_bounds=stop_at_the_bound)
        search = replace(self.problem, lower_bound=0).without_copies()[0].search(run)
        search.solve()
        assert isinstance(search.space, HittingSpace)
        return np.concatenate(search.space.pairs)


def _sum(name: str, terms: list[str], end: str) -> str:
    """Some readers take only short lines."""
    lines = [" + ".join(terms[start : start + 8]) for start in range(0, len(terms), 8)]
    return f" {name}: " + "\n  + ".join(lines) + f" {end}".rstrip()
