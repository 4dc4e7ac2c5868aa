"""Replay a stored result on new rows. A result is plain JSON, so loading one runs no code."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewest.core.errors import InputError, setting
from fewest.core.wording import counted, listed
from fewest.io.cells import ReadOptions, columns_of, type_of
from fewest.io.layout import find_column, folded
from fewest.io.reader import TableFile
from fewest.io.stored import FORMAT_VERSION

_REMEDY = "make one with the --json option of fewest select, exact or project"
_RARE = 0.001
_MAX_CATEGORIES = 100  # that a result stores for a column


def load_result(path: Path) -> dict[str, Any]:
    """A stored result, with all that replaying it needs checked."""
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not JSON, so it is no result; {_REMEDY}.") from error
    if not isinstance(stored, dict) or "format_version" not in stored:
        raise InputError(f"{path.name} has no format_version, so it is no result; {_REMEDY}.")
    if stored["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"{path.name} has format_version {stored['format_version']!r}, and this Fewest reads "
            f"{FORMAT_VERSION}; upgrade Fewest."
        )
    if not _is_replayable(stored):
        raise InputError(f"{path.name} is damaged or has no column names; {_REMEDY}.")
    return stored


def columns_to_read(stored: dict[str, Any], header: Sequence[str]) -> list[str]:
    """A new file's columns that the result needs, and then those of its targets that it has."""
    known = dict.fromkeys(header)
    needed = [find_column(name, known, "The result") for name in _used_names(stored)]
    if not needed:
        raise InputError("The result chose no columns, so there is nothing to apply.")
    return list(dict.fromkeys([*needed, *_carried_targets(stored, header)]))


def what_was_read(stored: dict[str, Any], table: TableFile, options: ReadOptions) -> dict[str, Any]:
    """The keys of `input` with which new rows are read as these were, and compared with them."""
    marks = {each["decimal"] for each in table.spellings.values() if "decimal" in each}
    of_file = {"decimal": options.decimal or (min(marks) if len(marks) == 1 else None)}
    of_file["date_order"] = options.date_order
    forced = {find_column(name, table.header, ""): kind for name, kind in options.types.items()}
    by_name, names = columns_of(table.frame), _used_names(stored)
    spellings = {
        name: {key: value for key, value in of_file.items() if value}
        | table.spellings.get(name, {})
        | ({"type": forced[name]} if name in forced else {})
        for name in names
    }
    seen = {name: _summary(by_name[name]) for name in names if name in by_name}
    return {"missing": options.missing, "spellings": spellings, "seen": seen}


def options_of_fit(stored: dict[str, Any], given: ReadOptions, *, retype: bool) -> ReadOptions:
    """The options that read a new file as the fit read its own, unless others are given."""
    about, names = stored.get("input", {}), _used_names(stored)
    spellings = {name: about.get("spellings", {}).get(name, {}) for name in names}
    were = about.get("types", {})
    # Text stays text, so that new codes such as 1.10 do not turn to numbers.
    types = {name: "text" for name in names if were.get(name) == "text"}
    types |= {name: each["type"] for name, each in spellings.items() if "type" in each}
    return replace(
        given,
        types=(types if retype else {}) | dict(given.types),
        missing=about.get("missing") if retype and given.missing is None else given.missing,
        fitted={name: {"type": were.get(name)} | each for name, each in spellings.items()},
        wanted=[*names, *about.get("targets", ())],
    )


def changes_since_fit(stored: dict[str, Any], frame: pl.DataFrame) -> Iterator[str]:
    """A sentence for each column that is plainly not what it was, and one on values filled in."""
    about, by_name = stored.get("input", {}), columns_of(frame)
    n_fitted, incomplete = stored.get("rows", 0), []
    for name in _used_names(stored) if frame.height else ():
        cells = by_name[find_column(name, by_name, "The result")].drop_nulls()
        incomplete += [name] * (0 < len(cells) < frame.height)
        seen, was = about.get("seen", {}).get(name, {}), about.get("types", {}).get(name)
        if cells.is_empty():
            yield f"Column {name!r} is empty."
        # Before there was a type for times, results called them dates.
        elif was and was != type_of(cells) and (was, type_of(cells)) != ("date", "time"):
            yield f"Column {name!r} was read as {was} in the fit, and is now {type_of(cells)}."
        elif "values" in seen:
            unseen = cells.filter(~cells.cast(pl.String).is_in(seen["values"]))
            if 2 * len(unseen) > len(cells):
                examples = listed(list(map(repr, unseen.unique(maintain_order=True))), 3)
                yield f"Most cells of column {name!r} hold values new to the fit: {examples}."
        elif "range" in seen and cells.dtype.is_numeric():
            (low, high), numbers = seen["range"], cells.cast(pl.Float64).fill_nan(None)
            outside = numbers.filter(~numbers.is_between(low, high))
            beyond = (outside - outside.clip(low, high)).abs()
            # Bounds the chance that new rows like the fit's put so many values beyond its two ends.
            chance = (len(outside) + 1) * (len(cells) / (len(cells) + n_fitted)) ** len(outside)
            if chance < _RARE or (beyond > high - low).any():
                yield (
                    f"Column {name!r} has {counted(len(outside), 'value')} of {len(cells):,} "
                    f"outside the fit's range of {low:g} to {high:g}, such as "
                    f"{outside[beyond.arg_max() or 0]:g}."
                )
    if incomplete and stored["job"] == "project":
        yield (
            f"Missing values in {listed(incomplete, 8)} count as the column's mean in the fit. "
            "That spoils a spectrum, so interpolate one first."
        )


