"""The options that commands share, each written once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fewest.cli.declare import Argument, Option
from fewest.core.errors import InputError

if TYPE_CHECKING:
    from fewest.io.options import ReadOptions


Names = list[str] | None
File = Annotated[str, Argument()]


@dataclass(frozen=True)
class Reading:
    """How to read the file."""

    sheet: Annotated[str | None, Option("NAME", "The workbook's sheet.")] = None
    encoding: Annotated[str | None, Option("NAME", "If not UTF-8, UTF-16 or Windows-1252.")] = None
    separator: Annotated[str | None, Option("CHAR", "If not , ; | or tab.")] = None
    header_row: Annotated[int | None, Option("N", "The header's row, from 1; 0 for none.")] = None
    decimal: Annotated[str | None, Option(".|,", "The decimal mark.")] = None
    date_order: Annotated[str | None, Option("dmy|mdy", "How to read 01/02/24.")] = None
    missing: Annotated[
        Names, Option("TEXT", "A spelling of a gap, in place of the usual ones.")
    ] = None
    types: Annotated[
        Names,
        Option("COLUMN=TYPE", "Read as number, text, date or boolean.", "--type"),
    ] = None
    merge_case: Annotated[Names, Option("COLUMN", "Merge values that differ only in case.")] = None

    def for_reader(self, labels: Sequence[str] = ()) -> "ReadOptions":
        """The same options in the reader's terms."""
        from fewest.io.options import ReadOptions

        translated: dict[str, Any] = {
            "separator": "\t" if self.separator in ("tab", r"\t") else self.separator,
            "types": pairs(self.types, "--type", "age=number"),
            "merge_case": self.merge_case or (),
        }
        return ReadOptions(**vars(self) | translated, labels=labels)


@dataclass(frozen=True)
class Question:
    """What every job is asked."""

    file: File
    target: Annotated[list[str], Option("COLUMN", "The column to predict.", "--target -t")]
    exclude: Annotated[Names, Option("COLUMNS", "Columns to ignore.")] = None
    task: Annotated[
        Literal["auto", "classification", "regression"],
        Option("KIND", "Take the target for classification or regression."),
    ] = "auto"
    as_is: Annotated[
        bool,
        Option("", "Merge no labels; for exact, also keep identifiers and bin nothing."),
    ] = False
    jobs: Annotated[int, Option("N", "Threads; -1 is all cores.")] = -1
    scheduler: Annotated[
        str | None, Option("ADDRESS", "Run on this Dask cluster, whose workers can read FILE.")
    ] = None

    def for_job(self) -> dict[str, Any]:
        """The same options in a job's terms."""
        return {"task": self.task, "n_jobs": self.jobs}


@dataclass(frozen=True)
class Choice:
    """Constraints on a set of columns."""

    keep: Annotated[Names, Option("COLUMNS", "Columns that must be chosen.")] = None
    together: Annotated[
        Names, Option("A,B,...", "Columns that are chosen as one, such as dummies.")
    ] = None
    max_size: Annotated[int | None, Option("N", "The most columns to choose.", least=0)] = None


@dataclass(frozen=True)
class Validation:
    """How the jobs that fit models treat the rows."""

    weights: Annotated[str | None, Option("COLUMN", "The rows' weights.")] = None
    split_by: Annotated[
        str | None, Option("COLUMN", "Rows that share this value stay in one fold.")
    ] = None
    time_ordered: Annotated[bool, Option("", "Rows are in time order: test on later ones.")] = False
    seed: Annotated[int, Option("N", "Seeds the random splits.", least=0)] = 0

    def for_job(self) -> dict[str, Any]:
        """The same options in a job's terms."""
        options = {"random_state": self.seed}
        if not self.time_ordered:
            return options
        if self.split_by:
            raise InputError("--time-ordered and --split-by split rows in two ways; give one.")
        from sklearn.model_selection import TimeSeriesSplit

        return options | {"cv": TimeSeriesSplit()}


Sets = Literal["smallest", "minimal"] | None


@dataclass(frozen=True)
class Enumeration:
    """Ask about all the sets, in place of one."""

    listed: Annotated[Sets, Option("SETS", "List the smallest or minimal sets.", "--list")] = None
    count: Annotated[Sets, Option("SETS", "Count the smallest or minimal sets.")] = None
    core: Annotated[bool, Option("", "Show the columns that every set needs.")] = False


TimeLimit = Annotated[
    float | None, Option("SECONDS", "Then stop with the best answer so far.", least=0)
]
AsJson = Annotated[bool, Option("", "Print the result as JSON.", "--json")]
OutputFile = Annotated[
    Path | None,
    Option("FILE", "Write the reduced table: .csv, .parquet, .xlsx.", "--output -o"),
]
ReportFile = Annotated[Path | None, Option("FILE", "Write the evidence as a web page.")]


@dataclass(frozen=True)
class Delivery:
    """Where the result goes."""

    as_json: AsJson = False
    output: OutputFile = None
    report: ReportFile = None


def pairs(values: Names, flag: str, example: str) -> dict[str, str]:
    """Read NAME=VALUE options. A name may hold = itself."""
    split = [value.rpartition("=") for value in values or ()]
    for name, _, value in split:
        if not name:
            raise InputError(f"{flag} got {value!r}; give a column and a value, as in {example}.")
    return {name: value for name, _, value in split}


_FLAGS = {
    "feature_groups": "--together",
    "max_components": "--max-components",
    "max_errors": "--max-errors",
    "max_size": "--max-size",
    "n_components": "--components",
    "n_jobs": "--jobs",
    "sample_weight": "--weights",
    "time_limit": "--time-limit",
}


def with_flags(message: str) -> str:
    """A job's message with its options as the command spells them. Quoted names stay."""
    return re.sub(r"""'[^']*'|"[^"]*"|\w+(?:\.\w+)*""", lambda m: _FLAGS.get(m[0], m[0]), message)
