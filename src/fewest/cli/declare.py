"""Make a click command of a function whose parameters are annotated with their options."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click


@dataclass(frozen=True)
class Argument:
    """A parameter that is given by its position."""


@dataclass(frozen=True)
class Option:
    """An option, by what it takes and what it does. Its flag is by default its name."""

    takes: str
    help: str
    flags: str = ""
    least: int | None = None


def as_command(function: Callable[..., None], epilog: str = "") -> click.Command:
    """The command that calls `function`. A parameter may be a dataclass of further ones."""

    def run(**values: Any) -> None:
        _call(function, values)

    summary = function.__doc__
    parameters = [_declare(parameter) for parameter in _flattened(function)]
    return click.Command(
        function.__name__, None, run, parameters, help=summary, short_help=summary, epilog=epilog
    )


def _flattened(function: Any) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        is_group = is_dataclass(parameter.annotation)
        yield from _flattened(parameter.annotation) if is_group else [parameter]


def _call(function: Any, values: dict[str, Any]) -> Any:
    def value(parameter: inspect.Parameter) -> Any:
        if is_dataclass(parameter.annotation):
            return _call(parameter.annotation, values)
        given = values[parameter.name]
        return (list(given) or None) if isinstance(given, tuple) else given

    return function(*map(value, inspect.signature(function).parameters.values()))


def _declare(parameter: inspect.Parameter) -> click.Parameter:
    kind, about = get_args(parameter.annotation)
    if get_origin(kind) in (Union, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    if isinstance(about, Argument):
        return click.Argument([parameter.name], type=_converter(kind, None))
    required = parameter.default is parameter.empty
    default: dict[str, Any] = {} if required else {"default": parameter.default}
    return click.Option(
        [parameter.name, *(about.flags or f"--{parameter.name.replace('_', '-')}").split()],
        type=_converter(kind, about.least),
        is_flag=kind is bool,
        multiple=get_origin(kind) is list,
        required=required,
        metavar=about.takes or None,
        help=about.help,
        show_default=True,
        **default,
    )


def _converter(kind: Any, least: int | None) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if least is not None:
        return click.IntRange(least) if kind is int else click.FloatRange(least)
    return {Path: click.Path(path_type=Path, readable=False), list[str]: str}.get(kind, kind)
