"""Defines the Spend view, which shows tokens and cost."""

from collections.abc import Callable
from functools import partial

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.text.formatting import (
    UNKNOWN,
    compact,
    dollars,
    duration,
    join_sentences,
    labelled,
    listed,
    number,
    percent,
)
from codeagent_eval.core.text.i18n import tr, tr_in, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.monitor.spend import OTHERS, Limit, SpendReport, SpendRow, spend_report
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.trace.landmarks import Feature, Landmark
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.chart import BarChart, ChartSeries
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.parts import Figure, Meter, TableSection, export_button
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.basics import label
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.pane import side_by_side
from codeagent_eval.ui.widgets.pool import WidgetPool
from codeagent_eval.ui.widgets.section_card import SectionCard
from codeagent_eval.ui.widgets.switch import Switch

_TONES = ("accent", "blue", "teal", "purple", "pink", "green")
_MOST_EXPENSIVE = Landmark(Feature.MOST_EXPENSIVE)
_HOUR = 60
_DAY = 1440


class SpendView(MonitorView[SpendReport]):
    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)
        self._names: dict[str, str] = {}
        self._tones: dict[str, str] = {}
        self._limits: list[Limit] = []
        self._wants_table = False
        self._is_estimate = False
        self.cost = Figure(context, "coins", tr("Cost at API list price"), _MOST_EXPENSIVE)
        self.tokens = Figure(context, "layers", tr("Tokens"), _MOST_EXPENSIVE)
        self.cache = Figure(context, "history", tr("Cache hit rate"), _MOST_EXPENSIVE)
        self.requests = Figure(context, "cpu", tr("Model calls"), _MOST_EXPENSIVE)
        self.measure = Switch({"cost": tr("Cost"), "tokens": tr("Tokens")})
        self.by = Switch({"model": tr("Model"), "project": tr("Project"), "agent": tr("Agent")})
        self.chart = BarChart(context.theme, tr("Spend over time"), 130)
        self.export = export_button(context, tr("Spend over time"), self._chart_as_csv)
        controls = [self.measure, label(tr_in("before Model, Project or Agent", "by"), "caption"), self.by, self.export]
        over_time = SectionCard(tr("Over time"), self.chart, controls=controls)
        self.table: TableSection[SpendRow] = TableSection(
            context,
            tr("Spend"),
            lambda share: share.key,
            lambda share: context.to_sessions(
                self._names[share.key], share.find_sessions, self._most_expensive_landmark(share.key)
            ),
        )
        self.meters = WidgetPool(self._make_meter, columns=2)
        self.plans = SectionCard(tr("Plan limits"), self.meters)
        figures = side_by_side(self.cost, self.tokens, self.cache, self.requests)
        self.lay_out(figures, over_time, self.table, self.plans)
        self.chart.chosen.connect(
            lambda title, find_sessions, key: context.to_bar(title, find_sessions, self._most_expensive_landmark(key))
        )
        for switch in (self.measure, self.by):
            switch.changed.connect(self.changed)

    def rank_projects(self) -> None:
        """Ranks the projects by cost, and puts the focus on the most expensive one."""
        self._wants_table = True
        self.measure.buttons["cost"].setChecked(True)
        self.by.buttons["project"].setChecked(True)
        self.changed.emit()

    def on_shown(self) -> None:
        if self._wants_table:
            self._wants_table = False
            self.table.grid.start_at_the_top()
            self.area.reveal(self.table)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], SpendReport]:
        return partial(spend_report, by=self.by.value, measure=self.measure.value)

    def is_empty(self, report: SpendReport) -> bool:
        return not report.total.requests

    def show_report(self, report: SpendReport, selection: Selection) -> None:
        keys = [share.key for share in report.rows]
        by = self.by.value
        if by == "project":
            self._names = words.project_names(keys)
        else:
            name_of = agent_name if by == "agent" else words.name
            self._names = {key: name_of(key) for key in keys}
        self._show_figures(report, selection)
        drawn = [key for key in report.timeline.keys if key != OTHERS]
        kept = {
            key: tone for key, tone in self._tones.items() if key in drawn
        }  # a series keeps its colour as its rank changes
        free = (tone for tone in _TONES if tone not in kept.values())
        self._tones = {key: kept.get(key) or next(free) for key in drawn}
        series = [ChartSeries(self._names[key], self._tones[key]) for key in drawn]
        if OTHERS in report.timeline.keys:
            series.append(ChartSeries(tr("Others"), "faint"))
        is_cost = self.measure.value == "cost"
        self._is_estimate = report.total.cost.is_estimate
        self.chart.show_timeline(report.timeline, series, self._dollars if is_cost else lambda n: compact(round(n)))
        titles = {"model": tr("Spend by model"), "project": tr("Spend by project"), "agent": tr("Spend by agent")}
        self.table.rename(titles[by])
        self.table.show_items(self._columns(selection), report.rows, _price_note(report, selection))
        self._limits = report.limits
        for meter, limit in self.meters.paired(report.limits):
            _show_limit(meter, limit)
        self.plans.setVisible(bool(report.limits))
        are_all_reset = all(map(_has_been_reset, report.limits))
        self.plans.title.setText(
            tr("Plan limits, all reset since they were logged") if are_all_reset else tr("Plan limits")
        )
        self.plans.set_foldable(are_all_reset)

    def _most_expensive_landmark(self, key: str) -> Landmark:
        return Landmark(Feature.MOST_EXPENSIVE, key) if self.by.value == "model" and key != OTHERS else _MOST_EXPENSIVE

    def _to_most_expensive_step(self, share: SpendRow) -> None:
        name = self._names[share.key]
        if share.top_step_usd:
            self.context.to_sessions(
                labelled(tr("Most expensive step"), name),
                share.find_by_top_step,
                self._most_expensive_landmark(share.key),
            )
        else:
            self.context.inform(tr("No step of “{name}” has a cost of its own in the logs.", name=name))

    def _chart_as_csv(self) -> str:
        money = tr("USD, with estimates") if self._is_estimate else tr("USD, list price")
        return self.chart.as_csv(money if self.measure.value == "cost" else tr("tokens"))

    def _dollars(self, usd: float) -> str:
        return Cost(usd, self._is_estimate and usd > 0).text

    def _show_figures(self, report: SpendReport, selection: Selection) -> None:
        total = report.total
        change = _change(report.total)
        if selection.period and change is not None:
            note = tr("{change} from {before}", change=_change_text(total), before=words.before(selection.period))
        elif total.unpriced_tokens:
            note = tr("{n} tokens unpriced", n=compact(total.unpriced_tokens))
        elif total.estimated_cost_usd:
            note = tr("{cost} of it estimated", cost=dollars(total.estimated_cost_usd))
        else:
            note = words.sessions(total.sessions)
        tip = tr("Each request at its model's API list price. A subscription may cost you less.")
        self.cost.show_value(total.cost_text, note, total.find_sessions, tip)
        if total.is_unknown:
            self.tokens.show_value(UNKNOWN, tr("not recorded"), total.find_sessions)
        else:
            tokens = compact(total.tokens.total) + "+" * bool(total.sessions_lacking_tokens)
            output = tr("{n} output", n=compact(total.tokens.output))
            buckets = result_words.token_buckets(total.tokens, bool(total.sessions_lacking_tokens))
            self.tokens.show_value(tokens, output, total.find_sessions, buckets)
        saved = total.saved_usd or 0
        saving = tr("saved {cost}", cost=dollars(saved)) if saved >= 0 else tr("lost {cost}", cost=dollars(-saved))
        tip = tr("The share of prompt tokens read from the cache. The saving is net of what writing to it cost.")
        self.cache.show_value(words.rate(total.cache_hit_rate), saving if saved else "", total.find_sessions, tip)
        within = trn("in {n} session", "in {n} sessions", total.sessions)
        self.requests.show_value(UNKNOWN if total.is_unknown else number(total.requests), within, total.find_sessions)

    def _columns(self, selection: Selection) -> list[Column[SpendRow]]:
        def cost(share: SpendRow) -> str:
            return share.cost.text

        def most_expensive(share: SpendRow) -> str:
            return Cost(share.top_step_usd, share.is_top_step_estimated).text if share.top_step_usd else UNKNOWN

        def saved(share: SpendRow) -> str:
            return _marked(share, share.saved_usd, words.signed_dollars(share.saved_usd).lstrip("+"))

        title = self.by.buttons[self.by.value].text()
        is_cost = self.measure.value == "cost"
        change = figure(tr("Change"), _change, 104, text=_change_text, unit="USD")
        return [
            Column(title, lambda share: share.key or None, SHARED, lambda share: self._names[share.key]),
            figure(tr("Sessions"), lambda share: share.sessions, 88),
            figure(tr("Calls"), lambda share: share.requests, 84, is_extra=True),
            figure(tr("Tokens"), lambda share: share.tokens.total, 96, compact, has_bar=not is_cost),
            Column(tr("Input tokens"), lambda share: share.tokens.input),
            Column(tr("Output tokens"), lambda share: share.tokens.output),
            Column(tr("Cache read tokens"), lambda share: share.tokens.cache_read),
            Column(tr("Cache write tokens"), lambda share: share.tokens.cache_write),
            Column(tr("Unpriced tokens"), lambda share: share.unpriced_tokens),
            figure(tr("Cache hits"), lambda share: share.cache_hit_rate, 96, words.rate, unit="%"),
            figure(
                tr("Saved"),
                lambda share: share.saved_usd,
                96,
                text=saved,
                unit="USD",
                is_extra=True,
                hint=tr("By the cache, net of writing to it"),
            ),
            figure(
                tr("Cost"), lambda share: share.cost_usd, 112, text=cost, unit=tr("USD, list price"), has_bar=is_cost
            ),
            *([change] if selection.period else []),
            figure(
                tr("Most expensive step"),
                lambda share: share.top_step_usd,
                156,
                text=most_expensive,
                unit="USD",
                mark=lambda share: ("", "accent_text" if share.top_step_usd else "muted"),
                follow=self._to_most_expensive_step,
            ),
            Column(tr("Estimated part of the cost"), lambda share: share.estimated_cost_usd, unit="USD"),
        ]

    def _make_meter(self, position: int) -> Meter:
        meter = Meter(self.context.theme)
        meter.setToolTip(tr("Open the session that logged this"))
        meter.clicked.connect(lambda: self.context.to_session(self._limits[position].session_id))
        return meter


