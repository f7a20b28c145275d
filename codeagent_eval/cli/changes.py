"""Defines the command that shows a session's net diff, and what became of it."""

import os

import click

from codeagent_eval.cli import change_views
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.options import count_option, session_argument
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service.changes import changes_of


@click.command()
@session_argument
@count_option("--request", help="Only this request's changes, by its number in `requests`.")
@click.option("--repo", metavar="PATH", help="The repository to match against, if the logged folder has moved.")
@click.option("--stat", is_flag=True, help="List the files and commits, without the diff.")
@with_context
def changes(context: CommandContext, session: str | None, request: int | None, repo: str | None, stat: bool) -> None:
    """Show a session's net diff, the commits that hold it, and what became of it. Calls no model.

    SESSION is an id, a native id or a unique prefix of either. Left out, it is the current session.
    """
    if repo is not None and not repo.strip():
        raise click.UsageError(tr("{flag} needs a path.", flag="--repo"))
    context.refresh()
    summary = context.sessions.find(session)
    found = changes_of(context.sessions, summary, context.cancel, request=request, repo=repo)
    context.warn(list(summary.warnings))
    if context.as_json:
        context.emit(found, str)
    else:
        # `emit` would strip the colours, so the view makes the session's text printable itself.
        colour = False if os.environ.get("NO_COLOR") else None
        click.echo(change_views.changes(found, with_diff=not stat), color=colour)
