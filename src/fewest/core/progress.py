"""How engines tell of their progress without printing."""

from collections.abc import Callable

Progress = Callable[[str], None]
"""Receives a short phrase about the current step. Each phrase replaces the one before."""


def silent(step: str) -> None:
    """The default `Progress`."""
