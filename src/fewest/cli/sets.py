"""`fewest exact --list`, `--count` and `--core`."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from fewest.cli.data import Data
from fewest.cli.options import Enumeration
from fewest.cli.status import running_job, tell
from fewest.core.wording import printable
from fewest.exact.determinations import Determinations
from fewest.exact.setup import ExactOptions, Names
from fewest.io.stored import FORMAT_VERSION


def print_sets(data: Data, options: ExactOptions, asked: Enumeration, *, as_json: bool) -> None:
    """Print a count, the core, or the sets as they are found, one to a line."""
    with running_job("Searching") as progress:
        sets = Determinations(data.X, data.y, options, progress=progress)
        answer: dict[str, Any]
        if asked.core:
            answer = {"core": sets.core()}
        elif asked.count:
            count = sets.count_smallest() if asked.count == "smallest" else sets.count_minimal()
            answer = {"kind": asked.count, "count": count}
        else:
            answer = {"kind": asked.listed}
            found = sets.smallest() if asked.listed == "smallest" else sets.minimal()
            # The wait is mostly for the first set, and the progress line must go before it prints.
            found = chain(list(islice(found, 1)), found)
    for note in sets.notes:
        tell(note)

    about = {"rows": sets.rows, "notes": sets.notes, "input": data.describe()}
    head = {"format_version": FORMAT_VERSION, "job": "sets", **about, **answer}
    if as_json:
        sys.stdout.writelines(_streamed(head, found) if asked.listed else [json.dumps(head), "\n"])
    elif asked.count:
        print(answer["count"])
    else:
        sys.stdout.writelines(_lines(found if asked.listed else [answer["core"]], data.X.columns))


def _lines(sets: Iterable[Names], columns: list[str]) -> Iterator[str]:
    """Rows of CSV."""
    cells: dict[Any, str] = {name: _cell(printable(name)) for name in columns}
    return (",".join(map(cells.__getitem__, names)) + "\n" for names in sets)


def _cell(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name


def _streamed(head: dict[str, Any], sets: Iterable[Names]) -> Iterator[str]:
    """One JSON object, which stays unclosed if the listing fails, so it cannot pass for whole."""
    yield json.dumps(head).removesuffix("}") + ', "sets": ['
    for position, names in enumerate(sets):
        yield (",\n" if position else "\n") + json.dumps(names)
    yield "\n]}\n"
