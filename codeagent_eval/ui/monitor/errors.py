"""Defines the Errors view, which shows what fails and whether a retry can help."""

from collections.abc import Callable
from functools import partial

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, number
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.wording.error_classes import ErrorClass, Handling
from codeagent_eval.monitor.errors import ErrorSource, ErrorsReport, ErrorTotals, RecentError, errors_report
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service.monitoring import Monitor, scrubbed
from codeagent_eval.trace.landmarks import Feature, Landmark
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.chart import BarChart, ChartSeries
from codeagent_eval.ui.monitor.context import Csv, MonitorContext
from codeagent_eval.ui.monitor.parts import Figure, TableSection, asides_box, export_button
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.state.navigator import TraceTarget
from codeagent_eval.ui.widgets.columns import SHARED, Column, as_csv, figure
from codeagent_eval.ui.widgets.pane import side_by_side
from codeagent_eval.ui.widgets.section_card import SectionCard
from codeagent_eval.ui.widgets.switch import Switch

ClassTally = tuple[ErrorClass, ErrorTotals]
# Each handling has an icon, a tone and an explanation.
_HANDLING_STYLES = {
    Handling.RETRYABLE: ("refresh-cw", "blue", mark("The same call may work later.")),
    Handling.NOT_RETRYABLE: ("circle-x", "red", mark("The same call would fail again: something has to change.")),
    Handling.DOWNGRADE: ("arrow-down-wide-narrow", "purple", mark("It needs less context, or another model or plan.")),
}


class _RecentErrors(TableSection[RecentError]):
    def csv(self) -> Csv:
        shown = self.grid.items
        return lambda sessions, cancel: as_csv(_recent_columns(), scrubbed(sessions, shown, cancel))


class ErrorsView(MonitorView[ErrorsReport]):
    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)
        self.total = Figure(context, "circle-alert", tr("Errors"), Landmark(Feature.ERROR))
        self.handlings = {
            handling: Figure(
                context, _HANDLING_STYLES[handling][0], handling.caption, Landmark(Feature.ERROR, handling)
            )
            for handling in Handling
        }
        self.source = Switch(
            {ErrorSource.ALL: tr("All"), ErrorSource.REQUESTS: tr("Model calls"), ErrorSource.TOOLS: tr("Tools")}
        )
        self.asides = asides_box()
        self.chart = BarChart(context.theme, tr("Errors over time"), 130)
        self.classes: TableSection[ClassTally] = TableSection(
            context,
            tr("Errors by class"),
            lambda tally: tally[0],
            lambda tally: context.to_sessions(
                tally[0].caption, tally[1].find_sessions, Landmark(Feature.ERROR, tally[0].name)
            ),
            most_rows=5,
        )
        self.recent = _RecentErrors(
            context, tr("Recent errors"), lambda error: (error.summary.id, error.note), self._to_step
        )
        export = export_button(context, tr("Errors over time"), lambda: self.chart.as_csv(tr("errors")))
        over_time = SectionCard(tr("Over time"), self.chart, controls=[self.asides, self.source, export])
        self.lay_out(side_by_side(self.total, *self.handlings.values()), over_time, self.classes, self.recent)
        self.chart.chosen.connect(
            lambda title, find_sessions, key: context.to_bar(title, find_sessions, Landmark(Feature.ERROR, key))
        )
        self.source.changed.connect(self.changed)
        self.asides.toggled.connect(self.changed)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], ErrorsReport]:
        return partial(errors_report, source=self.source.value, include_asides=self.asides.isChecked())

    def is_empty(self, report: ErrorsReport) -> bool:
        return not (report.has_sessions or report.total.errors)

    def show_report(self, report: ErrorsReport, selection: Selection) -> None:
        total = report.total
        self.total.show_value(
            number(total.errors), trn("in {n} session", "in {n} sessions", total.sessions), total.find_sessions
        )
        for handling, tally in report.by_handling.items():
            retries = trn("{n} retry", "{n} retries", tally.retries)
            self.handlings[handling].show_value(
                number(tally.errors), retries, tally.find_sessions, tr(_HANDLING_STYLES[handling][2])
            )
        self.chart.show_timeline(
            report.timeline,
            [ChartSeries(handling.caption, _HANDLING_STYLES[handling][1]) for handling in Handling],
            number,
        )
        self.classes.show_items(_class_columns(), report.by_class)
        is_truncated = len(report.recent) < total.errors
        note = tr("The latest {n:,} of {total:,}.", n=len(report.recent), total=total.errors) if is_truncated else ""
        self.recent.show_items(_recent_columns(), report.recent, note, tr("Nothing failed."))

    def _to_step(self, error: RecentError) -> None:
        note = error.note
        self.context.to_trace(error.summary.id, TraceTarget(note.step_id, note.step) if note.step else None)


def _mark(error_class: ErrorClass) -> tuple[str, str]:
    return _HANDLING_STYLES[error_class.handling][:2]


def _class_columns() -> list[Column[ClassTally]]:
    def last(tally: ClassTally) -> str:
        return words.moment(tally[1].last_at)

    return [
        Column(tr("Class"), lambda tally: tally[0].caption, SHARED, mark=lambda tally: _mark(tally[0])),
        Column(tr("Handling"), lambda tally: tally[0].handling.caption, SHARED),
        figure(tr("Last seen"), lambda tally: words.in_full(tally[1].last_at), 130, text=last),
        figure(tr("Sessions"), lambda tally: tally[1].sessions, 96),
        figure(tr("Retries"), lambda tally: tally[1].retries, 88),
        figure(tr("Errors"), lambda tally: tally[1].errors, 112, has_bar=True),
    ]


def _recent_columns() -> list[Column[RecentError]]:
    def time(error: RecentError) -> int | None:
        return error.note.at if error.note.at >= 0 else None

    def retries(error: RecentError) -> str:
        n = error.note.retries
        return UNKNOWN if not n else tr("{n}, then worked", n=n) if error.note.recovered else number(n)

    return [
        Column(tr("When"), lambda error: words.in_full(time(error)), 116, lambda error: words.moment(time(error))),
        Column(tr("Class"), lambda error: error.error_class.caption, 160, mark=lambda error: _mark(error.error_class)),
        Column(tr("Handling"), lambda error: error.error_class.handling.caption),
        Column(tr("Tool or model"), lambda error: words.name(error.tool or error.model), 130),
        Column(tr("Error"), lambda error: error.note.text, SHARED),
        Column(tr("Session"), lambda error: one_line(error.summary.display_title), 200, is_extra=True),
        figure(tr("Retries"), lambda error: error.note.retries, 116, text=retries),
        Column(tr("Session id"), lambda error: error.summary.id),
    ]
