"""Defines the view that lists a transcript's rows."""

from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QContextMenuEvent,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QMenu, QToolTip

from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.passages import plain_text
from codeagent_eval.ui.sessions.transcript.model import Fold, TranscriptModel
from codeagent_eval.ui.sessions.transcript.painting import RowPainter, cursor_over
from codeagent_eval.ui.sessions.transcript.row_layout import GUTTER, LINE, RowLayout, lay_out
from codeagent_eval.ui.sessions.transcript.scroller import RowScroller
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.theme import Theme

_LAYOUTS_KEPT = 200
_TEXT_LINE = 19
_Key = Qt.Key
_MOVES = {_Key.Key_Down: 1, _Key.Key_J: 1, _Key.Key_Up: -1, _Key.Key_K: -1}


class TranscriptView(RowScroller):
    """Paints the transcript, and handles folding, selecting and copying by pointer or keyboard."""

    note_clicked = Signal(object, int)
    """This carries a finding's `Citation` and the step at which it was clicked."""

    def __init__(self, rows: TranscriptModel, typesetter: Typesetter, theme: Theme) -> None:
        super().__init__()
        self.rows = rows
        self._typesetter = typesetter
        self._theme = theme
        self._layouts: dict[int, RowLayout] = {}
        self._width = 0
        self._hovered = -1
        self._selection: tuple[int, int] | None = None
        """This is the range of text that is selected in the current row."""
        self.row_commands: list[QAction] = []
        self.setModel(rows)
        self.setMouseTracking(True)
        self.setAccessibleName(tr("Transcript"))
        rows.modelReset.connect(lambda: self._estimate_heights_from(0))
        rows.rowsInserted.connect(lambda _, first: self._estimate_heights_from(first))
        rows.refolded.connect(self._lay_out_row)
        for changed in (rows.reshaped, typesetter.coloured, theme.changed):
            changed.connect(self._lay_out_again)

    def row_layout(self, row: int) -> RowLayout:
        if self._width != self.viewport().width() or len(self._layouts) > _LAYOUTS_KEPT:
            self._width = self.viewport().width()
            self._layouts = {}
        if row not in self._layouts:
            self._layouts[row] = lay_out(self.rows, row, self._width, self._typesetter)
        return self._layouts[row]

    def measure(self, row: int) -> int:
        return self.row_layout(row).height

    def reveal(self, row: int) -> None:
        self.rows.set_fold(row, max(self.rows.fold(row), Fold.PREVIEW))
        self._choose(row)
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def copy(self) -> None:
        """Copies the selected text, or else the whole current row."""
        if (row := self.currentIndex().row()) >= 0:
            _copy(self._selected_text() or plain_text(self.rows.item(row)))

    def paintEvent(self, event: QPaintEvent) -> None:
        current = self.currentIndex().row()
        with QPainter(self.viewport()) as painter:
            for row in self.rows_on_screen():
                top = self.top_of(row)
                painter.translate(0, top)
                paint = RowPainter(painter, self._theme, self.row_layout(row))
                paint.background(is_current=row == current, has_focus=self.hasFocus(), is_hovered=row == self._hovered)
                if row == current or self.rows.begins_step(row):
                    paint.number()
                paint.content(self._selection if row == current else None, event.rect().translated(0, -top))
                painter.translate(0, -top)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _Key(event.key())
        row = self.currentIndex().row()
        last = self.rows.rowCount() - 1
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif last < 0:
            event.ignore()
        elif key in _MOVES:
            self._move(row, _MOVES[key])
        elif key in (_Key.Key_Home, _Key.Key_End):
            self._choose(0 if key == _Key.Key_Home else last)
            self.verticalScrollBar().setValue(0 if key == _Key.Key_Home else self.verticalScrollBar().maximum())
        elif key in (_Key.Key_PageUp, _Key.Key_PageDown):
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + bar.pageStep() * (1 if key == _Key.Key_PageDown else -1))
            self._choose(self.rows_on_screen()[0 if key == _Key.Key_PageUp else -1])
        elif row >= 0 and (fold := _fold_after(key, self.row_layout(row))) is not None:
            self._refold(row, fold)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row, point = self._locate(event.position().toPoint())
        if row < 0 or (event.button() != Qt.MouseButton.LeftButton and row == self.currentIndex().row()):
            return
        self._choose(row)
        if event.button() != Qt.MouseButton.LeftButton:
            return
        layout = self.row_layout(row)
        if (fold := _fold_at(point, layout)) is not None:
            self._refold(row, fold)
        elif citation := layout.note_at(point):
            self.note_clicked.emit(citation, layout.item.step)
        elif layout.text_area and layout.text_area.contains(point):
            self._selection = (_position_at(point, layout),) * 2

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if self._selection:
            cursor = cursor_over(self.row_layout(self.currentIndex().row()), self._selection)
            cursor.select(QTextCursor.SelectionType.WordUnderCursor)
            self._selection = cursor.anchor(), cursor.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self._selection and event.buttons() & Qt.MouseButton.LeftButton:
            row = self.currentIndex().row()
            self._selection = (
                self._selection[0],
                _position_at(position - QPoint(0, self.top_of(row)), self.row_layout(row)),
            )
        else:
            self._hovered, point = self._locate(position)
            self.viewport().setCursor(_pointer(point, self.row_layout(self._hovered) if self._hovered >= 0 else None))
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (row := self.currentIndex().row()) < 0:
            return
        menu = QMenu(self)
        call = self.rows.item(row).call
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(tr("Copy") if self._selected_text() else tr("Copy the row"), self.copy)
        parts = {tr("Copy the command"): call.command, tr("Copy the output"): call.output} if call else {}
        for title, text in parts.items():
            if text:
                menu.addAction(title, partial(_copy, text))
        menu.addSeparator()
        menu.addActions(self.row_commands)
        menu.popup(event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            row, point = self._locate(event.pos())
            QToolTip.showText(event.globalPos(), plain_tip(_tip(point, self.row_layout(row))) if row >= 0 else "", self)
            return True
        if event.type() == QEvent.Type.Leave:
            self._hovered = -1
            self.viewport().update()
        return super().viewportEvent(event)

    def _estimate_heights_from(self, first: int) -> None:
        lines = self.rows.transcript.lines[first:] if self.rows.transcript else ()
        self._layouts = {}
        if not first:
            self._selection = None
            self._hovered = -1
        self.set_estimated_heights(first, [LINE + _TEXT_LINE * (count - 1) for count in lines])

    def _lay_out_again(self) -> None:
        self._layouts = {}
        self.update_heights()

    def _lay_out_row(self, row: int) -> None:
        self._layouts.pop(row, None)
        self.update_heights()

    def _choose(self, row: int) -> None:
        self._selection = None
        self.setCurrentIndex(self.rows.index(row))
        self.viewport().update()

    def _move(self, row: int, by: int) -> None:
        """Moves to the next or previous row, after scrolling through a row that is taller than the screen."""
        area = self.visualRect(self.currentIndex())
        bar = self.verticalScrollBar()
        is_unread = area.bottom() > self.viewport().height() if by > 0 else area.top() < 0
        if row in self.rows_on_screen() and is_unread:
            bar.setValue(bar.value() + by * 4 * LINE)
        else:
            self._choose(min(max(row + by, 0), self.rows.rowCount() - 1))
            self.scrollTo(self.currentIndex())

    def _refold(self, row: int, fold: Fold) -> None:
        self._selection = None
        self.rows.set_fold(row, fold)
        if fold is not Fold.WHOLE:
            self.scrollTo(self.rows.index(row))

    def _locate(self, position: QPoint) -> tuple[int, QPoint]:
        """Returns the row at a point of the viewport, or -1, and the point relative to that row."""
        index: QModelIndex = self.indexAt(position)
        return index.row(), position - self.visualRect(index).topLeft()

    def _selected_text(self) -> str:
        layout = self.row_layout(self.currentIndex().row())
        if not (self._selection and layout.document):
            return ""
        return cursor_over(layout, self._selection).selectedText().replace("\u2029", "\n")


def _copy(text: str) -> None:
    QGuiApplication.clipboard().setText(printable(text))


def _fold_after(key: Qt.Key, layout: RowLayout) -> Fold | None:
    """Returns the fold that a key gives the row, or `None` if the key does not fold."""
    more = layout.fold
    if layout.fold is Fold.LINE:
        more = Fold.PREVIEW
    elif layout.footer:
        more = Fold.WHOLE
    if key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Space):
        is_folded = layout.fold is (Fold.PREVIEW if layout.item.is_message else Fold.LINE)
        return more if is_folded else Fold.LINE
    return {_Key.Key_Right: more, _Key.Key_Left: Fold.LINE}.get(key)