def _summary(cells: pl.Series) -> dict[str, Any]:
    if cells.dtype.is_numeric():
        finite = (numbers := cells.cast(pl.Float64)).filter(numbers.is_finite())
        return {"range": [finite.min(), finite.max()]} if len(finite) else {}
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        values = cells.drop_nulls().unique().cast(pl.String)
        # Values that seldom repeat are names or free text, which a result should not spread.
        if 0 < len(values) <= min(_MAX_CATEGORIES, len(cells) / 2):
            return {"values": values.sort().to_list()}
    return {}


def _carried_targets(stored: dict[str, Any], header: Sequence[str]) -> list[str]:
    """The result's targets, where a file has them."""
    about = stored.get("input", {})
    renamed = {folded(name): name for name in header if name not in about.get("types", {})}
    found = (n if n in header else renamed.get(folded(n)) for n in about.get("targets", ()))
    return list(filter(None, found))


def reduced_columns(stored: dict[str, Any], frame: pl.DataFrame) -> list[str | pl.Series]:
    """The chosen columns by name, or the projected features, and then the targets by name."""
    by_name = {column.name: column for column in frame}
    used = _used_names(stored)
    names = [find_column(name, by_name, "The result") for name in used]
    targets = _carried_targets(stored, frame.columns)
    if stored["job"] != "project" or not used:
        return list(dict.fromkeys([*names, *targets]))
    if clash := set(targets).intersection(stored["feature_names"]):
        raise InputError(f"The target {min(clash)!r} has a projected feature's name; rename it.")

    from fewest.data.matrix import project_rows

    were = map(stored.get("input", {}).get("types", {}).get, used)
    inputs = pl.DataFrame([_summable(by_name[n], was) for n, was in zip(names, were, strict=True)])
    components, fill_values = np.array(stored["components"]), np.array(stored["fill_values"])
    is_used = components.any(axis=0)
    features = project_rows(inputs, components[:, is_used], fill_values[is_used])
    return [*map(pl.Series, stored["feature_names"], features.T), *targets]


def _used_names(stored: dict[str, Any]) -> list[str]:
    """Those of `columns` that the output depends on."""
    if stored["job"] != "project":
        return list(stored["columns"])
    return [stored["columns"][at] for at in np.flatnonzero(np.any(stored["components"], axis=0))]


def _summable(column: pl.Series, type_at_fit: str | None) -> pl.Series:
    if column.dtype != pl.String:
        if type_at_fit and column.dtype.is_temporal() != (type_at_fit in ("date", "time")):
            raise InputError(
                f"Column {column.name!r} holds {type_of(column)}s where the projection was fitted "
                f"on {type_at_fit}s; check the file's columns."
            )
        return column
    if column.null_count() < len(column):
        raise InputError(
            f"Column {column.name!r} holds text where the projection needs numbers; "
            f"{setting('types', {column.name: 'number'})} reads other cells as missing."
        )
    return column.cast(pl.Float64)


def _is_replayable(stored: dict[str, Any]) -> bool:
    def are_names(names: object) -> bool:
        return isinstance(names, list) and all(isinstance(name, str) for name in names)

    try:
        columns, about = stored["columns"], stored.get("input", {})
        parts = [*about.get("spellings", {}).values(), *about.get("seen", {}).values()]
        are_dicts = all(isinstance(part, dict) for part in [about.get("types", {}), *parts])
        if not (are_dicts and are_names(columns) and are_names(about.get("targets", []))):
            return False
        if not isinstance(stored.get("rows", 0), int):
            return False
        if stored["job"] != "project":
            return stored["job"] in ("select", "exact")
        features = stored["feature_names"]
        numbers = np.array([*stored["components"], stored["fill_values"]])
        fits = are_names(features) and numbers.shape == (len(set(features)) + 1, len(columns))
        return fits and bool(np.isfinite(numbers).all())
    except (AttributeError, KeyError, TypeError, ValueError):
        return False
