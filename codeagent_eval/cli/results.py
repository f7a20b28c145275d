"""Defines the commands that list, show, export and delete saved results."""

from pathlib import Path

import click

from codeagent_eval.cli import views
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.options import format_option, output_option, session_argument
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.export.reports import FORMATS

result_argument = click.argument("result_id", metavar="ID")


@click.command()
@session_argument
@with_context
def history(context: CommandContext, session: str | None) -> None:
    """List a session's saved results, newest first.

    SESSION is an id, a native id or a unique prefix of either. Left out, it is the current session.
    """
    context.refresh()
    results = context.sessions.history(session)
    context.emit(results, lambda: views.history(results))


@click.command()
@result_argument
@with_context
def show(context: CommandContext, result_id: str) -> None:
    """Print a saved result.

    ID is the id of a result, as `history` lists it, or a unique prefix.
    """
    _index_if_unknown(context, result_id)
    result = context.sessions.result(result_id)
    context.emit(result, lambda: views.result(result, saved=True))


@click.command()
@result_argument
@format_option(*FORMATS, "atif", "transcript", "transcript-html")
@output_option()
@with_context
def export(context: CommandContext, result_id: str, file_format: str | None, output: Path | None) -> None:
    """Export a saved result as a report that quotes its evidence, with secrets redacted.

    ID is the id of a result, as `history` lists it, or a unique prefix.
    With --format atif, transcript or transcript-html, export a whole session: ID is then that session, or one of its
    results. A transcript is Markdown, unless the name of --output ends in .html.
    """
    from codeagent_eval.service import reporting  # No other command needs all that it imports.

    file_format = file_format or context.format_for(output, FORMATS)
    if file_format == "atif":
        context.refresh()
        session_id = context.sessions.resolve_session_id(result_id)
        report = reporting.export_atif(context.sessions, session_id, context.cancel, output)
    elif file_format.startswith("transcript"):
        context.refresh()
        session_id = context.sessions.resolve_session_id(result_id)
        suffix = "html" if file_format == "transcript-html" else context.format_for(output, ("md", "html"))
        report = reporting.export_transcript(context.sessions, session_id, suffix, context.cancel, output)
    else:
        _index_if_unknown(context, result_id)
        report = reporting.export(
            context.sessions, context.sessions.result(result_id), file_format, context.cancel, output
        )
    context.deliver(report, output, is_json=file_format in ("json", "atif"))


@click.command()
@result_argument
@with_context
def delete(context: CommandContext, result_id: str) -> None:
    """Delete a saved result.

    ID is the id of a result, as `history` lists it, or a unique prefix.
    """
    _index_if_unknown(context, result_id)
    deleted = context.sessions.delete_result(result_id)
    context.emit({"deleted": deleted}, lambda: tr("Deleted {id}", id=deleted))


def _index_if_unknown(context: CommandContext, result_id: str) -> None:
    """Scans if the result is unknown. One that Code Agent stored is known only once its database has been read."""
    if not context.sessions.has_result(result_id):
        context.refresh()
