"""The stored format: a result as JSON's own types."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

FORMAT_VERSION = 1


def plain(value: Any) -> Any:
    """Records become objects, and what JSON cannot hold, such as dates or infinity, text."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if getattr(getattr(value, "dtype", None), "kind", "") in ("m", "M") and not value.shape:
        return str(value)  # As a Python value, one in nanoseconds would be a bare number.
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _key(label: Any) -> Any:
    key = plain(label)
    return str(label) if isinstance(key, list | dict) else key
