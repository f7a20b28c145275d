"""Defines the Live view, which lists the running sessions and the most recent ones."""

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
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.parts import TableSection
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.theme import grade_tone


class LiveView(MonitorView[LiveReport]):
    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)

        def table(title: str, rows: int) -> TableSection[Summary]:
            return TableSection(
                context, title, lambda session: session.id, lambda session: context.to_session(session.id), rows
            )

        self.running = table(tr("Running"), 8)
        self.recent = table(tr("Recent sessions"), 16)
        self.lay_out(self.running, self.recent)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], LiveReport]:
        return live_report

    def is_empty(self, report: LiveReport) -> bool:
        return not (report.running or report.recent)

    def show_report(self, report: LiveReport, selection: Selection) -> None:
        self.running.show_items(_columns(), report.running, if_none=tr("No agent is running now."))
        self.recent.show_items(_columns(), report.recent)


def _columns() -> list[Column[Summary]]:
    def grade(summary: Summary) -> str:
        return f"{summary.score} {summary.grade}" if summary.grade else UNKNOWN

    def state(summary: Summary) -> str | None:
        if summary.finding_kinds:
            return kinds.title(summary.finding_kinds[0])
        return kinds.status_title(summary.status) if summary.status else None

    return [
        Column(
            tr("Last active"),
            lambda session: words.in_full(session.ended_at),
            116,
            lambda session: words.moment(session.ended_at),
        ),
        Column(tr("Session"), lambda session: one_line(session.display_title), SHARED),
        Column(tr("Session id"), lambda session: session.id),
        Column(tr("Agent"), lambda session: agent_name(session.agent), 104, is_extra=True),
        Column(
            tr("Project"), lambda session: session.project_path, 110, lambda session: one_line(session.project_name)
        ),
        Column(tr("Finding or status"), state, 140),
        figure(
            tr("Score"),
            lambda session: session.score,
            64,
            text=grade,
            mark=lambda session: ("", grade_tone(session.grade)),
        ),
        figure(tr("Tokens"), lambda session: session.tokens and session.tokens.total, 80, compact, is_extra=True),
        figure(
            tr("Cost"),
            lambda session: session.cost.usd,
            88,
            text=lambda session: session.cost_text,
            unit=tr("USD, list price"),
        ),
        Column(tr("Cost note"), lambda session: session.cost.marks),
    ]