def _change(share: SpendRow) -> float | None:
    return None if share.cost_usd is None or share.cost_before is None else share.cost_usd - share.cost_before


def _change_text(share: SpendRow) -> str:
    change = _change(share)
    return _marked(share, change, words.signed_dollars(change))


def _marked(share: SpendRow, usd: float | None, text: str) -> str:
    """Marks a figure that follows from an estimated cost as an estimate too."""
    return f"~{text}" if usd and share.estimated_cost_usd else text


def _price_note(report: SpendReport, selection: Selection) -> str:
    notes = [
        tr("Choose a row for its sessions, or its last figure (Shift+Enter) for its most expensive step."),
        tr("Costs are API list prices. On a subscription you pay its fee instead."),
    ]
    if selection.period:
        notes.append(tr("Change is measured from {before}.", before=words.before(selection.period)))
    if report.total.estimated_cost_usd:
        estimated = tr("Estimated (~): {cost} for {models}, with no listed price.")
        notes.append(
            estimated.format(
                cost=dollars(report.total.estimated_cost_usd), models=_first_models(report.total.estimated_models)
            )
        )
    if report.total.unpriced_tokens:
        notes.append(tr("{n} tokens have no price.", n=compact(report.total.unpriced_tokens)))
    if named := [model for model in report.total.unpriced_models if model]:
        notes.append(tr("Add one in Settings for {models}.", models=_first_models(named)))
    return join_sentences(*notes, report.total.lacking_note)


