"""Defines the commands that list a session's requests and correct their verdicts."""

import click

from codeagent_eval.cli import views
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.options import choice, session_argument
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import RequestCorrection, RequestVerdict, VerdictKind
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service import triage

_FINISHED_VERDICTS = [verdict for verdict in VerdictKind if verdict is not VerdictKind.IN_PROGRESS]


@click.command()
@session_argument
@with_context
def requests(context: CommandContext, session: str | None) -> None:
    """List a session's requests, each with its verdict and cost. Calls no model.

    SESSION is an id, a native id or a unique prefix of either. Left out, it is the current session.
    """
    _emit_requests(context, context.find(session))


@click.command()
@click.argument("session")
@click.argument("number", type=click.IntRange(min=1))
@click.option("--verdict", type=choice(*_FINISHED_VERDICTS), help="What became of the request.")
@click.option("--reaction", type=choice(*Reaction), help="What your next message said about its work.")
@click.option("--undo", is_flag=True, help="Remove your correction, and let the rules decide again.")
@with_context
def correct(
    context: CommandContext, session: str, number: int, verdict: str | None, reaction: str | None, undo: bool
) -> None:
    """Correct the verdict of a request, or the reaction to it, and grade the session again.

    SESSION is an id, a native id or a unique prefix of either.
    NUMBER is the request's number, as `requests` lists it. Saved results stay as they are.
    """
    if undo == bool(verdict or reaction):
        raise click.UsageError(tr("Give --verdict or --reaction, or else --undo."))
    summary = context.find(session)
    listed = _load_requests(context, summary)
    if number > len(listed):
        raise InputError(tr("The session has no request {n}. List them with `codeagent-eval requests`.", n=number))
    request = listed[number - 1]
    if reaction and request.reaction is None:
        raise InputError(tr("No message follows request {n}, so it has no reaction. Use --verdict.", n=number))
    earlier = request.correction or RequestCorrection()
    correction = RequestCorrection(
        reaction=Reaction(reaction) if reaction else earlier.reaction,
        verdict=VerdictKind(verdict) if verdict else earlier.verdict,
    )
    triage.correct_request(context.sessions, summary.id, request.step_id, None if undo else correction, context.cancel)
    _emit_requests(context, summary)


def _load_requests(context: CommandContext, summary: Summary) -> list[RequestVerdict]:
    view = context.sessions.view(summary, context.cancel, scrub=True)
    if view.analysis is None:
        raise InputError(view.problem)
    return view.analysis.requests


def _emit_requests(context: CommandContext, summary: Summary) -> None:
    listed = _load_requests(context, summary)
    context.warn(list(summary.warnings))
    context.emit(listed, lambda: views.requests(listed))
