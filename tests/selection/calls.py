"""Short ways to run the selection job and to read its result."""

from fewest.selection.run import SelectOptions, run_select


def select(X, y, sample_weight=None, groups=None, time=None, **options):
    per_row = {"sample_weight": sample_weight, "groups": groups, "time": time}
    return run_select(X, y, SelectOptions(**options), **per_row)


def fates(result):
    return {each.column: each.fate for each in result.fates}
