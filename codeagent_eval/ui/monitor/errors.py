"""The Errors view: what fails, and whether trying again can help."""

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
from codeagent_eval.ui.monitor.exits import Csv, Exits
from codeagent_eval.ui.monitor.parts import Figure, SectionCard, TableSection, asides_box, export_button
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.state.navigator import TraceTarget
from codeagent_eval.ui.widgets.columns import SHARED, Column, as_csv, figure
from codeagent_eval.ui.widgets.pane import side_by_side
from codeagent_eval.ui.widgets.switch import Switch

ClassTally = tuple[ErrorClass, ErrorTotals]
# handling: (icon, tone, what it means)
_LOOKS = {
    Handling.RETRYABLE: ("refresh-cw", "blue", mark("The same call may work later.")),
    Handling.NOT_RETRYABLE: ("circle-x", "red", mark("The same call would fail again: something has to change.")),
    Handling.DOWNGRADE: ("arrow-down-wide-narrow", "purple", mark("It needs less context, or another model or plan.")),
}


class _RecentErrors(TableSection[RecentError]):
    def csv(self) -> Csv:
        shown = self.grid.items
        return lambda sessions, cancel: as_csv(_recent_columns(), scrubbed(sessions, shown, cancel))


class ErrorsView(MonitorView[ErrorsReport]):
    def __init__(self, exits: Exits) -> None:
        super().__init__(exits)
        self.total = Figure(exits, "circle-alert", tr("Errors"), Landmark(Feature.ERROR))
        self.handlings = {
            each: Figure(exits, _LOOKS[each][0], each.caption, Landmark(Feature.ERROR, each)) for each in Handling
        }
        self.source = Switch(
            {ErrorSource.ALL: tr("All"), ErrorSource.REQUESTS: tr("Model calls"), ErrorSource.TOOLS: tr("Tools")}
        )
        self.asides = asides_box()
        self.chart = BarChart(exits.theme, tr("Errors over time"), 130)
        self.classes: TableSection[ClassTally] = TableSection(
            exits,
            tr("Errors by class"),
            lambda each: each[0],
            lambda each: exits.to_sessions(each[0].caption, each[1].lead, Landmark(Feature.ERROR, each[0].name)),
            most_rows=5,
        )
        self.recent = _RecentErrors(
            exits, tr("Recent errors"), lambda each: (each.summary.id, each.note), self._to_step
        )
        export = export_button(exits, tr("Errors over time"), lambda: self.chart.as_csv(tr("errors")))
        over_time = SectionCard(tr("Over time"), self.chart, controls=[self.asides, self.source, export])
        self.lay_out(side_by_side(self.total, *self.handlings.values()), over_time, self.classes, self.recent)
        self.chart.chosen.connect(lambda what, lead, key: exits.to_bar(what, lead, Landmark(Feature.ERROR, key)))
        self.source.changed.connect(self.changed)
        self.asides.toggled.connect(self.changed)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], ErrorsReport]:
        return partial(errors_report, source=self.source.value, include_asides=self.asides.isChecked())

    def is_empty(self, report: ErrorsReport) -> bool:
        return not (report.has_sessions or report.total.errors)

    def show_report(self, report: ErrorsReport, selection: Selection) -> None:
        total = report.total
        self.total.show_value(
            number(total.errors), trn("in {n} session", "in {n} sessions", total.sessions), total.lead
        )
        for handling, tally in report.by_handling.items():
            retries = trn("{n} retry", "{n} retries", tally.retries)
            self.handlings[handling].show_value(number(tally.errors), retries, tally.lead, tr(_LOOKS[handling][2]))
        self.chart.show_timeline(
            report.timeline, [ChartSeries(each.caption, _LOOKS[each][1]) for each in Handling], number
        )
        self.classes.show_items(_class_columns(), report.by_class)
        is_cut = len(report.recent) < total.errors
        note = tr("The latest {n:,} of {total:,}.", n=len(report.recent), total=total.errors) if is_cut else ""
        self.recent.show_items(_recent_columns(), report.recent, note, tr("Nothing failed."))

    def _to_step(self, error: RecentError) -> None:
        note = error.note
        self.exits.to_trace(error.summary.id, TraceTarget(note.step_id, note.step) if note.step else None)


def _mark(error_class: ErrorClass) -> tuple[str, str]:
    return _LOOKS[error_class.handling][:2]


def _class_columns() -> list[Column[ClassTally]]:
    def last(each: ClassTally) -> str:
        return words.moment(each[1].last_at)

    return [
        Column(tr("Class"), lambda each: each[0].caption, SHARED, mark=lambda each: _mark(each[0])),
        Column(tr("Handling"), lambda each: each[0].handling.caption, SHARED),
        figure(tr("Last seen"), lambda each: words.in_full(each[1].last_at), 130, text=last),
        figure(tr("Sessions"), lambda each: each[1].sessions, 96),
        figure(tr("Retries"), lambda each: each[1].retries, 88),
        figure(tr("Errors"), lambda each: each[1].errors, 112, has_bar=True),
    ]


def _recent_columns() -> list[Column[RecentError]]:
    def time(error: RecentError) -> int | None:
        return error.note.at if error.note.at >= 0 else None

    def retries(error: RecentError) -> str:
        n = error.note.retries
        return UNKNOWN if not n else tr("{n}, then worked", n=n) if error.note.recovered else number(n)

    return [
        Column(tr("When"), lambda each: words.in_full(time(each)), 116, lambda each: words.moment(time(each))),
        Column(tr("Class"), lambda each: each.error_class.caption, 160, mark=lambda each: _mark(each.error_class)),
        Column(tr("Handling"), lambda each: each.error_class.handling.caption),
        Column(tr("Tool or model"), lambda each: words.name(each.tool or each.model), 130),
        Column(tr("Error"), lambda each: each.note.text, SHARED),
        Column(tr("Session"), lambda each: one_line(each.summary.display_title), 200, is_extra=True),
        figure(tr("Retries"), lambda each: each.note.retries, 116, text=retries),
        Column(tr("Session id"), lambda each: each.summary.id),
    ]
