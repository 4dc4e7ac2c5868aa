"""Determinations by their definition: try every subset on every pair of rows."""

from collections import Counter, defaultdict
from itertools import combinations


def conflicts(X, y):
    pairs = combinations(zip(X.tolist(), y.tolist(), strict=True), 2)
    differing = (
        frozenset(j for j in range(len(a)) if a[j] != b[j]) for (a, p), (b, q) in pairs if p != q
    )
    return set(differing) - {frozenset()}


def errors(X, y, columns):
    groups = defaultdict(Counter)
    for row, label in zip(X.tolist(), y.tolist(), strict=True):
        groups[tuple(row[j] for j in columns)][label] += 1
    return sum(labels.total() - max(labels.values()) for labels in groups.values())


def determining_sets(X, y, keep=(), max_errors=0, max_size=None):
    everything = range(X.shape[1])
    sizes = range((X.shape[1] if max_size is None else max_size) + 1)
    subsets = [s for k in sizes for s in combinations(everything, k) if set(keep) <= set(s)]
    if max_errors:
        allowed = errors(X, y, everything) + max_errors
        return [s for s in subsets if errors(X, y, s) <= allowed]
    to_hit = conflicts(X, y)
    return [s for s in subsets if not any(conflict.isdisjoint(s) for conflict in to_hit)]


def minimal(sets, keep=()):
    known = set(sets)

    def has_spare(columns):
        return any(tuple(c for c in columns if c != j) in known for j in set(columns) - set(keep))

    return sorted(columns for columns in sets if not has_spare(columns))


def cheapest(sets, costs=None):
    def cost(columns):
        return len(columns) if costs is None else sum(costs[j] for j in columns)

    least = min(map(cost, sets), default=None)
    return sorted(columns for columns in sets if cost(columns) == least)


def vertex_cover_size(edges):
    """A cover has either the busiest vertex or all its neighbours."""
    if not edges:
        return 0
    ((vertex, _),) = Counter(end for edge in edges for end in edge).most_common(1)
    neighbours = {a + b - vertex for a, b in edges if vertex in (a, b)}
    return min(
        len(taken) + vertex_cover_size([edge for edge in edges if taken.isdisjoint(edge)])
        for taken in ({vertex}, neighbours)
    )


def demands(X, y, missing_as="auto", min_separation=1, units=None):
    """For each pair of rows, the units in which they differ and how many of those a set needs."""
    units = units or [(j,) for j in range(X.shape[1])]
    rows, found = [[v if v == v else None for v in row] for row in X.tolist()], set()
    readings = {"auto": (True, False), "value": (True,), "unknown": (False,)}[missing_as]
    for (a, p), (b, q) in combinations(zip(rows, y.tolist(), strict=True), 2):
        for as_value in readings if p != q else ():
            differs = [
                u != v and (as_value or None not in (u, v)) for u, v in zip(a, b, strict=True)
            ]
            differing = frozenset(
                k for k, unit in enumerate(units) if any(differs[j] for j in unit)
            )
            found.add((differing, min(min_separation, len(differing))))
    return found


def separating_sets(demanded, n_units, keep=()):
    subsets = (s for k in range(n_units + 1) for s in combinations(range(n_units), k))
    return [
        s
        for s in subsets
        if set(keep) <= set(s) and all(len(units.intersection(s)) >= n for units, n in demanded)
    ]
