"""The commands. Their names, flags and JSON keys are a contract: add to them, never change them."""

import importlib
from pathlib import Path

import click
from msgspec import structs

from codeagent_eval import __version__
from codeagent_eval.cli import progress, views
from codeagent_eval.cli.context import Context, choice, with_context, with_scope
from codeagent_eval.cli.filters import Filters, with_filters
from codeagent_eval.cli.window import open_window
from codeagent_eval.core import wording
from codeagent_eval.core.errors import InputError
from codeagent_eval.core.findings import Mark, Verdict
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import one_line
from codeagent_eval.export.reports import FORMATS
from codeagent_eval.library.spending import GROUPINGS
from codeagent_eval.service import search, triage
from codeagent_eval.service.scope import Scope

session_argument = click.argument("session", required=False)
result_argument = click.argument("result_id", metavar="ID")


class _Commands(click.Group):
    """Those that grade are each a module of that name, which the other commands need not wait to import."""

    _LAZY = ("bulk", "compare", "diff", "evaluate", "lab", "metrics", "trace", "validate")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *self._LAZY])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self._LAZY:
            command: click.Command = getattr(importlib.import_module(f"codeagent_eval.cli.{cmd_name}"), cmd_name)
            return command
        return super().get_command(ctx, cmd_name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="codeagent-eval")
def app() -> None:
    """Shows which coding-agent sessions went wrong, where, and what they cost.

    With no command, opens the window. SESSION is an id, a native id or a unique prefix of either;
    left out, it is the current session.
    """


@app.command()
@click.option("--evaluate-current", is_flag=True, help="Evaluate the current session, in the running app if any.")
@with_scope
def gui(scope: Scope, evaluate_current: bool) -> int:
    """Open the window, or raise the one that is open."""
    return open_window(scope, evaluate_current)


@app.command()
@with_filters("--model")
@with_context
def sessions(context: Context, filters: Filters) -> None:
    """List sessions with their grades, newest first."""
    scanned = context.refresh()
    context.finish_grades(scanned, at_once=filters.query.depends_on_grades)
    every = context.sessions.overview(filters.include_all).sessions
    found = filters.apply(context, every)
    if text := filters.text:
        snippets = search.snippets(context.sessions, text, [each.id for each in found], context.cancel)
        found = [structs.replace(each, snippet=snippets[each.id]) for each in found]
    context.warn([f"{summary.native_id}: {warning}" for summary in found for warning in summary.warnings])
    if not every and context.as_json:
        progress.note(views.no_sessions(scanned))
    context.emit(found, lambda: views.sessions(found) if every else views.no_sessions(scanned))


@app.command()
@click.option("--by", type=choice(*GROUPINGS), default="day")
@with_context
def usage(context: Context, by: str) -> None:
    """Sum tokens and cost, each request once."""
    context.refresh()
    report = context.sessions.usage(by)
    context.emit(report, lambda: views.usage(report))


@app.command()
@click.argument("session")
@with_context
def forget(context: Context, session: str) -> None:
    """Remove all that the library holds of a session, for good. Its log is not touched."""
    context.refresh()
    ids = context.sessions.forget(context.sessions.find_id(session))
    context.emit({"forgotten": ids}, lambda: tr("Forgot {ids}", ids=", ".join(ids)))


@app.command()
@click.argument("session")
@click.argument("finding")
@click.option("--undo", is_flag=True, help="Count the finding again.")
@with_context
def dismiss(context: Context, session: str, finding: str, undo: bool) -> None:
    """Dismiss a finding, and grade the session without it.

    FINDING is an id that `analyze` lists, or a unique prefix. Saved results stay as they are.
    """
    session_id = context.find(session).id
    finding_id = triage.find_finding(context.sessions, session_id, finding, context.cancel)
    triage.dismiss(context.sessions, session_id, [finding_id], not undo, context.cancel)
    _emit_standing(context, session_id)