def _first_models(models: list[str]) -> str:
    return listed(map(words.name, models[:6])) + ("…" if models[6:] else "")


def _has_been_reset(limit: Limit) -> bool:
    reading = limit.reading
    # With no time for the reset, a whole window later it has certainly come.
    resets_at = reading.resets_at or (reading.window_minutes and reading.timestamp + reading.window_minutes * 60_000)
    return bool(resets_at and resets_at <= now_ms())


def _show_limit(meter: Meter, limit: Limit) -> None:
    reading = limit.reading
    title = " · ".join(
        filter(None, [agent_name(limit.agent), reading.plan and words.name(reading.plan), _window(limit)])
    )
    values = {"used": percent(reading.used_percent), "time": words.moment(reading.timestamp)}
    logged = tr("{used} used on {time}", **values)
    if _has_been_reset(limit):
        meter.show_use(title, UNKNOWN, tr("{used} used on {time}. The limit has been reset since.", **values), None)
        return
    if reading.resets_at:
        logged = tr("{used} used on {time}; resets in {wait}", wait=duration(reading.resets_at - now_ms()), **values)
    meter.show_use(title, percent(reading.used_percent), logged, reading.used_percent)


def _window(limit: Limit) -> str:
    """Names a limit by the length of its window. It rounds, because Codex logs five hours as 299 minutes."""
    minutes = limit.reading.window_minutes
    if not minutes:
        return words.name(limit.reading.name)
    if minutes >= _DAY - 1:
        return tr("{n}-day limit", n=round(minutes / _DAY))
    return tr("{n}-hour limit", n=round(minutes / _HOUR)) if minutes >= _HOUR - 1 else tr("{n}-minute limit", n=minutes)
