"""The list of a transcript's rows: folding, selecting and copying, by pointer or keys."""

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
from codeagent_eval.ui.sessions.transcript.scroller import RowScroller
from codeagent_eval.ui.sessions.transcript.sheets import GUTTER, LINE, RowLayout, lay_out
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.theme import Theme

_SHEETS_KEPT, _TEXT_LINE = 200, 19
_Key = Qt.Key
_MOVES = {_Key.Key_Down: 1, _Key.Key_J: 1, _Key.Key_Up: -1, _Key.Key_K: -1}


class TranscriptView(RowScroller):
    note_clicked = Signal(object, int)
    """A finding's `Citation`, and the step at which it was clicked."""

    def __init__(self, rows: TranscriptModel, typesetter: Typesetter, theme: Theme) -> None:
        super().__init__()
        self.rows, self._typesetter, self._theme = rows, typesetter, theme
        self._sheets: dict[int, RowLayout] = {}
        self._width, self._hovered = 0, -1
        self._selection: tuple[int, int] | None = None
        """Of text in the current row."""
        self.row_commands: list[QAction] = []
        self.setModel(rows)
        self.setMouseTracking(True)
        self.setAccessibleName(tr("Transcript"))
        rows.modelReset.connect(lambda: self._guess_from(0))
        rows.rowsInserted.connect(lambda _, first: self._guess_from(first))
        rows.refolded.connect(self._lay_out_row)
        for changed in (rows.reshaped, typesetter.coloured, theme.changed):
            changed.connect(self._lay_out_again)

    def sheet(self, row: int) -> RowLayout:
        if self._width != self.viewport().width() or len(self._sheets) > _SHEETS_KEPT:
            self._width, self._sheets = self.viewport().width(), {}
        if row not in self._sheets:
            self._sheets[row] = lay_out(self.rows, row, self._width, self._typesetter)
        return self._sheets[row]

    def measure(self, row: int) -> int:
        return self.sheet(row).height

    def reveal(self, row: int) -> None:
        self.rows.set_fold(row, max(self.rows.fold(row), Fold.PREVIEW))
        self._choose(row)
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def copy(self) -> None:
        """The selected text, or else the whole current row."""
        if (row := self.currentIndex().row()) >= 0:
            _copy(self._selected_text() or plain_text(self.rows.item(row)))

    def paintEvent(self, event: QPaintEvent) -> None:
        current = self.currentIndex().row()
        with QPainter(self.viewport()) as painter:
            for row in self.rows_on_screen():
                top = self.top_of(row)
                painter.translate(0, top)
                paint = RowPainter(painter, self._theme, self.sheet(row))
                paint.background(is_current=row == current, has_focus=self.hasFocus(), is_hovered=row == self._hovered)
                if row == current or self.rows.begins_step(row):
                    paint.number()
                paint.content(self._selection if row == current else None, event.rect().translated(0, -top))
                painter.translate(0, -top)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row, last = _Key(event.key()), self.currentIndex().row(), self.rows.rowCount() - 1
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
        elif row >= 0 and (fold := _fold_after(key, self.sheet(row))) is not None:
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
        sheet = self.sheet(row)
        if (fold := _fold_at(point, sheet)) is not None:
            self._refold(row, fold)
        elif citation := sheet.note_at(point):
            self.note_clicked.emit(citation, sheet.item.step)
        elif sheet.text_area and sheet.text_area.contains(point):
            self._selection = (_position_at(point, sheet),) * 2

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if self._selection:
            cursor = cursor_over(self.sheet(self.currentIndex().row()), self._selection)
            cursor.select(QTextCursor.SelectionType.WordUnderCursor)
            self._selection = cursor.anchor(), cursor.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self._selection and event.buttons() & Qt.MouseButton.LeftButton:
            row = self.currentIndex().row()
            self._selection = self._selection[0], _position_at(position - QPoint(0, self.top_of(row)), self.sheet(row))
        else:
            self._hovered, point = self._locate(position)
            self.viewport().setCursor(_pointer(point, self.sheet(self._hovered) if self._hovered >= 0 else None))
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (row := self.currentIndex().row()) < 0:
            return
        menu, call = QMenu(self), self.rows.item(row).call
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
            QToolTip.showText(event.globalPos(), plain_tip(_tip(point, self.sheet(row))) if row >= 0 else "", self)
            return True
        if event.type() == QEvent.Type.Leave:
            self._hovered = -1
            self.viewport().update()
        return super().viewportEvent(event)

    def _guess_from(self, first: int) -> None:
        lines = self.rows.transcript.lines[first:] if self.rows.transcript else ()
        self._sheets = {}
        if not first:
            self._selection, self._hovered = None, -1
        self.set_guesses(first, [LINE + _TEXT_LINE * (each - 1) for each in lines])

    def _lay_out_again(self) -> None:
        self._sheets = {}
        self.settle()

    def _lay_out_row(self, row: int) -> None:
        self._sheets.pop(row, None)
        self.settle()

    def _choose(self, row: int) -> None:
        self._selection = None
        self.setCurrentIndex(self.rows.index(row))
        self.viewport().update()

    def _move(self, row: int, by: int) -> None:
        """A row that is taller than the screen is scrolled through before it is left."""
        area, bar = self.visualRect(self.currentIndex()), self.verticalScrollBar()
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
        """The row at a point of the viewport, or -1, and the point within that row."""
        index: QModelIndex = self.indexAt(position)
        return index.row(), position - self.visualRect(index).topLeft()

    def _selected_text(self) -> str:
        sheet = self.sheet(self.currentIndex().row())
        if not (self._selection and sheet.document):
            return ""
        return cursor_over(sheet, self._selection).selectedText().replace("\u2029", "\n")


