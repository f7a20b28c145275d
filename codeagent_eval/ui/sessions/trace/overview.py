"""Shows the column beside the waterfall: where the time went, the slowest and most expensive steps, and the plots."""

import importlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from codeagent_eval.core.model.session import ToolKind
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import duration, percent
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.trace.profile import TimeSplit
from codeagent_eval.trace.rows import SpanRow
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.ui.sessions.pyqtgraph_import import import_pyqtgraph
from codeagent_eval.ui.sessions.trace import wording
from codeagent_eval.ui.sessions.trace.scale import Scale
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, column, label, plain_tip, row, set_text
from codeagent_eval.ui.widgets.building import build_in_steps
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.rows import paint_text
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme, font
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.sessions.trace.plots import TracePlots

_BAR = 8
_LINE = 18
_NARROWEST = 200
_WIDTH_FOR_SHARES = 205
_SETTLE_SECONDS = 0.15  # lets the waterfall paint before the import competes with it


class TimeBar(QWidget):
    """Shows how the session's time divides, as a stacked bar with a legend."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.parts: list[tuple[str, str, int, str]] = []
        """Each part holds its name, tone, milliseconds and formatted duration."""

    def show_split(self, split: TimeSplit, has_estimates: bool) -> None:
        parts = [
            (tr("Model"), wording.MODEL_TONE, split.model, has_estimates),
            (tr("Tools"), wording.TOOL_TONE, split.tools, False),
            (tr("Model or tools"), "purple", split.mixed, False),
            (tr("Retries"), "red", split.retries, True),
            (tr("Waiting for you"), "accent", split.waiting, False),
            (tr("Other"), "faint", split.other if split.other * 200 > split.total else 0, False),
        ]
        self.parts = [
            (name, tone, ms or 0, tr("not timed") if ms is None else "≈ " * is_estimate + duration(ms))
            for name, tone, ms, is_estimate in parts
            if ms or (ms is None and not split.mixed)
        ]
        self.setAccessibleName(", ".join(f"{name} {figure}" for name, _, _, figure in self.parts))
        self.setFixedHeight(_BAR + XS + _LINE * len(self.parts))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        total = sum(part[2] for part in self.parts)
        x = 0.0
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(0, 0, self.width(), _BAR), 3, 3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(12))
            for n, (name, tone, ms, figure) in enumerate(self.parts):
                piece = QPainterPath()
                width = self.width() * ms / total
                piece.addRect(x, 0, max(width - 1, bool(ms)), _BAR)
                x += width
                line = self.rect().adjusted(M + 2, _BAR + XS + n * _LINE, 0, 0)
                line.setHeight(_LINE)
                piece = piece.intersected(outline)
                piece.addRoundedRect(QRectF(0, line.top() + 5, 8, 8), 2, 2)
                painter.fillPath(piece, theme.fill(tone))
                painter.setPen(theme.color("muted"))
                if self.width() >= _WIDTH_FOR_SHARES:
                    paint_text(painter, line, percent(100 * ms / total if ms else None), right=True)
                    line.setRight(line.right() - 38)
                painter.setPen(theme.color("text"))
                line.setRight(line.right() - paint_text(painter, line, figure, right=True) - XS)
                paint_text(painter, line, name)


class SpanLink(LinkRow):
    """Shows one span of a ranking as a clickable row."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.span = 0
        self.sign = Icon(theme, "info", size=14)
        self.name = ElidedLabel(role="small")
        self.figure = label(role="link")
        layout = row(self.sign, spacing=XS + 2, margins=(XS, 2, XS, 2))
        layout.addWidget(self.name, 1)
        layout.addWidget(self.figure)
        self.setLayout(layout)

    def show_span(self, trace: Waterfall, span: int, figure: str) -> None:
        self.span = span
        span_row = trace.rows[span]
        self.sign.set_icon(*wording.sign_of(span_row))
        self.name.setText(_link_text(trace, span))
        self.figure.setText(figure)
        self.setAccessibleName(wording.summary_of(span_row))
        self.setToolTip(plain_tip(self.accessibleName()))


def _link_text(trace: Waterfall, span: int) -> str:
    """Names a span. Model calls look alike, so one is named by its step and by its reply or the tool it called."""
    span_row = trace.rows[span]
    if span_row.tool is ToolKind.SHELL and span_row.subject:
        return one_line(span_row.subject)  # The tool's name would take all the room, and its icon says as much.
    if span_row.tool:
        return _call_text(span_row)
    next_row = trace.rows[min(span + 1, len(trace) - 1)]
    if next_row.tool and next_row.step == span_row.step and not span_row.subject:
        subject = tr("asking for {call}", call=_call_text(next_row))
    else:
        subject = one_line(span_row.subject) or wording.name_of(span_row)
    return " · ".join(filter(None, [wording.step_of(span_row), subject]))


