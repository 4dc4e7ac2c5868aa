"""The options that commands share, each written once."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from fewest.core.errors import InputError

if TYPE_CHECKING:
    from fewest.tables.files import ReadOptions


def option(metavar: str | None, text: str, *flags: str, **settings: Any) -> Any:
    """An option, by what it takes and what it does."""
    return Option(*flags, metavar=metavar, help=text, **settings)


Names = list[str] | None
File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="A CSV, TSV, Parquet, Excel or ARFF file, a folder of Parquet files, or - for stdin.",
    ),
]


@dataclass(frozen=True)
class Reading:
    """How to read the file."""

    sheet: Annotated[str | None, option("NAME", "The workbook's sheet.")] = None
    encoding: Annotated[str | None, option("NAME", "If not UTF-8, UTF-16 or Windows-1252.")] = None
    separator: Annotated[str | None, option("CHAR", "If not , ; | or tab.")] = None
    header_row: Annotated[int | None, option("N", "The header's row, from 1; 0 for none.")] = None
    decimal: Annotated[str | None, option(".|,", "The decimal mark.")] = None
    date_order: Annotated[str | None, option("dmy|mdy", "How to read 01/02/24.")] = None
    missing: Annotated[
        Names, option("TEXT", "A spelling of a gap, in place of the usual ones.")
    ] = None
    types: Annotated[
        Names,
        option("COLUMN=TYPE", "Read as number, text, date or boolean.", "--type"),
    ] = None
    merge_case: Annotated[Names, option("COLUMN", "Merge values that differ only in case.")] = None

    def for_reader(self, labels: Sequence[str] = ()) -> "ReadOptions":
        """The same options in the reader's terms."""
        from fewest.tables.files import ReadOptions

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
    target: Annotated[list[str], option("COLUMN", "The column to predict.", "--target", "-t")]
    exclude: Annotated[Names, option("COLUMNS", "Columns to ignore.")] = None
    task: Annotated[
        Literal["auto", "classification", "regression"],
        option("KIND", "Take the target for classification or regression."),
    ] = "auto"
    as_is: Annotated[
        bool,
        option(
            None, "Merge no labels; for exact, also keep identifiers and bin nothing.", "--as-is"
        ),
    ] = False
    jobs: Annotated[int, option("N", "Threads; -1 is all cores.")] = -1
    scheduler: Annotated[
        str | None, option("ADDRESS", "Run on this Dask cluster, whose workers can read FILE.")
    ] = None

    def for_job(self) -> dict[str, Any]:
        """The same options in a job's terms."""
        return {"task": self.task, "n_jobs": self.jobs}


@dataclass(frozen=True)
class Choice:
    """Constraints on a set of columns."""

    keep: Annotated[Names, option("COLUMNS", "Columns that must be chosen.")] = None
    together: Annotated[
        Names, option("A,B,...", "Columns that are chosen as one, such as dummies.")
    ] = None
    max_size: Annotated[int | None, option("N", "The most columns to choose.", min=0)] = None


@dataclass(frozen=True)
class Validation:
    """How the jobs that fit models treat the rows."""

    weights: Annotated[str | None, option("COLUMN", "The rows' weights.")] = None
    split_by: Annotated[
        str | None, option("COLUMN", "Rows that share this value stay in one fold.")
    ] = None
    time_ordered: Annotated[
        bool, option(None, "Rows are in time order: test on later ones.", "--time-ordered")
    ] = False
    seed: Annotated[int, option("N", "Seeds the random splits.", min=0)] = 0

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

    listed: Annotated[Sets, option("SETS", "List the smallest or minimal sets.", "--list")] = None
    count: Annotated[Sets, option("SETS", "Count the smallest or minimal sets.")] = None
    core: Annotated[bool, option(None, "Show the columns that every set needs.", "--core")] = False


TimeLimit = Annotated[
    float | None, option("SECONDS", "Then stop with the best answer so far.", min=0)
]
AsJson = Annotated[bool, option(None, "Print the result as JSON.", "--json")]
OutputFile = Annotated[
    Path | None,
    option("FILE", "Write the reduced table: .csv, .parquet, .xlsx.", "--output", "-o"),
]
ReportFile = Annotated[Path | None, option("FILE", "Write the evidence as a web page.")]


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


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take dataclasses of options, which Typer sees as their fields."""
    groups: dict[str, tuple[Any, list[str]]] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        members = [parameter]
        if isinstance(group := parameter.annotation, type) and is_dataclass(group):
            members = list(inspect.signature(group).parameters.values())
            groups[name] = group, [member.name for member in members]
        flat += [member.replace(kind=member.KEYWORD_ONLY) for member in members]

    @wraps(command)
    def run(**values: Any) -> None:
        built = {
            name: group(**{member: values.pop(member) for member in members})
            for name, (group, members) in groups.items()
        }
        command(**built, **values)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
