"""Defines the view that lists a transcript's rows."""

from bisect import bisect_left, bisect_right
from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QPointF, Qt, QTimer, Signal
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

from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import labelled, local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words
from codeagent_eval.transcript.passages import Passage, plain_text
from codeagent_eval.transcript.shortening import Place
from codeagent_eval.ui.sessions.transcript.model import Fold, TranscriptModel
from codeagent_eval.ui.sessions.transcript.painting import RowPainter, cursor_over
from codeagent_eval.ui.sessions.transcript.row_layout import GUTTER, LINE, RowLayout, lay_out
from codeagent_eval.ui.sessions.transcript.scroller import RowScroller
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.theme import M, Theme

_LAYOUTS_KEPT = 200
_TEXT_LINE = 19
_COPIED_MS = 1500
_Key = Qt.Key
_MOVES = {_Key.Key_Down: 1, _Key.Key_J: 1, _Key.Key_Up: -1, _Key.Key_K: -1}
_PROMPT_MOVES = {_Key.Key_N: 1, _Key.Key_P: -1}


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
        self._pointer = QPoint()
        self._copied: Passage | None = None
        """This is the code that was just copied, whose button shows a tick."""
        self._copied_timer = QTimer(self, singleShot=True, interval=_COPIED_MS)
        self._copied_timer.timeout.connect(lambda: self._show_copied(None))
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
            self._layouts[row] = lay_out(self.rows, row, self._width, self._typesetter, self._theme)
        return self._layouts[row]

    def measure(self, row: int) -> int:
        return self.row_layout(row).height

    def reveal(self, row: int) -> None:
        """Opens a cited row. A reply is shown whole, since what is cited is often its conclusion."""
        item = self.rows.item(row)
        least = Fold.WHOLE if item.is_message and not item.is_prompt else Fold.PREVIEW
        self.rows.set_fold(row, max(self.rows.fold(row), least))
        self._choose(row)
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def reveal_match(self, row: int, place: Place | None) -> None:
        """Opens the row as far as the match needs, and scrolls to the match unless it is already in plain view."""
        self.rows.set_current_match(row, place)
        self._choose(row)
        layout = self.row_layout(row)
        depth = 0
        if layout.document and layout.document.match and layout.text_area:
            depth = layout.text_area.top() + layout.document.top_of(layout.document.match[0])
        room = self.viewport().height()
        if row not in self.rows_on_screen() or not 0 <= self.top_of(row) + depth <= room - 3 * LINE:
            # The row's heading is shown too, if there is room for both.
            top = max(M, room // 4 - depth) if depth < room * 2 // 3 else room // 2 - depth
            self.update_heights((row, top))

    def reading_row(self) -> int:
        """Returns the row that the user is at: the current one if it is on screen, or else the top one."""
        on_screen = self.rows_on_screen()
        current = self.currentIndex().row()
        return current if current in on_screen else on_screen.start

    def prompt_row(self, by: int) -> int | None:
        """Returns the row of the next prompt if `by` is positive, or else of the previous one."""
        prompts = self.rows.prompt_rows
        row = self.reading_row()
        position = bisect_right(prompts, row) if by > 0 else bisect_left(prompts, row) - 1
        return prompts[position] if 0 <= position < len(prompts) else None

    def go_to_prompt(self, by: int) -> None:
        if (row := self.prompt_row(by)) is not None:
            self.show_at_top(row)

    def show_at_top(self, row: int) -> None:
        self._choose(row)
        self.update_heights((row, 0))

    def go_to_end(self) -> None:
        self._choose(self.rows.rowCount() - 1)
        self.scroll_to_end()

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
                paint.gutter(
                    shows_number=row == current or self.rows.begins_step(row),
                    shows_time=row in (current, self._hovered),
                    hidden_height=-top,
                )
                paint.content(self._selection if row == current else None, event.rect().translated(0, -top))
                paint.copy_buttons(self._pointer if row == self._hovered else None, self._copied)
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
        elif key in _PROMPT_MOVES:
            self.go_to_prompt(_PROMPT_MOVES[key])
        elif key == _Key.Key_Home:
            self._choose(0)
            self.verticalScrollBar().setValue(0)
        elif key == _Key.Key_End:
            self.go_to_end()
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
        if code := layout.code_at(point):
            self._copy_code(code)
        elif (fold := _fold_at(point, layout)) is not None:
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
            self._hovered, self._pointer = self._locate(position)
            hovered = self.row_layout(self._hovered) if self._hovered >= 0 else None
            self.viewport().setCursor(_pointer_shape(self._pointer, hovered))
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (row := self.currentIndex().row()) < 0:
            return
        menu = QMenu(self)
        call = self.rows.item(row).call
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(tr("Copy") if self._selected_text() else tr("Copy the row"), self.copy)
        parts = {tr("Copy the command"): call.command, tr("Copy the output"): call.output} if call else {}
        layout = self.row_layout(row)
        parts[tr("Copy the link's address")] = layout.link_at(event.pos() - QPoint(0, self.top_of(row)))
        for title, text in parts.items():
            if text:
                menu.addAction(title, partial(_copy, text))
        for _, code in () if call else layout.copy_buttons:
            start = one_line(code.text[:200], 32).replace("&", "&&")
            menu.addAction(labelled(tr("Copy the code"), start), partial(self._copy_code, code))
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
        self.refresh_heights()

    def _copy_code(self, code: Passage) -> None:
        _copy(code.text)
        self._show_copied(code)
        self._copied_timer.start()

    def _show_copied(self, code: Passage | None) -> None:
        self._copied = code
        self.viewport().update()

    def _lay_out_row(self, row: int) -> None:
        self._layouts.pop(row, None)
        self.update_heights()

    def _choose(self, row: int) -> None:
        self._selection = None
        self.setCurrentIndex(self.rows.index(row))
        self.viewport().update()
        self.moved.emit()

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


def _pointer_shape(point: QPoint, layout: RowLayout | None) -> Qt.CursorShape:
    if layout and (_fold_at(point, layout) is not None or layout.note_at(point) or layout.code_at(point)):
        return Qt.CursorShape.PointingHandCursor
    is_text = layout and layout.text_area and layout.text_area.contains(point)
    return Qt.CursorShape.IBeamCursor if is_text else Qt.CursorShape.ArrowCursor


def _tip(point: QPoint, layout: RowLayout) -> str:
    if point.x() < GUTTER:
        return f"{tr('Step {n}', n=layout.item.step)} · {local_time(layout.item.time, '%Y-%m-%d %H:%M:%S')}"
    if layout.code_at(point):
        return tr("Copy")
    if layout.request and layout.line.united(layout.reason or layout.line).contains(point):
        return request_words.explanation(layout.request)
    return citation.detail if (citation := layout.note_at(point)) else layout.link_at(point)