def _call_text(call: SpanRow) -> str:
    return f"{wording.name_of(call)} {one_line(call.subject)}"


class Ranking(QWidget):
    """Lists the top three spans by one measure, such as latency or cost."""

    chosen = Signal(int)

    def __init__(self, theme: Theme, title: str, figure: Callable[[SpanRow], str]) -> None:
        super().__init__()
        self._figure = figure
        self.links = [SpanLink(theme) for _ in range(3)]
        self.setLayout(column(row(label(title, "strong"), margins=(XS, 0, 0, 2)), *self.links, spacing=0))
        for link in self.links:
            link.clicked.connect(lambda _=False, link=link: self.chosen.emit(link.span))

    def show_spans(self, trace: Waterfall, spans: list[int]) -> None:
        for link, span in zip(self.links, spans, strict=False):
            link.show_span(trace, span, self._figure(trace.rows[span]))
        for n, link in enumerate(self.links):
            link.setVisible(n < len(spans))
        self.setVisible(bool(spans))


class TraceOverview(QScrollArea):
    """Holds the time bar, the rankings and the plots. The plots are loaded in the background on first use."""

    chosen = Signal(int)

    def __init__(self, scale: Scale, workers: Workers, theme: Theme) -> None:
        super().__init__(widgetResizable=True)
        self._scale = scale
        self._workers = workers
        self._theme = theme
        self._trace: Waterfall | None = None
        self._span = 0
        self._plots_requested = False
        self.plots: TracePlots | None = None
        self.time = TimeBar(theme)
        self.no_time = ElidedLabel(role="caption")
        self.slowest = Ranking(theme, tr("Slowest"), wording.latency_of)
        self.most_expensive = Ranking(theme, tr("Most expensive"), wording.spend_of)
        self._waiting = label(tr("Drawing the plots…"), "caption")
        time = column(
            label(tr("Where the time went"), "strong"), self.time, self.no_time, spacing=XS + 2, margins=(XS, 0, XS, 0)
        )
        self._layout = column(
            time,
            self.slowest,
            self.most_expensive,
            row(self._waiting, margins=(XS, 0, 0, 0)),
            spacing=M,
            margins=(S, M, S, S),
        )
        self._layout.addStretch()
        self.setWidget(Frame("page", self._layout))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumWidth(_NARROWEST)
        for ranking in (self.slowest, self.most_expensive):
            ranking.chosen.connect(self.chosen)

    def show_trace(self, trace: Waterfall) -> None:
        self._trace = trace
        split = trace.split if trace.split and trace.split.total else None
        self.time.setVisible(split is not None)
        set_text(self.no_time, "" if split else tr("Not recorded in the log"))
        if split:
            self.time.show_split(split, trace.has_estimates)
        self.slowest.show_spans(trace, trace.slowest)
        self.most_expensive.show_spans(trace, trace.most_expensive)
        if self.plots:
            self.plots.show_trace(trace)
        elif not self._plots_requested:
            self._plots_requested = True
            self._workers.run(_import_plots, lambda _: build_in_steps(self, self._make_plots(), self.update))

    def mark(self, span: int) -> None:
        self._span = span
        if self.plots:
            self.plots.mark(span)

    def _make_plots(self) -> Iterator[QWidget]:
        from codeagent_eval.ui.sessions.trace.plots import TracePlots

        plots = TracePlots(self._scale, self._theme)
        plots.hide()
        plots.chosen.connect(self.chosen)
        self._layout.insertWidget(3, plots, 1)
        yield from plots.make_parts()
        QWidget.setTabOrder(self.most_expensive.links[-1], plots.context)
        QWidget.setTabOrder(plots.context, plots.spending)
        self.plots = plots
        if self._trace:
            plots.show_trace(self._trace)
            plots.mark(self._span)
        yield plots
        self._waiting.hide()
        plots.show()


def _import_plots(cancel: CancelToken) -> None:
    cancel.sleep(_SETTLE_SECONDS)
    import_pyqtgraph(cancel)
    importlib.import_module("codeagent_eval.ui.sessions.trace.plots")
