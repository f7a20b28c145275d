"""The Live view: what is running, and what ran last."""

from collections.abc import Callable

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, compact
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.monitor.live import LiveReport, live_report
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.exits import Exits
from codeagent_eval.ui.monitor.parts import TableSection
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.theme import grade_tone


class LiveView(MonitorView[LiveReport]):
    def __init__(self, exits: Exits) -> None:
        super().__init__(exits)
        self.running, self.recent = (
            TableSection[Summary](exits, title, lambda each: each.id, lambda each: exits.to_session(each.id), rows)
            for title, rows in ((tr("Running"), 8), (tr("Recent sessions"), 16))
        )
        self.lay_out(self.running, self.recent)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], LiveReport]:
        return live_report

    def is_empty(self, report: LiveReport) -> bool:
        return not (report.running or report.recent)

    def show_report(self, report: LiveReport, selection: Selection) -> None:
        self.running.show_items(_columns(), report.running, if_none=tr("No agent is at work now."))
        self.recent.show_items(_columns(), report.recent)


def _columns() -> list[Column[Summary]]:
    def grade(summary: Summary) -> str:
        return f"{summary.score} {summary.grade}" if summary.grade else UNKNOWN

    def state(summary: Summary) -> str | None:
        if summary.finding_kinds:
            return kinds.title(summary.finding_kinds[0])
        return kinds.status_title(summary.status) if summary.status else None

    return [
        Column(tr("Last active"), lambda each: words.in_full(each.ended_at), 116, lambda e: words.moment(e.ended_at)),
        Column(tr("Session"), lambda each: one_line(each.display_title), SHARED),
        Column(tr("Session id"), lambda each: each.id),
        Column(tr("Agent"), lambda each: agent_name(each.agent), 104, is_extra=True),
        Column(tr("Project"), lambda each: each.project, 110, lambda each: one_line(each.project_name)),
        Column(tr("Of note"), state, 140),
        figure(tr("Score"), lambda each: each.score, 64, text=grade, mark=lambda each: ("", grade_tone(each.grade))),
        figure(tr("Tokens"), lambda each: each.tokens and each.tokens.total, 80, compact, is_extra=True),
        figure(tr("Cost"), lambda each: each.cost.usd, 88, text=lambda e: e.cost_text, unit=tr("USD, list price")),
        Column(tr("Cost note"), lambda each: each.cost.marks),
    ]
