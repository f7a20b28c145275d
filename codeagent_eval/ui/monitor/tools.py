"""Defines the Tools view, which shows where the time goes and which tools fail."""

from collections.abc import Callable
from functools import partial
from typing import Any

from codeagent_eval.core.text.formatting import duration, join_sentences, number
from codeagent_eval.core.text.i18n import tr, tr_in, trn
from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.monitor.tools import ModelUse, ToolSequence, ToolsReport, ToolUse, tools_report
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.trace.landmarks import Feature, Landmark
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.parts import Figure, TableSection, asides_box
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.pane import side_by_side


class ToolsView(MonitorView[ToolsReport]):
    def __init__(self, context: MonitorContext) -> None:
        super().__init__(context)
        self.calls = Figure(context, "wrench", tr("Tool calls"), Landmark(Feature.SLOWEST_TOOL))
        self.success = Figure(context, "circle-check", tr("Success rate"), Landmark(Feature.FAILED_TOOL))
        self.tool_time = Figure(context, "timer", tr("Time in tools"), Landmark(Feature.SLOWEST_TOOL))
        self.model_time = Figure(context, "cpu", tr("Time in models"), Landmark(Feature.SLOWEST_MODEL))
        self.asides = asides_box()
        self.tools: TableSection[ToolUse] = TableSection(
            context, tr("Tools"), lambda use: use.name, self._to_slowest, controls=[self.asides]
        )
        self.models: TableSection[ModelUse] = TableSection(
            context, tr("Models"), lambda use: use.name, self._to_slowest
        )
        self.sequences: TableSection[ToolSequence] = TableSection(
            context,
            tr("Most common sequences"),
            _chain,
            lambda chain: context.to_sessions(
                _chain(chain), chain.find_sessions, Landmark(Feature.SLOWEST_TOOL, chain.tools[0])
            ),
        )
        self.sequences.set_foldable(True)
        figures = side_by_side(self.calls, self.success, self.tool_time, self.model_time)
        self.lay_out(figures, self.tools, self.models, self.sequences)
        self.asides.toggled.connect(self.changed)

    def question(self, monitor: Monitor) -> Callable[[SelectedData], ToolsReport]:
        return partial(tools_report, include_asides=self.asides.isChecked())

    def is_empty(self, report: ToolsReport) -> bool:
        return not (report.all_models.calls or any(report.by_origin.values()))

    def show_report(self, report: ToolsReport, selection: Selection) -> None:
        total = report.total
        models = report.all_models
        self.calls.show_value(
            number(total.calls), trn("across {n} tool", "across {n} tools", len(report.tools)), total.busiest
        )
        tip = tr("Of the calls that worked or failed. One that you refused, or that has no result, is neither.")
        self.success.show_value(words.rate(total.success_rate), tr("{n:,} failed", n=total.failed), total.failing, tip)
        for card, use in ((self.tool_time, total), (self.model_time, models)):
            p95 = use.latency.p95
            usual = "" if p95 is None else tr("95% within {time}", time=words.latency(p95))
            timed = tr("{n:,} of {all:,} timed", n=use.latency.timed, all=use.calls)
            card.show_value(_total(use), timed if use.latency.timed < use.calls else usual, use.slowest, usual)
        self.tools.show_items(self._tool_columns(), report.tools, self._tools_note(report), tr("No tool was called."))
        note = tr("Main agents' replies, with or without logged usage. Some are timed from the step before.")
        self.models.show_items([*_identity(tr("Model"), tr("Replies")), *_times()], report.models, note)
        columns: list[Column[ToolSequence]] = [
            Column(tr("Three calls in a row"), _chain, SHARED),
            figure(tr("Sessions"), lambda chain: chain.sessions, 96),
            figure(tr_in("how often", "Times"), lambda chain: chain.times, 112, has_bar=True),
        ]
        self.sequences.show_items(columns, report.sequences)

    def _to_slowest(self, use: ToolUse | ModelUse) -> None:
        feature = Feature.SLOWEST_TOOL if isinstance(use, ToolUse) else Feature.SLOWEST_MODEL
        self.context.to_sessions(
            tr("Time in {name}", name=words.name(use.name)), use.slowest, Landmark(feature, use.name)
        )

    def _to_failing(self, use: ToolUse) -> None:
        if use.failed:
            self.context.to_sessions(
                tr("{name} failed", name=words.name(use.name)), use.failing, Landmark(Feature.FAILED_TOOL, use.name)
            )
        else:
            self._to_slowest(use)

    def _tool_columns(self) -> list[Column[ToolUse]]:
        def errors(use: ToolUse) -> str | None:
            return " · ".join(f"{error_class.caption} {n:,}" for error_class, n in use.errors) or None

        return [
            *_identity(tr("Tool"), tr("Calls"), 170),
            figure(tr("Success"), lambda use: use.success_rate, 84, words.rate, unit="%", follow=self._to_failing),
            Column(tr("Failed"), lambda use: use.failed),
            Column(tr("Errors"), errors, SHARED, mark=lambda _: ("", "muted"), follow=self._to_failing),
            *_times(),
        ]

    def _tools_note(self, report: ToolsReport) -> str:
        notes = []
        if report.aside_calls and not self.asides.isChecked():
            notes.append(tr("Not counted: {n:,} by sub-agents, or rewound.", n=report.aside_calls))
        if report.copied_calls:
            notes.append(
                tr("{n:,} more are copies, as in forks, and count only where they ran.", n=report.copied_calls)
            )
        notes.append(tr("Choose a row for its slowest calls, or its errors (Shift+Enter) for those that failed."))
        return join_sentences(tr("Times leave out long waits for your approval, but not short ones."), *notes)


def _total(use: ToolUse | ModelUse) -> str:
    return ("≥ " if 0 < use.latency.timed < use.calls else "") + duration(use.latency.total)


def _chain(chain: ToolSequence) -> str:
    return "  →  ".join(map(words.name, chain.tools))


def _identity(title: str, counted: str, width: int = SHARED) -> list[Column[Any]]:
    return [
        Column(title, lambda use: use.name or None, width, lambda use: words.name(use.name)),
        figure(counted, lambda use: use.calls, 80),
    ]


def _within(percentage: int) -> str:
    return tr("{n}% of the calls took no longer", n=percentage)


def _times() -> list[Column[Any]]:
    return [
        figure(tr("Timed"), lambda use: use.latency.timed, 76, is_extra=True, hint=tr("Calls whose time is known")),
        figure(tr("Mean"), lambda use: use.latency.mean, 76, words.latency, unit="ms"),
        figure("p95", lambda use: use.latency.p95, 76, words.latency, unit="ms", hint=_within(95)),
        figure("p99", lambda use: use.latency.p99, 76, words.latency, unit="ms", hint=_within(99)),
        figure(tr("Total time"), lambda use: use.latency.total, 108, text=_total, unit="ms", has_bar=True),
    ]
