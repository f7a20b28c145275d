"""The words of `--help`. click takes them at import, before the language is known, so they are translated here."""

import inspect
from collections.abc import Iterator

import click

from codeagent_eval.core.text.i18n import tr


def every_command(context: click.Context) -> Iterator[click.Context]:
    """That of `context`, and all beneath it."""
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if command := group.get_command(context, name):
                yield from every_command(click.Context(command, context, name))


def help_texts(command: click.Command) -> list[str]:
    return [inspect.cleandoc(each.help) for each in _with_help(command) if each.help]


def translate_help(root: click.Command) -> None:
    for context in every_command(click.Context(root)):
        for each in _with_help(context.command):
            english = inspect.cleandoc(each.help or "")
            if (words := tr(english)) != english:
                each.help = words
                if isinstance(each, click.Command):  # click ends the summary at a Latin full stop
                    each.short_help = "".join(words.partition("。")[:2])


def _with_help(command: click.Command) -> list[click.Command | click.Option]:
    return [command, *(each for each in command.params if isinstance(each, click.Option))]
