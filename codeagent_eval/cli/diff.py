"""The `diff` command."""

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
    found = context.sessions.diff(context.find(first), context.find(second), context.cancel)
    context.warn([f"{each.native_id}: {warning}" for each in (found.first, found.second) for warning in each.warnings])
    context.emit(found, lambda: _view(found))


def _view(found: "SessionDiff") -> str:
    def figures(title: str, differences: "list[Difference]") -> list[list[str]]:
        heading = [title, tr("FIRST"), tr("SECOND"), tr("CHANGE"), ""]
        return [heading, *([*each.cells, each.verdict] for each in differences)]

    scores = figures(tr("SCORE"), [found.overall, *found.dimensions])
    findings = [
        [kinds.title(each.kind), _occurrences(each.first), _occurrences(each.second)]
        for each in (*found.only_in_first, *found.only_in_second, *found.in_both)
    ]
    return sections(
        table([_heading(tr("First"), found.first), _heading(tr("Second"), found.second)]),
        table([*scores, [""] * 5, *figures(tr("METRIC"), found.metrics)], "<>>>"),
        table([[tr("FINDING"), tr("FIRST"), tr("SECOND")], *findings]) if findings else tr("Neither has a finding."),
    )


def _heading(side: str, summary: Summary) -> list[str]:
    grade = f"{summary.grade} {summary.score}" if summary.grade else tr("Unscored")
    outcome = kinds.status_title(summary.status) if summary.status else UNKNOWN
    return [side, grade, outcome, summary.agent, summary.display_title]


def _occurrences(findings: list[Finding]) -> str:
    if not findings:
        return UNKNOWN
    steps = result_words.steps(sorted({step for each in findings for step in each.steps}))
    times = f" ×{len(findings)}" if len(findings) > 1 else ""
    return listed(filter(None, [result_words.severity(findings[0].severity) + times, steps]))
