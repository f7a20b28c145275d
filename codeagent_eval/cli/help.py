"""Translates the text of `--help`, which click takes at import, before the language is known."""

import inspect
from collections.abc import Iterator

import click

from codeagent_eval.core.text.i18n import tr


def every_command(context: click.Context) -> Iterator[click.Context]:
    """Yields `context`, and a context for each command beneath it."""
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if command := group.get_command(context, name):
                yield from every_command(click.Context(command, context, name))


def help_texts(command: click.Command) -> list[str]:
    return [inspect.cleandoc(item.help) for item in _with_help(command) if item.help]


def translate_help(root: click.Command) -> None:
    for context in every_command(click.Context(root)):
        for item in _with_help(context.command):
            english = inspect.cleandoc(item.help or "")
            translated = tr(english)
            if translated != english:
                item.help = translated
                if isinstance(item, click.Command):  # click ends a summary only at a Latin full stop.
                    item.short_help = "".join(translated.partition("。")[:2])


def _with_help(command: click.Command) -> list[click.Command | click.Option]:
    return [command, *(parameter for parameter in command.params if isinstance(parameter, click.Option))]
