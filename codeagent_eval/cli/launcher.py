"""Defines the `launcher` command."""

import click

from codeagent_eval.cli.context import CommandContext, with_own_context
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service import launcher as entries


@click.command()
@click.option("--remove", is_flag=True, help="Take it out of the menu again, and stop starting at login.")
@with_own_context
def launcher(context: CommandContext, remove: bool) -> None:
    """Add the app to your desktop's menu, after an install with pip."""
    if remove:
        started_at_login = entries.starts_at_login()
        entries.set_start_at_login(False)
        path = entries.remove_from_menu()
        message = tr("Removed {path}", path=abbreviate(path)) if path else tr("It was not in the menu.")
        if started_at_login:
            message += "\n" + tr("It no longer starts at login.")
    else:
        path = entries.add_to_menu()
        message = tr("CodeAgent Eval is in the menu now: {path}", path=abbreviate(path))
    context.emit({"path": str(path) if path else None, "installed": not remove}, lambda: message)