@app.command()
@click.argument("session")
@click.argument("verdict", type=choice(*(each.value for each in Verdict), "none"))
@click.option("--note", default="", help="Why, in your own words.")
@with_context
def mark(context: Context, session: str, verdict: str, note: str) -> None:
    """Say whether a session worked. `none` removes the mark and its note."""
    if note and verdict == "none":
        raise click.UsageError(tr("--note needs the verdict worked or failed."))
    session_id = context.find(session).id
    triage.mark(context.sessions, session_id, None if verdict == "none" else Mark(verdict=Verdict(verdict), note=note))
    _emit_standing(context, session_id)


@app.command()
@click.argument("session")
@click.option("--undo", is_flag=True, help="Take the review back.")
@with_context
def review(context: Context, session: str, undo: bool) -> None:
    """Mark a session as reviewed, so that it needs no attention until something new goes wrong."""
    session_id = context.find(session).id
    triage.review(context.sessions, session_id, not undo)
    _emit_standing(context, session_id)


@app.command()
@session_argument
@with_context
def analyze(context: Context, session: str | None) -> None:
    """Show a session's findings, objective metrics and events. Calls no model."""
    view = context.sessions.view(context.find(session), context.cancel)
    if not (analysis := view.analysis):
        raise InputError(view.problem)
    context.warn(analysis.warnings)
    value = {
        "session": view.summary,
        "metrics": analysis.metrics,
        "events": analysis.events,
        "findings": analysis.rules.findings,
        "history": view.history,
    }
    context.emit(value, lambda: views.analysis(view.summary, analysis, view.history))


@app.command()
@session_argument
@with_context
def history(context: Context, session: str | None) -> None:
    """List a session's saved results, newest first."""
    context.refresh()
    results = context.sessions.history(session)
    context.emit(results, lambda: views.history(results))


@app.command()
@result_argument
@with_context
def show(context: Context, result_id: str) -> None:
    """Print a saved result."""
    _index_if_unknown(context, result_id)
    result = context.sessions.result(result_id)
    context.emit(result, lambda: views.result(result, saved=True))


@app.command()
@result_argument
@click.option(
    "--format", "file_format", type=choice(*FORMATS, "atif"), help="md, unless --json or --output says otherwise."
)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not stdout.")
@with_context
def export(context: Context, result_id: str, file_format: str | None, output: Path | None) -> None:
    """Export a saved result as a report that quotes its evidence, with secrets redacted.

    With --format atif, export a whole session: ID is then that session, or one of its results.
    """
    from codeagent_eval.service import reporting  # no other command needs all that it imports

    implied = output.suffix.lower().lstrip(".") if output else "json" if context.as_json else ""
    implied = "html" if implied == "htm" else implied
    file_format = file_format or (implied if implied in FORMATS else "md")
    if file_format == "atif":
        context.refresh()
        session_id = context.sessions.session_meant(result_id)
        report = reporting.export_atif(context.sessions, session_id, context.cancel, output)
    else:
        _index_if_unknown(context, result_id)
        report = reporting.export(
            context.sessions, context.sessions.result(result_id), file_format, context.cancel, output
        )
    if output:
        progress.note(tr("Wrote {path}", path=output))
    if context.as_json and (output or file_format in ("md", "html")):
        context.emit({"output": str(output)} if output else {"report": report}, str)
    elif not output:
        click.echo(report, nl=False)


@app.command()
@result_argument
@with_context
def delete(context: Context, result_id: str) -> None:
    """Delete a saved result."""
    _index_if_unknown(context, result_id)
    deleted = context.sessions.delete_result(result_id)
    context.emit({"deleted": deleted}, lambda: tr("Deleted {id}", id=deleted))


@app.command()
@with_context
def doctor(context: Context) -> None:
    """Report the sources found, the keyring, the tray, the sandbox and the judge. Calls no model."""
    from codeagent_eval.service import diagnosis  # no other command needs the sandbox

    found = diagnosis.diagnose(context.sessions, context.sessions.refresh(context.cancel))
    context.emit(found, lambda: views.diagnosis(found))


def _emit_standing(context: Context, session_id: str) -> None:
    summary = context.sessions.find(session_id)
    context.emit(summary, lambda: f"{one_line(summary.display_title)}\n{wording.standing(summary)}")


def _index_if_unknown(context: Context, result_id: str) -> None:
    """A result that Code Agent stored is known only once its database has been read."""
    if not context.sessions.knows_result(result_id):
        context.refresh()
