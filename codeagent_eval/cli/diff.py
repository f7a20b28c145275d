"""Defines the `diff` command."""

from typing import TYPE_CHECKING

import click

from codeagent_eval.analysis import kinds
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import UNKNOWN, listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words

if TYPE_CHECKING:
    from codeagent_eval.library.views.diffing import Difference, SessionDiff


@click.command()
@click.argument("first", metavar="SESSION")
@click.argument("second", metavar="SESSION")
@with_context
def diff(context: CommandContext, first: str, second: str) -> None:
    """Set two sessions side by side. Calls no model.

    Each SESSION is an id, a native id or a unique prefix of either.
    """
    session_diff = context.sessions.diff(context.find(first), context.find(second), context.cancel)
    context.warn(
        [
            f"{summary.native_id}: {warning}"
            for summary in (session_diff.first, session_diff.second)
            for warning in summary.warnings
        ]
    )
    context.emit(session_diff, lambda: _view(session_diff))


def _view(session_diff: "SessionDiff") -> str:
    def figures(title: str, differences: "list[Difference]") -> list[list[str]]:
        heading = [title, tr("FIRST"), tr("SECOND"), tr("CHANGE"), ""]
        return [heading, *([*difference.cells, difference.verdict] for difference in differences)]

    scores = figures(tr("SCORE"), [session_diff.overall, *session_diff.dimensions])
    findings = [
        [kinds.title(pair.kind), _occurrences(pair.first), _occurrences(pair.second)]
        for pair in (*session_diff.only_in_first, *session_diff.only_in_second, *session_diff.in_both)
    ]
    return sections(
        table([_heading(tr("First"), session_diff.first), _heading(tr("Second"), session_diff.second)]),
        table([*scores, [""] * 5, *figures(tr("METRIC"), session_diff.metrics)], "<>>>"),
        table([[tr("FINDING"), tr("FIRST"), tr("SECOND")], *findings]) if findings else tr("Neither has a finding."),
    )


def _heading(side: str, summary: Summary) -> list[str]:
    grade = f"{summary.grade} {summary.score}" if summary.grade else tr("Unscored")
    outcome = kinds.status_title(summary.status) if summary.status else UNKNOWN
    return [side, grade, outcome, summary.agent, summary.display_title]


def _occurrences(findings: list[Finding]) -> str:
    if not findings:
        return UNKNOWN
    steps = result_words.steps(sorted({step for finding in findings for step in finding.steps}))
    times = f" ×{len(findings)}" if len(findings) > 1 else ""
    return listed(filter(None, [result_words.severity(findings[0].severity) + times, steps]))
