"""The flags that commands share.

A flag's name in Python is that of the library's option, which holds its default and its checks.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from fewest.core.errors import spelling_options

Decorator = Callable[[Any], Any]

ABOUT_FILE = (
    "FILE is a CSV, TSV, Parquet, Excel or ARFF file, a folder of Parquet files, or - for stdin."
)
_END_OF_PAIR = re.compile(r"(=(?:[\d.]+|number|text|date|time|boolean)),")
PATH = click.Path(path_type=Path, readable=False)


class Command(click.Command):
    """Passes on only the flags that were given, and has messages name options by their flags."""

    def get_short_help_str(self, limit: int = 0) -> str:
        return self.help or ""  # One sentence, which click would cut at the window's edge.

    def invoke(self, ctx: click.Context) -> Any:
        ctx.params = {
            name: value
            for name, value in ctx.params.items()
            if ctx.get_parameter_source(name) is not ParameterSource.DEFAULT
        }
        flags = {str(flag.name): flag.opts[0] for flag in self.params}
        with spelling_options(flags | {"labels": "--target"}):
            return super().invoke(ctx)


class PerRowColumn(str):
    """The type of a flag that names a column which is no feature. It arrives in `Job.per_row`."""


def combined(*decorators: Decorator) -> Decorator:
    """Several flags as one decorator."""

    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _pairs(example: str, convert: Callable[[str], Any]) -> Callable[..., dict[str, Any]]:
    """A callback that reads COLUMN=VALUE, or several between commas. A name may hold = too."""

    def read(context: click.Context, flag: click.Parameter, texts: list[str]) -> dict[str, Any]:
        pairs = (pair for text in texts for pair in _END_OF_PAIR.sub("\\1\0", text).split("\0"))
        split = [pair.rpartition("=") for pair in pairs]
        try:
            if all(name for name, _, _ in split):
                return {name: convert(value) for name, _, value in split}
        except ValueError:
            pass
        raise click.BadParameter(f"give a column and a value, as in {example}.")

    return read


def target(*, required: bool = True, help: str = "The column to predict.") -> Decorator:
    """Without a target, `Job.y` is None."""
    return click.option(
        "--target", "-t", metavar="COLUMN", multiple=True, required=required, help=help
    )


job = combined(
    click.argument("file"),
    click.option("--exclude", metavar="COLUMNS", multiple=True, help="Columns to ignore."),
    click.option(
        "--task",
        metavar="KIND",
        help="Take the target for classification or regression; found by default.",
    ),
    click.option(
        "--as-is",
        is_flag=True,
        help="Merge no labels; for exact, also keep identifiers and cut nothing.",
    ),
    click.option(
        "--time-limit",
        type=click.FloatRange(0),
        metavar="SECONDS",
        help="Then stop with the best answer so far.",
    ),
    click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads; all cores by default."),
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on this Dask cluster, whose workers can read FILE.",
    ),
)

keep = click.option("--keep", metavar="COLUMNS", multiple=True, help="Columns that must be used.")

constraints = combined(
    keep,
    click.option(
        "--together",
        "feature_groups",
        metavar="A,B,...",
        multiple=True,
        help="Columns that are chosen as one, such as dummies.",
    ),
    click.option(
        "--max-size", type=click.IntRange(0), metavar="N", help="The most columns to choose."
    ),
)

cost = click.option(
    "--cost",
    "costs",
    metavar="COLUMN=COST",
    multiple=True,
    callback=_pairs("biopsy=40", float),
    help="Prefer cheap columns; the others cost 1.",
)

validation = combined(
    click.option("--time", metavar="COLUMN", help="What dates the rows: test on later ones."),
    click.option(
        "--weights", "sample_weight", type=PerRowColumn, metavar="COLUMN", help="The rows' weights."
    ),
    click.option(
        "--split-by",
        "groups",
        type=PerRowColumn,
        metavar="COLUMN",
        help="Rows that share this value stay in one fold.",
    ),
    click.option(
        "--time-ordered", is_flag=True, help="Rows are in time order: test on later ones."
    ),
    click.option(
        "--seed",
        "random_state",
        type=click.IntRange(0),
        metavar="N",
        help="Seeds the random splits.",
    ),
)

output = click.option(
    "--output",
    "-o",
    type=PATH,
    metavar="FILE",
    help="Write the reduced table: .csv, .parquet, .xlsx.",
)
report = click.option(
    "--report", type=PATH, metavar="FILE", help="Write the evidence as a web page."
)
delivery = combined(
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    output,
    report,
)

reading = combined(
    click.option("--sheet", metavar="NAME", help="The workbook's sheet."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    click.option(
        "--separator",
        type=lambda given: "\t" if given in ("tab", r"\t") else given,
        metavar="CHAR",
        help="If not , ; | or tab.",
    ),
    click.option(
        "--header-row", type=int, metavar="N", help="The header's row, from 1; 0 for none."
    ),
    click.option("--decimal", metavar=".|,", help="The decimal mark."),
    click.option("--date-order", metavar="dmy|mdy|ymd", help="How to read 01/02/03."),
    click.option(
        "--missing",
        metavar="TEXT",
        multiple=True,
        help="A spelling of a missing value, in place of the usual ones.",
    ),
    click.option(
        "--type",
        "types",
        metavar="COLUMN=TYPE",
        multiple=True,
        callback=_pairs("age=number", str),
        help="Read as number, text, date, time or boolean.",
    ),
    click.option(
        "--merge-case",
        metavar="COLUMN",
        multiple=True,
        help="Merge values that differ only in case.",
    ),
)
