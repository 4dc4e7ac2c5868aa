"""Replay a stored result on new rows. A result is plain JSON, so loading one runs no code."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewest.core.errors import InputError
from fewest.io.cells import type_of
from fewest.io.header import find_column
from fewest.io.stored import FORMAT_VERSION

_REMEDY = "make one with the --json option of fewest select, exact or project"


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
    needed = [find_column(stored["columns"][at], known, "The result") for at in _used(stored)]
    if not needed:
        raise InputError("The result chose no columns, so there is nothing to apply.")
    return list(dict.fromkeys([*needed, *_carried_targets(stored, header)]))


def text_types(stored: dict[str, Any]) -> dict[str, str]:
    """The chosen columns that were text, so that new codes such as 1.10 do not turn to numbers."""
    types = stored.get("input", {}).get("types", {})
    names = (stored["columns"][at] for at in _used(stored))
    return {name: "text" for name in names if types.get(name) == "text"}


def _carried_targets(stored: dict[str, Any], header: Sequence[str]) -> list[str]:
    """The result's targets, where a file has them."""
    return [name for name in stored.get("input", {}).get("targets", ()) if name in header]


def reduced_columns(stored: dict[str, Any], frame: pl.DataFrame) -> list[str | pl.Series]:
    """The chosen columns by name, or the projected features, and then the targets by name."""
    by_name = {column.name: column for column in frame}
    used = _used(stored)
    names = [find_column(stored["columns"][at], by_name, "The result") for at in used]
    targets = _carried_targets(stored, frame.columns)
    if stored["job"] != "project" or not used:
        return list(dict.fromkeys([*names, *targets]))
    if clash := set(targets).intersection(stored["feature_names"]):
        raise InputError(f"The target {min(clash)!r} has a projected feature's name; rename it.")

    from fewest.data.matrix import project_rows

    types = stored.get("input", {}).get("types", {})
    were = [types.get(stored["columns"][at]) for at in used]
    inputs = pl.DataFrame([_summable(by_name[n], was) for n, was in zip(names, were, strict=True)])
    components, fill_values = np.array(stored["components"]), np.array(stored["fill_values"])
    features = project_rows(inputs, components[:, used], fill_values[used])
    return [*map(pl.Series, stored["feature_names"], features.T), *targets]


def _used(stored: dict[str, Any]) -> list[int]:
    """The positions in `columns` of those that the output depends on."""
    if stored["job"] != "project":
        return list(range(len(stored["columns"])))
    return np.flatnonzero(np.any(stored["components"], axis=0)).tolist()


def _summable(column: pl.Series, type_at_fit: str | None) -> pl.Series:
    if column.dtype != pl.String:
        if type_at_fit and (type_of(column) == "date") != (type_at_fit == "date"):
            raise InputError(
                f"Column {column.name!r} holds {type_of(column)}s where the projection was fitted "
                f"on {type_at_fit}s; check the file's columns."
            )
        return column
    if column.null_count() < len(column):
        raise InputError(
            f"Column {column.name!r} holds text where the projection needs numbers; "
            f"--type {f'{column.name}=number'!r} reads what is not a number as missing."
        )
    return column.cast(pl.Float64)


def _is_replayable(stored: dict[str, Any]) -> bool:
    def are_names(names: object) -> bool:
        return isinstance(names, list) and all(isinstance(name, str) for name in names)

    try:
        columns = stored["columns"]
        if not (are_names(columns) and are_names(stored.get("input", {}).get("targets", []))):
            return False
        if not isinstance(stored.get("input", {}).get("types", {}), dict):
            return False
        if stored["job"] != "project":
            return stored["job"] in ("select", "exact")
        features = stored["feature_names"]
        numbers = np.array([*stored["components"], stored["fill_values"]])
        fits = are_names(features) and numbers.shape == (len(set(features)) + 1, len(columns))
        return fits and bool(np.isfinite(numbers).all())
    except (AttributeError, KeyError, TypeError, ValueError):
        return False
