"""Handles selecting, folding, zooming and panning in the waterfall, by pointer or keyboard."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QToolTip

from codeagent_eval.analysis import kinds
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.ui.sessions.trace import ruler, wording
from codeagent_eval.ui.sessions.trace.model import SpanModel
from codeagent_eval.ui.sessions.trace.painting import ICON, MARGIN, ROW, WaterfallPainter, chevron_x
from codeagent_eval.ui.sessions.trace.scale import Scale
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.table import Index
from codeagent_eval.ui.widgets.theme import Theme

_TREE_SHARE = 0.44
_NARROWEST_TREE = 170
_WIDEST_TREE = 460
_ZOOM_STEP = 1.6
_NOTCH = 120
_PAN_SHARE = 0.2
_Key = Qt.Key
_Modifier = Qt.KeyboardModifier


class WaterfallView(QTableView):
    """Shows the spans as a table of one column, which is the only Qt view that does not slow down with more rows."""

    chosen_changed = Signal()
    opened = Signal()

    def __init__(self, model: SpanModel, scale: Scale, theme: Theme) -> None:
        super().__init__()
        self._model = model
        self._scale = scale
        self._painter = WaterfallPainter(model, scale, theme)
        self.chosen = 0
        self._hovered = -1
        self._pressed_at: QPoint | None = None
        self._is_dragging = False
        self.setModel(model)
        for header, mode in (
            (self.horizontalHeader(), QHeaderView.ResizeMode.Stretch),
            (self.verticalHeader(), QHeaderView.ResizeMode.Fixed),
        ):
            header.hide()
            header.setSectionResizeMode(mode)
        self.verticalHeader().setMinimumSectionSize(ROW)
        self.verticalHeader().setDefaultSectionSize(ROW)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(ROW)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # so that scrolling moves what is drawn
        self.setMouseTracking(True)
        self.setAccessibleName(tr("Spans of the trace"))
        for changed in (scale.changed, theme.changed):
            changed.connect(self.viewport().update)

    def show_trace(self, trace: Waterfall | None) -> None:
        """Shows a trace.

        If the session has only grown, the scroll position is kept, or follows the end if it was there.
        """
        old = self._model.trace
        bar = self.verticalScrollBar()
        is_at_end = 0 < bar.maximum() == bar.value()
        top, offset = self._top()
        self._model.replace(trace)
        if old and trace and old.session_id == trace.session_id:
            self.chosen = trace.position_of(old.ids[self.chosen]) or 0
            self._scroll_to(len(trace) - 1 if is_at_end else trace.position_of(old.ids[top]) or 0, offset)
        else:
            self.chosen = 0
            self._scroll_to(0, 0)
        if trace:
            self._choose(self.chosen)

    def reveal(self, span: int) -> None:
        """Selects a span, and unfolds, scrolls and pans as needed to show it."""
        if hiding := self._model.folded.intersection(self._model.shown.ancestors(span)):
            self._refold(self._model.folded - hiding)
        index = self._model.index(self._model.row_of(span))
        if not self.viewport().rect().contains(self.visualRect(index).center()):
            self.scrollTo(index, self.ScrollHint.PositionAtCenter)
        self._go_to_row(index.row())

    def choose_error(self, by: int) -> None:
        """Selects the next error if `by` is positive, or else the previous one. It wraps around."""
        errors = self._model.shown.errors
        if 1 not in errors:
            return
        nearest = errors.find(1, self.chosen + 1) if by > 0 else errors.rfind(1, 0, self.chosen)
        if nearest < 0:
            nearest = errors.find(1) if by > 0 else errors.rfind(1)
        self.reveal(nearest)

    def fold_all(self, is_folded: bool) -> None:
        trace = self._model.shown
        turns = []
        span = 1
        while is_folded and span < len(trace):
            if trace.has_children(span):
                turns.append(span)
            span = trace.ends[span]
        self._refold(turns)
        self.scrollTo(self.currentIndex())

    def zoom(self, steps: int) -> None:
        """Zooms around the start of the selected span if that is on screen, or else around the middle."""
        scale = self._scale
        at = self._scale.layout.lefts[self.chosen]
        is_seen = self.chosen and scale.left <= at <= scale.right
        scale.zoom(_ZOOM_STEP**steps, at if is_seen else scale.left + scale.extent / 2)

    def zoom_to_chosen(self) -> None:
        self._scale.zoom_to(self.chosen)

    def rows_on_screen(self) -> range:
        top = self.verticalOffset()
        return range(top // ROW, min(len(self._model.spans), (top + self.viewport().height()) // ROW + 1))

    def minimumSizeHint(self) -> QSize:
        return QSize(2 * _NARROWEST_TREE, 4 * ROW)

    def paintEvent(self, event: QPaintEvent) -> None:
        top = self.verticalOffset()
        has_focus = self.hasFocus()
        paint = self._painter
        with paint.on(self.viewport()):
            paint.backdrop()
            for row in self.rows_on_screen():
                if event.region().intersects(QRect(0, y := row * ROW - top, self.width(), ROW)):
                    span = self._model.spans[row]
                    paint.row(
                        span, y, is_chosen=span == self.chosen, has_focus=has_focus, is_hovered=row == self._hovered
                    )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._scale.origin = round(min(max(self.width() * _TREE_SHARE, _NARROWEST_TREE), _WIDEST_TREE)) + MARGIN
        self._scale.pixels = max(1, self.viewport().width() - self._scale.origin - MARGIN)
        self._scale.changed.emit()

    def currentChanged(self, current: Index, previous: Index) -> None:
        """Follows the current row, which a screen reader can also move."""
        super().currentChanged(current, previous)
        if current.isValid() and self._model.spans[current.row()] != self.chosen:
            self._choose(self._model.spans[current.row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_plain = not event.modifiers() & (_Modifier.ControlModifier | _Modifier.AltModifier | _Modifier.MetaModifier)
        actions = self._key_actions(bool(event.modifiers() & _Modifier.ShiftModifier)) if self._model.trace else {}
        if is_plain and (action := actions.get(event.key())):
            action()
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        scale = self._scale
        if event.modifiers() & _Modifier.ControlModifier:
            self._zoom_at(event.position().x(), _ZOOM_STEP ** (turn.y() / _NOTCH / 2))
        elif event.modifiers() & _Modifier.ShiftModifier or abs(turn.x()) > abs(turn.y()):
            scale.pan(-(turn.x() or turn.y()) / _NOTCH * _PAN_SHARE * scale.pixels / 2)
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        span = self._span_at(point)
        is_left = event.button() == Qt.MouseButton.LeftButton
        if is_left and point.x() >= self._scale.origin - MARGIN:
            # It is too soon to tell a click from a drag.
            self._pressed_at = point
            self._is_dragging = False
        elif span is not None:
            self._choose(span)
            if is_left and self._is_on_chevron(point, span):
                self._toggle()
            self._scale.pan_to(span)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._pressed_at is None:
            self._hover(self.rowAt(point.y()))
        elif self._is_dragging or (point - self._pressed_at).manhattanLength() >= QApplication.startDragDistance():
            moved = self._pressed_at - point
            self._pressed_at = point
            self._is_dragging = True
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self._scale.pan(moved.x())
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() + moved.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (
            self._pressed_at is not None
            and not self._is_dragging
            and (span := self._span_at(self._pressed_at)) is not None
        ):
            self._choose(span)
            self._scale.pan_to(span)
        self._pressed_at = None
        self.viewport().unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if (span := self._span_at(point)) is None or event.button() != Qt.MouseButton.LeftButton:
            return
        self._choose(span)
        if self._is_on_chevron(point, span):
            self._toggle()
        else:
            self.opened.emit()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), plain_tip(self._tip(event.pos())), self)
            return True
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._zoom_at(event.position().x(), max(0.1, 1 + event.value()))
            return True
        if event.type() == QEvent.Type.Leave:
            self._hover(-1)
        return super().viewportEvent(event)

    def _key_actions(self, has_shift: bool) -> dict[int, Callable[[], object]]:
        row = self._model.row_of(self.chosen)
        page = len(self.rows_on_screen()) - 2
        pan = _PAN_SHARE * self._scale.pixels
        rows = {_Key.Key_Down: row + 1, _Key.Key_J: row + 1, _Key.Key_Up: row - 1, _Key.Key_K: row - 1}
        rows |= {_Key.Key_PageDown: row + page, _Key.Key_PageUp: row - page}
        rows |= {_Key.Key_Home: 0, _Key.Key_End: len(self._model.spans)}
        return {
            **{key: partial(self._go_to_row, to) for key, to in rows.items()},
            _Key.Key_Left: partial(self._scale.pan, -pan) if has_shift else self._fold_or_go_to_parent,
            _Key.Key_Right: partial(self._scale.pan, pan) if has_shift else self._unfold_or_go_to_child,
            _Key.Key_Space: self._toggle,
            _Key.Key_Return: self.opened.emit,
            _Key.Key_Enter: self.opened.emit,
            _Key.Key_Plus: partial(self.zoom, 1),
            _Key.Key_Equal: partial(self.zoom, 1),
            _Key.Key_Minus: partial(self.zoom, -1),
            _Key.Key_0: self._scale.fit,
            _Key.Key_Z: self.zoom_to_chosen,
            _Key.Key_E: partial(self.choose_error, -1 if has_shift else 1),
        }

    def _go_to_row(self, row: int) -> None:
        self._choose(self._model.spans[min(max(row, 0), len(self._model.spans) - 1)])
        self.scrollTo(self.currentIndex())
        self._scale.pan_to(self.chosen)

    def _fold_or_go_to_parent(self) -> None:
        if self.chosen and self._model.shown.has_children(self.chosen) and self.chosen not in self._model.folded:
            self._toggle()
        else:
            self._go_to_row(self._model.row_of(self._model.shown.parents[self.chosen]))

    def _unfold_or_go_to_child(self) -> None:
        if self.chosen in self._model.folded:
            self._toggle()
        elif self._model.shown.has_children(self.chosen):
            self._go_to_row(self._model.row_of(self.chosen) + 1)

    def _toggle(self) -> None:
        if self.chosen and self._model.shown.has_children(self.chosen):
            self._refold(self._model.folded ^ {self.chosen})

    def _refold(self, folded: Iterable[int]) -> None:
        top = self._top()
        self._model.fold(folded)
        self._scroll_to(*top)
        self._choose(self.chosen)

    def _choose(self, span: int) -> None:
        index: QModelIndex = self._model.index(self._model.row_of(span))
        self.update(self._model.index(self._model.row_of(self.chosen)))
        self.chosen = self._model.spans[index.row()]
        self.setCurrentIndex(index)
        self.update(index)
        self.chosen_changed.emit()

    def _top(self) -> tuple[int, int]:
        row, offset = divmod(self.verticalOffset(), ROW)
        return (self._model.spans[row], offset) if row < len(self._model.spans) else (0, 0)

    def _scroll_to(self, span: int, offset: int) -> None:
        self.doItemsLayout()  # or the scroll bar would still have the range of the old rows
        self.verticalScrollBar().setValue(self._model.row_of(span) * ROW + offset)

    def _zoom_at(self, x: float, factor: float) -> None:
        self._scale.zoom(factor, self._scale.position(max(x, self._scale.origin)))

    def _hover(self, row: int) -> None:
        if row != self._hovered:
            self.update(self._model.index(row))
            self.update(self._model.index(self._hovered))
        self._hovered = row

    def _span_at(self, point: QPoint) -> int | None:
        return self._model.spans[row] if (row := self.rowAt(point.y())) >= 0 else None

    def _is_on_chevron(self, point: QPoint, span: int) -> bool:
        return (
            self._model.shown.has_children(span) and point.x() <= chevron_x(self._model.shown.depths[span]) + ICON + 2
        )

    def _tip(self, point: QPoint) -> str:
        if point.x() >= self._scale.origin and (tip := ruler.fold_tip(self._scale, point.x())):
            return tip
        if (span := self._span_at(point)) is None:
            return ""
        findings = self._model.shown.findings.get(span, ())
        return "\n".join([wording.summary_of(self._model.shown.rows[span]), *map(kinds.message, findings)])
