"""Defines the kinds of argument and option that several commands take."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import STDOUT

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(dir_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)
session_argument = click.argument("session", required=False)


def choice(*names: str) -> click.Choice[str]:
    return click.Choice([str(name) for name in names], case_sensitive=False)


def option(name: str, *names: str, **settings: Any) -> Decorator:
    """Returns an option whose help shows its default."""
    return click.option(name, *names, show_default=True, **settings)


def count_option(name: str, *names: str, most: int | None = None, **settings: Any) -> Decorator:
    return option(name, *names, type=click.IntRange(1, most), metavar="N", **settings)


def output_option(about: str = "Write to this file, not stdout.", *, required: bool = False) -> Decorator:
    """Adds `--output`, for which `-` means stdout."""

    def destination(_context: click.Context, _parameter: click.Parameter, name: str | None) -> Path | None:
        if name is None:
            return None
        return STDOUT if name == "-" else Path(name)

    file = click.Path(dir_okay=False, readable=False, allow_dash=True)
    return click.option("--output", type=file, callback=destination, required=required, help=about)


def format_option(*names: str) -> Decorator:
    about = f"Left out, it follows the name of --output, or --json, and is otherwise {names[0]}."
    return click.option("--format", "file_format", type=choice(*names), help=about)


def not_together(first: str, second: str) -> click.UsageError:
    return click.UsageError(tr("{first} and {second} cannot be combined.", first=first, second=second))


def check_new(output: Path | None) -> None:
    if output and output != STDOUT and output.is_file():
        raise InputError(tr("{path} exists. Choose another name, or remove it.", path=output))


class Finite(click.FloatRange):
    """Accepts a number in a range. Unlike `click.FloatRange`, it refuses NaN and infinity."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(tr("{value} is not a number.", value=value), param, ctx)


def option_group(name: str, make: Callable[..., object], flags: Sequence[Decorator]) -> Decorator:
    """Returns a decorator that adds the flags, and passes what `make` builds from their values as `name`."""
    fields = inspect.signature(make).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(*arguments: Any, **options: Any) -> Any:
            made = make(**{field: options.pop(field) for field in fields if field in options})
            return command(*arguments, **{name: made}, **options)

        flagged: Command = wrapper
        for flag in reversed(flags):
            flagged = flag(flagged)
        return flagged

    return decorate
