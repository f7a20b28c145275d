"""Defines the Live view, which lists the running and waiting sessions and the most recent ones."""

from collections.abc import Callable
from dataclasses import replace

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, compact
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import live_words
from codeagent_eval.monitor.live import LiveReport, live_report
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.parts import TableSection
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.shared.status_icons import live_icon
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.theme import grade_tone


class LiveView(MonitorView[LiveReport]):
    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)

        def table(title: str, rows: int) -> TableSection[Summary]:
            return TableSection(
                context, title, lambda session: session.id, lambda session: context.to_session(session.id), rows
            )

        self.running = table(tr("Now"), 8)
        self.recent = table(tr("Recent sessions"), 16)
        self.lay_out(self.running, self.recent)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], LiveReport]:
        return live_report

    def is_empty(self, report: LiveReport) -> bool:
        return not (report.running or report.recent)

    def show_report(self, report: LiveReport, selection: Selection) -> None:
        waiting = sum(session.waiting_for is not None for session in report.running)
        counts = live_words.counts(waiting, len(report.running) - waiting)
        self.running.show_items(_live_columns(), report.running, counts, if_none=counts)
        self.recent.show_items(_columns(), report.recent)


def _live_columns() -> list[Column[Summary]]:
    last_active, title, session_id, agent, project, finding, score, tokens, cost, cost_note = _columns()
    state: Column[Summary] = Column(tr("Status"), live_words.state, 140, mark=live_icon)
    activity: Column[Summary] = Column(tr("Doing now"), live_words.activity, SHARED, tip=live_words.activity)
    context: Column[Summary] = figure(
        tr("Context"), lambda session: session.context_tokens, 80, compact, unit=tr("tokens")
    )
    only_exported = [replace(column, width=None) for column in (finding, score, tokens)]
    extras = [replace(column, is_extra=True) for column in (project, last_active)]
    return [state, title, activity, session_id, agent, *extras, *only_exported, context, cost, cost_note]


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
