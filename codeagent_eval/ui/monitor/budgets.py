"""The Budgets view: what is left of each, and the alerts that have fired."""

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
from codeagent_eval.ui.monitor.exits import Exits
from codeagent_eval.ui.monitor.parts import Meter, SectionCard, TableSection
from codeagent_eval.ui.monitor.pool import WidgetPool
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.basics import set_text
from codeagent_eval.ui.widgets.columns import SHARED, Column

_MARKS = {
    AlertKind.BUDGET: ("wallet", "orange"),
    AlertKind.ERROR_RATE: ("circle-alert", "red"),
    AlertKind.LOOP: ("refresh-cw", "orange"),
    AlertKind.CRITICAL: ("octagon-alert", "red"),
}


class BudgetsReport(NamedTuple):
    budget_uses: list[BudgetUse]
    folders: set[str | None]
    alerts: list[Alert]
    is_everyday: bool
    are_alerts_on: bool


class BudgetsView(MonitorView[BudgetsReport]):
    is_filtered = False

    def __init__(self, exits: Exits) -> None:
        super().__init__(exits)
        self._standings: list[BudgetUse] = []
        self.meters = WidgetPool(self._make_meter, columns=2)
        self.edit = exits.commands.button("budgets", "link", tr("Set budgets…"))
        self._budgets = SectionCard(tr("Budgets"), self.meters, controls=[self.edit])
        self.alerts: TableSection[Alert] = TableSection(exits, tr("Alerts"), lambda each: each.key, self._follow)
        self.lay_out(self._budgets, self.alerts)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], BudgetsReport]:
        sessions = monitor.sessions
        return lambda cut: BudgetsReport(
            monitor.budget_uses(),
            {each.project for each in cut.snapshot.summaries},
            alerting.recent(sessions),
            sessions.scope.is_everyday,
            sessions.app.settings.alerts,
        )

    def show_report(self, report: BudgetsReport, selection: Selection) -> None:
        self._standings = report.budget_uses
        for meter, standing in self.meters.paired(report.budget_uses):
            _show_standing(meter, standing, any(covers(standing.project, each) for each in report.folders))
        if not report.is_everyday:
            note = tr("Budgets and alerts are for your own sessions, which are not the ones showing.")
        elif report.budget_uses:
            note = tr("At API list prices, by the days and months of your time zone.")
        else:
            note = tr("Set one for each day or month, in all or for a project, to be told at 80, 100 and 120%.")
        set_text(self._budgets.note, note)
        off = "" if report.are_alerts_on else tr("Alerts are switched off in Settings.")
        none = tr("None yet. They are for budgets, a high error rate, and a session that loops or does harm.")
        self.alerts.show_items(_columns(), report.alerts, off, (off or none) if report.is_everyday else "")

    def _make_meter(self, position: int) -> Meter:
        def follow() -> None:
            ids = self._standings[position].session_ids
            self.exits.to_sessions(meter.title.text(), lambda: ids, Landmark(Feature.DEAREST), is_filtered=False)

        meter = Meter(self.exits.theme)
        meter.clicked.connect(follow)
        return meter

    def _follow(self, alert: Alert) -> None:
        if alert.session_id:
            self.exits.to_session(alert.session_id, alert.finding)
        else:
            self.exits.commands.run("monitor-spend" if alert.kind is AlertKind.BUDGET else "monitor-errors")


def _show_standing(meter: Meter, standing: BudgetUse, is_known: bool) -> None:
    spent, limit = standing.spent_usd, standing.limit_usd
    when = tr("Today") if standing.period == "day" else tr("This month")
    left = (
        tr("{cost} left", cost=dollars(limit - spent))
        if spent <= limit
        else tr("{cost} over", cost=dollars(spent - limit))
    )
    unpriced = tr("{n} tokens unpriced", n=compact(standing.unpriced_tokens)) if standing.unpriced_tokens else ""
    if standing.project and not is_known:
        left = tr("no session has run in a folder of this name or path")
    used = round(100 * spent / limit, 6)
    meter.show_use(
        f"{when} · {one_line(standing.project) if standing.project else tr('All projects')}",
        tr("{spent} of {limit}", spent=standing.spent.text, limit=dollars(limit)),
        " · ".join(filter(None, [f"{int(used):,}%", left, tr("estimated") * standing.is_estimate, unpriced])),
        used,
    )


def _columns() -> list[Column[Alert]]:
    return [
        Column(tr("When"), lambda each: words.in_full(each.timestamp), 116, lambda each: words.moment(each.timestamp)),
        Column(tr("Alert"), lambda each: one_line(each.title), 320, mark=lambda each: _MARKS[each.kind]),
        Column(tr("Detail"), lambda each: one_line(each.text), SHARED),
    ]