def _fold_at(point: QPoint, layout: RowLayout) -> Fold | None:
    """Returns the fold that a click at the point gives the row, or `None` if a click there does not fold."""
    if layout.footer and layout.footer.contains(point):
        return Fold.PREVIEW if layout.fold is Fold.WHOLE else Fold.WHOLE
    if layout.can_fold and point.y() < LINE:
        return Fold.PREVIEW if layout.fold is Fold.LINE else Fold.LINE
    return None


def _position_at(point: QPoint, layout: RowLayout) -> int:
    if not (layout.document and layout.text_area):
        return 0
    inside = QPointF(point - layout.text_area.topLeft())
    return max(0, layout.document.documentLayout().hitTest(inside, Qt.HitTestAccuracy.FuzzyHit))


def _pointer(point: QPoint, layout: RowLayout | None) -> Qt.CursorShape:
    if layout and (_fold_at(point, layout) is not None or layout.note_at(point)):
        return Qt.CursorShape.PointingHandCursor
    is_text = layout and layout.text_area and layout.text_area.contains(point)
    return Qt.CursorShape.IBeamCursor if is_text else Qt.CursorShape.ArrowCursor


def _tip(point: QPoint, layout: RowLayout) -> str:
    if point.x() < GUTTER:
        return f"{tr('Step {n}', n=layout.item.step)} · {local_time(layout.item.time, '%Y-%m-%d %H:%M:%S')}"
    return citation.detail if (citation := layout.note_at(point)) else ""
