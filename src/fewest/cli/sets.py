"""`fewest exact --list`, `--count` and `--core`."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from fewest.cli.job import Job
from fewest.cli.status import running_job, tell
from fewest.core.wording import printable
from fewest.exact.coding import Names
from fewest.exact.listing import Determinations
from fewest.exact.options import ExactOptions
from fewest.io.cells import guarded
from fewest.io.stored import FORMAT_VERSION


def print_sets(job: Job, options: ExactOptions, *, listed: str | None, count: str | None) -> None:
    """Print the sets as they are found, one to a line, or their count, or else the core."""
    with running_job("Searching") as progress:
        sets = Determinations(job.X, job.y, options, progress=progress)
        answer: dict[str, Any]
        if count:
            answer = {"kind": count, "count": sets.count(count)}
        elif not listed:
            answer = {"core": sets.core()}
        else:
            answer, found = {"kind": listed}, sets.sets(listed)
            # The wait is mostly for the first set, and the progress line must go before it prints.
            found = chain(list(islice(found, 1)), found)
    for note in (notes := list(sets.coding.notes())):
        tell(note)

    about = {"rows": sets.coding.n_rows, "notes": notes, "input": job.describe()}
    head = {"format_version": FORMAT_VERSION, "job": "sets", **about, **answer}
    if job.as_json:
        sys.stdout.writelines(_streamed(head, found) if listed else [json.dumps(head), "\n"])
    elif count:
        print(answer["count"])
    else:
        sys.stdout.writelines(_lines(found if listed else [answer["core"]], job.X.columns))


def _lines(sets: Iterable[Names], columns: list[str]) -> Iterator[str]:
    """Rows of CSV."""
    cells: dict[Any, str] = {name: _cell(guarded(printable(name))) for name in columns}
    return (",".join(map(cells.__getitem__, names)) + "\n" for names in sets)


def _cell(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name


def _streamed(head: dict[str, Any], sets: Iterable[Names]) -> Iterator[str]:
    """One JSON object, which stays unclosed if the listing fails, so it cannot pass for whole."""
    yield json.dumps(head).removesuffix("}") + ', "sets": ['
    for position, names in enumerate(sets):
        yield (",\n" if position else "\n") + json.dumps(names)
    yield "\n]}\n"
