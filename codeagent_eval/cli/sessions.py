"""Defines the commands that list, analyse and forget sessions."""

import click
from msgspec import structs

from codeagent_eval.cli import progress, views
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.filters import FilterFlags, with_filters
from codeagent_eval.cli.options import session_argument
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.service import search


@click.command()
@with_filters("--model")
@with_context
def sessions(context: CommandContext, filters: FilterFlags) -> None:
    """List sessions with their grades, newest first."""
    scanned = filters.refresh(context)
    summaries = context.sessions.listing(filters.include_all).sessions
    found = filters.apply(context, summaries)
    if text := filters.text:
        snippets = search.snippets(context.sessions, text, [summary.id for summary in found], context.cancel)
        found = [structs.replace(summary, snippet=snippets[summary.id]) for summary in found]
    context.warn([f"{summary.native_id}: {warning}" for summary in found for warning in summary.warnings])
    if not summaries and context.as_json:
        progress.note(views.no_sessions(scanned))
    context.emit(found, lambda: views.sessions(found) if summaries else views.no_sessions(scanned))


@click.command()
@session_argument
@with_context
def analyze(context: CommandContext, session: str | None) -> None:
    """Show a session's findings, objective metrics and events. Calls no model.

    SESSION is an id, a native id or a unique prefix of either. Left out, it is the current session.
    """
    view = context.sessions.view(context.find(session), context.cancel, scrub=True)
    if not (analysis := view.analysis):
        raise InputError(view.problem)
    context.warn(analysis.warnings)
    value = {
        "session": view.summary,
        "metrics": analysis.metrics,
        "events": analysis.events,
        "requests": analysis.requests,
        "findings": analysis.rules.findings,
        "history": view.history,
    }
    context.emit(value, lambda: views.analysis(view.summary, analysis, view.history))


@click.command()
@click.argument("session")
@with_context
def forget(context: CommandContext, session: str) -> None:
    """Remove all that the library holds of a session, for good. Its log is not touched.

    SESSION is an id, a native id or a unique prefix of either.
    """
    context.refresh()
    done = context.sessions.forget(context.sessions.find_id(session))
    if done.erased:
        context.emit(done, lambda: tr("Forgot {ids}", ids=listed(done.forgotten)))
    else:
        context.emit(done, lambda: tr("Took {ids} off the list.", ids=listed(done.forgotten)))
        progress.warn(result_words.not_yet_erased())
