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
