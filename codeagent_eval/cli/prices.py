"""Defines the `prices` command."""

import click

from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service import price_updates


@click.command()
@click.option("--update", is_flag=True, help="Fetch litellm's published price table from GitHub.")
@click.option("--from", "origin", metavar="ADDRESS|FILE", help="Update from this table, in litellm's format, instead.")
@click.option("--reset", is_flag=True, help="Go back to the prices that came with this release.")
@with_context
def prices(context: CommandContext, update: bool, origin: str | None, reset: bool) -> None:
    """Show which list prices are in use, or update them.

    Prices are fetched only when you ask. Stored costs are then worked out again. Your own prices in the settings win.
    """
    paths = context.sessions.app.paths
    wants_update = update or origin is not None
    if reset and wants_update:
        raise InputError(tr("Choose either --reset or an update."))
    if origin is not None and not origin.strip():
        raise InputError(tr("Name a file, or an address that starts with https:// or http://."))
    if wants_update:
        status = price_updates.update(paths, origin, context.cancel)
    else:
        status = price_updates.reset(paths) if reset else price_updates.status(paths)
    context.emit(status, status.words)
