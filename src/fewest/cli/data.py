"""From a command's file and names to the data that a job takes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fewest.cli.options import Choice, Names, Question, Reading, Validation
from fewest.cli.status import showing_progress, tell
from fewest.core.errors import InputError
from fewest.core.wording import counted
from fewest.io.header import find_column
from fewest.io.options import ReadOptions
from fewest.io.reader import TableFile, load_table, open_large_table


@dataclass(frozen=True)
class Data:
    """A table, parted into the roles that the options give its columns."""

    table: TableFile
    X: Any  # A frame, or the parts of a table on a cluster.
    y: pl.DataFrame
    per_row: dict[str, Any]  # The `sample_weight` and `groups` of a job, if given.

    def features(self, values: Names, option: str) -> list[str]:
        """The features that an option lists."""
        names = listed_columns(values, self.table.header, option)
        if others := set(names).difference(self.X.columns):
            raise InputError(
                f"{option} names {min(others)!r}, which is excluded or has another role; "
                "name it only once."
            )
        return names

    def constraints(self, choice: Choice) -> dict[str, Any]:
        """The options of a job that chooses columns."""
        groups = [self.features([names], "--together") for names in choice.together or ()]
        return {
            "keep": self.features(choice.keep, "--keep"),
            "feature_groups": groups or None,
            "max_size": choice.max_size,
        }

    def describe(self) -> dict[str, Any]:
        """The `input` of the stored format."""
        types = self.table.types
        return {
            "file": self.table.name,
            "targets": self.y.columns,
            "types": types,
            "excluded": [name for name in self.table.header if name not in types],
            "notes": list(self.table.notes),
        }


def read(
    file: str,
    options: ReadOptions,
    choose: Callable[[list[str]], Iterable[str]] = list,
    *,
    for_cluster: bool = False,
) -> TableFile:
    """Read a file, or only open one that is too large or is for a cluster, and say how."""
    with showing_progress("Reading"):
        table = open_large_table(file, options, choose, any_size=for_cluster)
        if for_cluster and table is None:
            raise InputError(f"--scheduler needs Parquet, a file or a folder, and {file!r} is not.")
        table = table or load_table(file, options, choose)
    n_rows = table.frame.height + sum(piece.n_rows for piece in table.pieces)
    types = ", ".join(f"{n:,} {kind}" for kind, n in Counter(table.types.values()).most_common())
    rows, columns = counted(n_rows, "row"), counted(table.frame.width, "column")
    tell(f"{'Opened' if table.pieces else 'Read'} {rows} and {columns} ({types}).")
    for note in table.notes:
        tell(note)
    return table


def load_data(question: Question, reading: Reading, validation: Validation | None = None) -> Data:
    """Read the file of a job."""
    validation = validation or Validation()
    roles = {
        "--target": question.target,
        "--weights": [validation.weights] if validation.weights else [],
        "--split-by": [validation.split_by] if validation.split_by else [],
    }
    names: dict[str, list[str]] = {}

    def without_excluded(header: list[str]) -> list[str]:
        names.update(
            {role: [find_column(name, header, role) for name in roles[role]] for role in roles}
        )
        excluded = set(listed_columns(question.exclude, header, "--exclude"))
        excluded.difference_update(*names.values())
        return [name for name in header if name not in excluded]

    options = reading.for_reader(labels=() if question.as_is else question.target)
    table = read(question.file, options, without_excluded, for_cluster=bool(question.scheduler))
    for column in table.frame:
        if column.dtype.is_nested():
            raise InputError(f"Column {column.name!r} holds lists or records; --exclude it.")
    columns = {column.name: column for column in table.frame}
    y, weights, groups = ([columns[n] for n in dict.fromkeys(names[role])] for role in roles)
    taken = set().union(*names.values())
    X = pl.DataFrame([column for name, column in columns.items() if name not in taken])
    if not X.width:
        raise InputError("No column is left beside the target; check --exclude and --separator.")
    per_row = {
        key: given[0] for key, given in (("sample_weight", weights), ("groups", groups)) if given
    }
    return Data(table, X, pl.DataFrame(y), per_row)


def listed_columns(values: Sequence[str] | None, header: list[str], option: str) -> list[str]:
    """The columns of a repeatable option. Commas part names, unless a name holds them."""
    parts = [
        p for value in values or () for p in ([value] if value in header else value.split(","))
    ]
    return list(dict.fromkeys(find_column(part, header, option) for part in parts))