def _copy(text: str) -> None:
    QGuiApplication.clipboard().setText(printable(text))


def _fold_after(key: Qt.Key, sheet: RowLayout) -> Fold | None:
    more = Fold.PREVIEW if sheet.fold is Fold.LINE else Fold.WHOLE if sheet.footer else sheet.fold
    if key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Space):
        is_shut = sheet.fold is (Fold.PREVIEW if sheet.item.is_message else Fold.LINE)
        return more if is_shut else Fold.LINE
    return {_Key.Key_Right: more, _Key.Key_Left: Fold.LINE}.get(key)


def _fold_at(point: QPoint, sheet: RowLayout) -> Fold | None:
    """What a click there would make of the row."""
    if sheet.footer and sheet.footer.contains(point):
        return Fold.PREVIEW if sheet.fold is Fold.WHOLE else Fold.WHOLE
    if sheet.can_fold and point.y() < LINE:
        return Fold.PREVIEW if sheet.fold is Fold.LINE else Fold.LINE
    return None


def _position_at(point: QPoint, sheet: RowLayout) -> int:
    if not (sheet.document and sheet.text_area):
        return 0
    inside = QPointF(point - sheet.text_area.topLeft())
    return max(0, sheet.document.documentLayout().hitTest(inside, Qt.HitTestAccuracy.FuzzyHit))


def _pointer(point: QPoint, sheet: RowLayout | None) -> Qt.CursorShape:
    if sheet and (_fold_at(point, sheet) is not None or sheet.note_at(point)):
        return Qt.CursorShape.PointingHandCursor
    is_text = sheet and sheet.text_area and sheet.text_area.contains(point)
    return Qt.CursorShape.IBeamCursor if is_text else Qt.CursorShape.ArrowCursor


def _tip(point: QPoint, sheet: RowLayout) -> str:
    if point.x() < GUTTER:
        return f"{tr('Step {n}', n=sheet.item.step)} · {local_time(sheet.item.time, '%Y-%m-%d %H:%M:%S')}"
    return citation.detail if (citation := sheet.note_at(point)) else ""
