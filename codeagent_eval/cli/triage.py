"""Defines the commands that dismiss findings, and mark or review sessions."""

import click

from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.options import choice
from codeagent_eval.core.model.findings import Mark, Verdict
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.service import triage


@click.command()
@click.argument("session")
@click.argument("finding")
@click.option("--undo", is_flag=True, help="Count the finding again.")
@with_context
def dismiss(context: CommandContext, session: str, finding: str, undo: bool) -> None:
    """Dismiss a finding, and grade the session without it.

    SESSION is an id, a native id or a unique prefix of either.
    FINDING is an id that `analyze` lists, or a unique prefix. Saved results stay as they are.
    """
    session_id = context.find(session).id
    finding_id = triage.find_finding(context.sessions, session_id, finding, context.cancel)
    triage.dismiss(context.sessions, session_id, [finding_id], not undo, context.cancel)
    _emit_summary(context, session_id)


@click.command()
@click.argument("session")
@click.argument("verdict", type=choice(*Verdict, "none"))
@click.option("--note", default="", metavar="TEXT", help="Why, in your own words.")
@with_context
def mark(context: CommandContext, session: str, verdict: str, note: str) -> None:
    """Say whether a session worked. `none` removes the mark and its note.

    SESSION is an id, a native id or a unique prefix of either.
    `validate --marks` measures the grades against your marks.
    """
    if note and verdict == "none":
        raise click.UsageError(tr("--note needs the verdict worked or failed."))
    session_id = context.find(session).id
    triage.mark(context.sessions, session_id, None if verdict == "none" else Mark(verdict=Verdict(verdict), note=note))
    _emit_summary(context, session_id)


@click.command()
@click.argument("session")
@click.option("--undo", is_flag=True, help="Undo the review.")
@with_context
def review(context: CommandContext, session: str, undo: bool) -> None:
    """Mark a session as reviewed, so that it needs no attention until something new goes wrong.

    SESSION is an id, a native id or a unique prefix of either.
    """
    session_id = context.find(session).id
    triage.review(context.sessions, session_id, not undo)
    _emit_summary(context, session_id)


def _emit_summary(context: CommandContext, session_id: str) -> None:
    summary = context.sessions.find(session_id)
    context.emit(summary, lambda: f"{one_line(summary.display_title)}\n{result_words.grade_and_marks(summary)}")
