"""Defines the Quality view, which shows grades, outcomes and recurring findings."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.findings import Status
from codeagent_eval.core.text.formatting import UNKNOWN, labelled, number
from codeagent_eval.core.text.grades import grade_of, round_half_up
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.monitor.quality import QualityReport, RecurringFinding, RequestTotals, SessionCount, quality_report
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.chart import BarChart, ChartSeries
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.parts import Figure, SectionCard, export_button
from codeagent_eval.ui.monitor.pool import WidgetPool
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.basics import Button, IconButton, column, label, row, set_text
from codeagent_eval.ui.widgets.columns import Column, as_csv
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.pane import side_by_side
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import M, S, Theme, grade_tone

_SHOWN_AT_FIRST = 6
_FIGURE_WIDTH = 130
_OUTCOME_TONES = {
    Status.VERIFIED: "green",
    Status.UNVERIFIED: "yellow",
    Status.FAILING: "red",
    Status.GAVE_UP: "pink",
    Status.CUT_OFF: "orange",
    Status.IN_PROGRESS: "blue",
    Status.NO_CHANGES: "faint",
}


class RecurringFindingRow(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.link = LinkRow(theme)
        self.title = LinkRow.text_label("strong")
        self.advice = LinkRow.text_label("muted")
        self.sessions = label(role="strong")
        self.share = label(role="caption")
        self.cost = label(role="strong")
        spent = label(tr("spent in them"), "caption")
        for widget in (self.sessions, self.share, self.cost, spent):
            widget.setAlignment(Qt.AlignmentFlag.AlignRight)
            widget.setFixedWidth(_FIGURE_WIDTH)
        self.copy = IconButton(theme, "copy", tr("Copy this advice"))
        self.copy.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        figures = (column(self.sessions, self.share, None, spacing=2), column(self.cost, spent, None, spacing=2))
        line = row(*figures, margins=S)
        line.insertLayout(0, column(self.title, self.advice, spacing=2), 1)
        self.link.setLayout(line)
        layout = row(self.copy)
        layout.insertWidget(0, self.link, 1)
        self.setLayout(layout)

    def show_finding(self, found: RecurringFinding) -> None:
        self.title.setText(kinds.title(found.kind))
        set_text(self.advice, kinds.advice(found.kind))
        self.copy.setEnabled(bool(kinds.advice(found.kind)))
        self.sessions.setText(words.sessions(found.sessions))
        self.share.setText(tr("{share} of those graded", share=words.rate(round(found.share) or found.share)))
        is_unknown = found.cost_usd is None and not found.is_partly_priced
        cost = Cost(found.cost_usd, found.estimated_usd > 0, found.is_partly_priced)
        self.cost.setText(UNKNOWN if is_unknown else cost.text)
        self.link.setAccessibleName(labelled(self.title.text(), f"{self.sessions.text()} · {self.cost.text()}"))
        self.link.setAccessibleDescription(self.advice.text())
        self.copy.setAccessibleDescription(self.title.text())


class QualityView(MonitorView[QualityReport]):
    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)
        self._recurring: list[RecurringFinding] = []
        theme = context.theme
        title = tr("Recurring findings")
        self.score = Figure(context, "gauge", tr("Mean score"))
        self.verified = Figure(context, "circle-check", tr("Verified"))
        self.bad = Figure(context, "circle-x", tr("Ended badly"))
        self.attention = Figure(context, "inbox", tr("Need attention"))
        self.first_try = Figure(context, "check", tr("Worked first time"))
        self.rework = Figure(context, "wrench", tr("Rework cost"))
        self.as_shares = Switch({False: tr("Count"), True: tr("Share")})
        self.grades, self.outcomes = (BarChart(theme, name, 150) for name in (tr("Grades"), tr("Outcomes")))
        charts = side_by_side(self.grades, self.outcomes, spacing=2 * M)
        exports = [
            export_button(context, tr("Grades"), lambda: self.grades.as_csv(tr("sessions")), tr("Grades CSV")),
            export_button(context, tr("Outcomes"), lambda: self.outcomes.as_csv(tr("sessions")), tr("Outcomes CSV")),
        ]
        trends = SectionCard(tr("Grades and outcomes"), charts, controls=[self.as_shares, *exports])
        self.copy_all = Button(tr("Copy the advice"), "quiet", theme, "copy")
        self.export = export_button(context, title, lambda: as_csv(_columns(), self._recurring))
        self.rows = WidgetPool(self._make_row)
        self.more = Button("", "link")
        self.more.setCheckable(True)
        self._findings = SectionCard(title, self.rows, row(self.more, None), controls=[self.copy_all, self.export])
        self.lay_out(
            side_by_side(self.first_try, self.rework),
            side_by_side(self.score, self.verified, self.bad, self.attention),
            trends,
            self._findings,
        )
        for chart in (self.grades, self.outcomes):
            chart.chosen.connect(lambda title, find_sessions, _: context.to_bar(title, find_sessions))
        self.as_shares.changed.connect(self.changed)
        self.more.toggled.connect(self._show_findings)
        self.copy_all.clicked.connect(self._copy_shown)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], QualityReport]:
        return quality_report

    def is_empty(self, report: QualityReport) -> bool:
        return not report.sessions.sessions

    def show_report(self, report: QualityReport, selection: Selection) -> None:
        graded = report.graded.sessions
        mean = report.mean_score
        earlier = report.mean_score_before
        score = None if mean is None else round_half_up(mean)
        note = trn("of {n} graded session", "of {n} graded sessions", graded)
        if selection.period and earlier is not None:
            note = tr("{score} in {before}", score=round_half_up(earlier), before=words.before(selection.period))
        tip = tr("By the rules, over {sessions}.", sessions=words.sessions(graded))
        self.score.show_value(
            UNKNOWN if score is None else f"{score} {grade_of(score)}", note, report.graded.find_sessions, tip
        )

        def show(card: Figure, count: SessionCount, tip: str) -> None:
            total = report.sessions.sessions
            note = tr("{share} of {all}", share=words.rate(100 * count.sessions / total), all=words.sessions(total))
            card.show_value(number(count.sessions), note, count.find_sessions, tip)

        show(self.verified, report.verified, kinds.status_meaning(Status.VERIFIED))
        show(self.bad, report.ended_badly, tr("Ended failing, gave up, or was cut off."))
        show(self.attention, report.need_attention, tr("A serious finding or a bad ending, not yet reviewed."))
        self._show_requests(report.requests)
        grades = [ChartSeries(tr("Grade {grade}", grade=key), grade_tone(key)) for key in report.grades.keys]
        outcomes = [
            ChartSeries(kinds.status_title(status), _OUTCOME_TONES[status])
            for status in map(Status, report.outcomes.keys)
        ]
        self.grades.show_timeline(report.grades, grades, number, self.as_shares.value)
        self.outcomes.show_timeline(report.outcomes, outcomes, number, self.as_shares.value)
        self._recurring = report.recurring
        self._show_findings()

    def _show_requests(self, totals: RequestTotals) -> None:
        find_sessions = totals.reworked.find_sessions
        tip = tr("This counts the finished requests that changed something, and were not themselves a fix.")
        if totals.interval is None:
            self.first_try.show_value(UNKNOWN, tr("no finished request changed anything"), find_sessions, tip)
        else:
            low, high = totals.interval
            note = trn(
                "{worked:,} of {n} request · 95% interval {low:.0%}–{high:.0%}",
                "{worked:,} of {n} requests · 95% interval {low:.0%}–{high:.0%}",
                totals.first_tries,
                worked=totals.worked_first_time,
                low=low,
                high=high,
            )
            rate = words.rate(100 * totals.worked_first_time / totals.first_tries)
            self.first_try.show_value(rate, note, find_sessions, tip)
        cost = totals.rework_cost
        self.rework.show_value(
            UNKNOWN if cost.usd is None else cost.text,
            tr("{sessions} needed a fix", sessions=words.sessions(totals.reworked.sessions)),
            find_sessions,
            tr("This is the list price of the requests that began with a defect report."),
        )

    @property
    def _shown(self) -> list[RecurringFinding]:
        return self._recurring if self.more.isChecked() else self._recurring[:_SHOWN_AT_FIRST]

    def _show_findings(self) -> None:
        for widget, found in self.rows.paired(self._shown):
            widget.show_finding(found)
        n = len(self._recurring)
        self.more.setText(tr("Show fewer") if self.more.isChecked() else tr("Show all {n:,}", n=n))
        self.more.setVisible(n > _SHOWN_AT_FIRST)
        for button in (self.copy_all, self.export):
            button.setVisible(bool(n))
        advice = tr("Each line of advice is for your agent's instructions file. A session can count under several.")
        set_text(self._findings.note, advice if n else tr("No finding counts against these sessions."))

    def _make_row(self, position: int) -> RecurringFindingRow:
        finding_row = RecurringFindingRow(self.context.theme)
        finding_row.link.clicked.connect(
            lambda: self.context.to_sessions(finding_row.title.text(), self._recurring[position].find_sessions)
        )
        finding_row.copy.clicked.connect(lambda: self.context.copy(finding_row.advice.text()))
        return finding_row

    def _copy_shown(self) -> None:
        lines = dict.fromkeys(filter(None, (kinds.advice(recurring.kind) for recurring in self._shown)))
        self.context.copy("".join(f"- {line}\n" for line in lines))


def _columns() -> list[Column[RecurringFinding]]:
    return [
        Column(tr("Finding"), lambda recurring: kinds.title(recurring.kind)),
        Column(tr("Sessions"), lambda recurring: recurring.sessions),
        Column(tr("Share of graded sessions"), lambda recurring: recurring.share, unit="%"),
        Column(tr("Cost of those sessions"), lambda recurring: recurring.cost_usd, unit=tr("USD, list price")),
        Column(tr("Advice"), lambda recurring: kinds.advice(recurring.kind)),
        Column(
            tr("Cost note"),
            lambda recurring: Cost(recurring.cost_usd, recurring.estimated_usd > 0, recurring.is_partly_priced).marks,
        ),
    ]
