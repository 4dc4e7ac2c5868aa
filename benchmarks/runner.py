"""Run benchmarks and print their tables: `python -m benchmarks.runner [AREA ...] [--quick]`.

An area is a module in `areas/` with `run(quick)`, which yields rows as dictionaries. Rows that
share the key "table" are printed together. A full run is also stored in `results/AREA.json`.
"""

import argparse
import json
from importlib import import_module
from itertools import groupby
from pathlib import Path
from pkgutil import iter_modules

from threadpoolctl import threadpool_limits

HERE = Path(__file__).parent
AREAS = [module.name for module in iter_modules([HERE / "areas"])]


def cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def markdown(rows):
    keys = [key for key in dict.fromkeys(key for row in rows for key in row) if key != "table"]
    lines = [keys, ["---"] * len(keys), *([cell(row.get(key)) for key in keys] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--quick", action="store_true", help="fewer and smaller problems")
    arguments = parser.parse_args()
    for area in arguments.areas or AREAS:
        module, rows = import_module(f"benchmarks.areas.{area}"), []
        with threadpool_limits(1):
            for title, group in groupby(module.run(arguments.quick), lambda row: row.get("table")):
                table = list(group)
                print(f"\n## {title or area}\n\n{markdown(table)}", flush=True)
                rows += table
        if not arguments.quick:
            (HERE / "results").mkdir(exist_ok=True)
            lines = ",\n".join(json.dumps(row, default=lambda value: value.item()) for row in rows)
            (HERE / f"results/{area}.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
