"""ID3 as in a textbook."""

from collections import Counter
from math import log


def entropy_times_rows(labels):
    return -sum(n * log(n / len(labels)) for n in Counter(labels).values())


def label_counts(rows, labels, query):
    """The labels at the node where `query` stops."""

    def left(column):
        values = {row[column] for row in rows}
        parts = ([p for r, p in zip(rows, labels, strict=True) if r[column] == v] for v in values)
        return round(sum(map(entropy_times_rows, parts)), 7)

    varying = [j for j in range(len(query)) if len({row[j] for row in rows}) > 1]
    if len(set(labels)) > 1 and varying:
        column = min(varying, key=left)
        if same := [i for i, row in enumerate(rows) if row[column] == query[column]]:
            return label_counts([rows[i] for i in same], [labels[i] for i in same], query)
    return Counter(labels)
