"""Defines the Quality view, which shows grades, outcomes and recurring findings."""

from collections.abc import Callable

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.findings import Status
from codeagent_eval.core.text.formatting import UNKNOWN, number
from codeagent_eval.core.text.grades import grade_of, round_half_up
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.monitor.quality import QualityReport, RecurringFinding, SessionCount, quality_report
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.chart import BarChart, ChartSeries
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.parts import Figure, TableSection, export_button
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.pane import side_by_side
from codeagent_eval.ui.widgets.section_card import SectionCard
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import M, grade_tone

_SHOWN_AT_FIRST = 6
_OUTCOME_TONES = {
    Status.VERIFIED: "green",
    Status.UNVERIFIED: "yellow",
    Status.FAILING: "red",
    Status.GAVE_UP: "pink",
    Status.CUT_OFF: "orange",
    Status.IN_PROGRESS: "blue",
    Status.NO_CHANGES: "faint",
}


class QualityView(MonitorView[QualityReport]):
    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)
        theme = context.theme
        self.score = Figure(context, "gauge", tr("Mean score"))
        self.verified = Figure(context, "circle-check", tr("Verified"))
        self.bad = Figure(context, "circle-x", tr("Ended badly"))
        self.attention = Figure(context, "inbox", tr("Need attention"))
        self.as_shares = Switch({False: tr("Count"), True: tr("Share")})
        self.grades, self.outcomes = (BarChart(theme, name, 150) for name in (tr("Grades"), tr("Outcomes")))
        charts = side_by_side(self.grades, self.outcomes, spacing=2 * M)
        exports = [
            export_button(context, tr("Grades"), lambda: self.grades.as_csv(tr("sessions")), tr("Grades CSV")),
            export_button(context, tr("Outcomes"), lambda: self.outcomes.as_csv(tr("sessions")), tr("Outcomes CSV")),
        ]
        trends = SectionCard(tr("Grades and outcomes"), charts, controls=[self.as_shares, *exports])
        self.findings: TableSection[RecurringFinding] = TableSection(
            context,
            tr("Recurring findings"),
            lambda found: found.kind,
            lambda found: context.to_sessions(kinds.title(found.kind), found.find_sessions),
            _SHOWN_AT_FIRST,
        )
        self.lay_out(side_by_side(self.score, self.verified, self.bad, self.attention), trends, self.findings)
        for chart in (self.grades, self.outcomes):
            chart.chosen.connect(lambda title, find_sessions, _: context.to_bar(title, find_sessions))
        self.as_shares.changed.connect(self.changed)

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
        grades = [ChartSeries(tr("Grade {grade}", grade=key), grade_tone(key)) for key in report.grades.keys]
        outcomes = [
            ChartSeries(kinds.status_title(status), _OUTCOME_TONES[status])
            for status in map(Status, report.outcomes.keys)
        ]
        self.grades.show_timeline(report.grades, grades, number, self.as_shares.value)
        self.outcomes.show_timeline(report.outcomes, outcomes, number, self.as_shares.value)
        self.findings.show_items(
            _columns(),
            report.recurring,
            tr("A session can count under several. The Overview's lessons say what to change."),
            tr("No finding counts against these sessions."),
        )


def _columns() -> list[Column[RecurringFinding]]:
    return [
        Column(tr("Finding"), lambda found: kinds.title(found.kind), SHARED),
        figure(tr("Sessions"), lambda found: found.sessions, 140, has_bar=True),
        figure(tr("Share of graded sessions"), lambda found: found.share, 190, words.rate, unit="%"),
    ]
