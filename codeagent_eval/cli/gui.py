"""Defines the `gui` command."""

import click

from codeagent_eval.cli.context import with_scope
from codeagent_eval.cli.window import open_window
from codeagent_eval.service.scope import Scope


@click.command()
@click.option("--evaluate-current", is_flag=True, help="Evaluate the current session, in the running app if any.")
@click.option("--tray", is_flag=True, help="Start in the tray, with no window.")
@with_scope
def gui(scope: Scope, evaluate_current: bool, tray: bool) -> int:
    """Open the window, or raise the one that is open."""
    return open_window(scope, evaluate_current, in_tray=tray)
