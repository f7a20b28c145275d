"""Defines the Budgets view, which shows what is left of each budget and the alerts that have fired."""

from collections.abc import Callable
from typing import NamedTuple

from codeagent_eval.core.model.alerts import Alert, AlertKind
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import compact, dollars
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.monitor.budgets import BudgetUse, covers
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service import alerting
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.trace.landmarks import Feature, Landmark
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.parts import Meter, TableSection
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.basics import set_text
from codeagent_eval.ui.widgets.columns import SHARED, Column
from codeagent_eval.ui.widgets.pool import WidgetPool
from codeagent_eval.ui.widgets.section_card import SectionCard

_MARKS = {
    AlertKind.BUDGET: ("wallet", "orange"),
    AlertKind.ERROR_RATE: ("circle-alert", "red"),
    AlertKind.LOOP: ("refresh-cw", "orange"),
    AlertKind.CRITICAL: ("octagon-alert", "red"),
    AlertKind.FAILED_REQUEST: ("circle-x", "red"),
}


class BudgetsReport(NamedTuple):
    budget_uses: list[BudgetUse]
    places: set[tuple[str | None, str | None]]
    alerts: list[Alert]
    is_everyday: bool
    are_alerts_on: bool


class BudgetsView(MonitorView[BudgetsReport]):
    is_filtered = False

    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)
        self._budget_uses: list[BudgetUse] = []
        self.meters = WidgetPool(self._make_meter, columns=2)
        self.edit = context.commands.button("budgets", "link", tr("Set budgets…"))
        self._budgets = SectionCard(tr("Budgets"), self.meters, controls=[self.edit])
        self.alerts: TableSection[Alert] = TableSection(context, tr("Alerts"), lambda alert: alert.key, self._follow)
        self.lay_out(self._budgets, self.alerts)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], BudgetsReport]:
        sessions = monitor.sessions
        return lambda data: BudgetsReport(
            monitor.budget_uses(),
            {(summary.project, summary.repository) for summary in data.snapshot.summaries},
            alerting.recent(sessions),
            sessions.scope.is_everyday,
            sessions.app.settings.alerts,
        )

    def show_report(self, report: BudgetsReport, selection: Selection) -> None:
        self._budget_uses = report.budget_uses
        for meter, use in self.meters.paired(report.budget_uses):
            _show_use(meter, use, any(covers(use.project, *place) for place in report.places))
        if not report.is_everyday:
            note = tr("Budgets and alerts are for your own sessions, which are not the ones showing.")
        elif report.budget_uses:
            note = tr("At API list prices, by the days and months of your time zone.")
        else:
            note = tr("Set one for each day or month, in all or for a project, to be told at 80, 100 and 120%.")
        set_text(self._budgets.note, note)
        off = "" if report.are_alerts_on else tr("Alerts are switched off in Settings.")
        none = tr("None yet. They are for budgets, a high error rate, and a session that loops, fails or does harm.")
        self.alerts.show_items(_columns(), report.alerts, off, (off or none) if report.is_everyday else "")

    def _make_meter(self, position: int) -> Meter:
        def follow() -> None:
            ids = self._budget_uses[position].session_ids
            self.context.to_sessions(
                meter.title.text(), lambda: ids, Landmark(Feature.MOST_EXPENSIVE), is_filtered=False
            )

        meter = Meter(self.context.theme)
        meter.clicked.connect(follow)
        return meter

    def _follow(self, alert: Alert) -> None:
        if alert.session_id:
            self.context.to_session(alert.session_id, alert.finding)
        else:
            self.context.commands.run("monitor-spend" if alert.kind is AlertKind.BUDGET else "monitor-errors")


def _show_use(meter: Meter, use: BudgetUse, is_known: bool) -> None:
    spent = use.spent_usd
    limit = use.limit_usd
    when = tr("Today") if use.period == "day" else tr("This month")
    if use.project and not is_known:
        left = tr("no session has run in a folder of this name or path")
    elif spent <= limit:
        left = tr("{cost} left", cost=dollars(limit - spent))
    else:
        left = tr("{cost} over", cost=dollars(spent - limit))
    unpriced = tr("{n} tokens unpriced", n=compact(use.unpriced_tokens)) if use.unpriced_tokens else ""
    estimated = tr("estimated") if use.is_estimate else ""
    used = round(100 * spent / limit, 6)
    meter.show_use(
        f"{when} · {one_line(use.project) if use.project else tr('All projects')}",
        tr("{spent} of {limit}", spent=use.spent.text, limit=dollars(limit)),
        " · ".join(filter(None, [f"{int(used):,}%", left, estimated, unpriced])),
        used,
    )


def _columns() -> list[Column[Alert]]:
    return [
        Column(
            tr("When"), lambda alert: words.in_full(alert.timestamp), 116, lambda alert: words.moment(alert.timestamp)
        ),
        Column(tr("Alert"), lambda alert: one_line(alert.title), 320, mark=lambda alert: _MARKS[alert.kind]),
        Column(tr("Detail"), lambda alert: one_line(alert.text), SHARED),
    ]
