"""Shows the net diff of all files as one text, in which only the rows on screen are laid out and coloured."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QPlainTextDocumentLayout, QPlainTextEdit, QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.diff_rows import DiffRow, DiffRows, RowKind
from codeagent_eval.ui.sessions.changes.diff_colours import DiffColours
from codeagent_eval.ui.sessions.changes.diff_painting import FILE_HEIGHT, DiffPainter
from codeagent_eval.ui.shared.typesetter import TAB_WIDTH, Typesetter, code_font
from codeagent_eval.ui.widgets.theme import Theme

_ROWS_PER_TURN = 3000
_ROWS_UNDER_PINNED_HEADING = 2
_PADDING = 6
_HEIGHTS = {RowKind.FILE: FILE_HEIGHT, RowKind.HUNK: 26}
_SELECTABLE = Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard


class _SpacedLayout(QPlainTextDocumentLayout):
    """Adds room under each row, because Qt's layout for plain text ignores a block's line height."""

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.rows: list[DiffRow] = []

    def blockBoundingRect(self, block: QTextBlock) -> QRectF:
        area = super().blockBoundingRect(block)
        number = block.blockNumber()
        fixed_height = _HEIGHTS.get(self.rows[number].kind) if 0 <= number < len(self.rows) else None
        area.setHeight(fixed_height or round(area.height()) + _PADDING)
        return area


class _Gutter(QWidget):
    def __init__(self, view: "DiffView") -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._view.paint_gutter(painter)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._view.wheelEvent(event)


class DiffView(QPlainTextEdit):
    """Holds one block of text for each `DiffRow`. Signs and numbers are painted beside it, so a copy is plain code."""

    step_chosen = Signal(object, int)
    """It carries a row, and the one of its steps that the user wants to see."""
    file_reached = Signal(int)
    """It carries the position of the file that the user has scrolled or moved to."""

    def __init__(self, typesetter: Typesetter, theme: Theme) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.diff = DiffRows()
        self.menu_commands: list[QAction] = []
        self._inserted = 0
        document = QTextDocument(self, undoRedoEnabled=False, documentMargin=_PADDING // 2)
        self._layout = _SpacedLayout(document)
        document.setDocumentLayout(self._layout)
        self.setDocument(document)
        self.setObjectName("diff")
        self.setAccessibleName(tr("The diff"))
        self.setAccessibleDescription(tr("Enter opens the step that made the change."))
        self.setFont(code_font())
        self.setTabStopDistance(TAB_WIDTH)
        self.setTextInteractionFlags(_SELECTABLE)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self._painter = DiffPainter(theme)
        self._colours = DiffColours(typesetter, theme)
        self._gutter = _Gutter(self)
        self._insert_soon = QTimer(self, singleShot=True, interval=0)
        self._insert_soon.timeout.connect(lambda: self._insert_up_to(self._inserted + _ROWS_PER_TURN))
        self.updateRequest.connect(self._on_update_request)
        self.cursorPositionChanged.connect(self._on_cursor_moved)
        self.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        for signal in (typesetter.coloured, theme.changed):
            signal.connect(self._colour_again)

    @property
    def current_row(self) -> DiffRow | None:
        return self.diff.rows[self.textCursor().blockNumber()] if self.diff.rows else None

    def show_diff(self, diff: DiffRows, *, keep_place: bool = False) -> None:
        """Shows the rows. A long diff is inserted over several turns of the event loop."""
        top = self.firstVisibleBlock().blockNumber() if keep_place else 0
        current = self.textCursor().blockNumber() if keep_place else 0
        self.diff = DiffRows()
        self.clear()
        self.diff = diff
        self._layout.rows = diff.rows
        self._inserted = 0
        self._colours.forget()
        self._painter.start(diff)
        self.setViewportMargins(self._painter.gutter_width, 0, 0, 0)
        self._place_gutter()
        if diff.rows:
            last = len(diff.rows) - 1
            self._go_to(min(current, last), min(top, last))

    def go_to_file(self, position: int) -> None:
        start = self.diff.file_starts[position]
        self._go_to(start, start)

    def go_to_hunk(self, by: int) -> None:
        """Goes to the next hunk for 1, or the previous for -1. It counts from the cursor, if that is on screen."""
        starts = self.diff.hunk_starts
        if not starts:
            return
        is_on_screen = self.viewport().rect().intersects(self.cursorRect())
        here = (self.textCursor().block() if is_on_screen else self.firstVisibleBlock()).blockNumber()
        position = bisect_right(starts, here) if by > 0 else bisect_left(starts, here) - 1
        position %= len(starts)
        start = starts[position]
        file_start = self.diff.file_starts[self.diff.rows[start].file]
        is_first_in_file = position == 0 or starts[position - 1] < file_start
        self._go_to(start, file_start if is_first_in_file else start - _ROWS_UNDER_PINNED_HEADING)

    def open_current_step(self) -> None:
        if (row := self.current_row) and row.steps:
            self.step_chosen.emit(row, row.steps[0])

    def link_places(self) -> list[tuple[QRect, DiffRow, int]]:
        """Returns each link on screen: its place in the viewport, its row and its step."""
        return [
            (place.translated(-self._painter.gutter_width, 0), row, step)
            for _, area, row in self._visible_rows()
            for place, _, step in self._painter.links(area, row)
        ]

    def paint_gutter(self, painter: QPainter) -> None:
        rows = list(self._visible_rows())
        line_height = self.fontMetrics().height() + _PADDING
        for _, area, row in rows:
            self._painter.paint_behind(painter, area, row)
            self._painter.paint_gutter(painter, QRect(0, area.top(), area.width(), line_height), row)
        self._paint_headings(painter, rows)

    def paintEvent(self, event: QPaintEvent) -> None:
        for block, _, row in self._visible_rows():
            self._colours.apply(block, row)
        rows = list(self._visible_rows())
        with QPainter(self.viewport()) as painter:
            painter.translate(-self._painter.gutter_width, 0)
            for _, area, row in rows:
                self._painter.paint_behind(painter, area, row)
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            painter.translate(-self._painter.gutter_width, 0)
            self._paint_headings(painter, rows)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.open_current_step()
            return
        if event.key() in (Qt.Key.Key_End, Qt.Key.Key_A):  # These may reach for the end of the text.
            self._insert_up_to(len(self.diff.rows))
        super().keyPressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_on_link = self._link_at(event.position().toPoint()) is not None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if is_on_link else Qt.CursorShape.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        link = self._link_at(event.position().toPoint())
        if link and event.button() is Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self.step_chosen.emit(*link)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() is QContextMenuEvent.Reason.Mouse and not self.textCursor().hasSelection():
            self.setTextCursor(self.cursorForPosition(event.pos()))
        if (row := self.current_row) is None:
            return
        file = self.diff.files[row.file]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(tr("Copy"), self.copy).setEnabled(self.textCursor().hasSelection())
        menu.addAction(tr("Copy the file's path"), lambda: QApplication.clipboard().setText(file.path))
        menu.addActions(self.menu_commands)
        menu.popup(event.globalPos())

    def _go_to(self, current: int, top: int) -> None:
        """Puts the cursor in one row, and scrolls another to the top."""
        self._insert_up_to(max(current, top) + _ROWS_PER_TURN)
        document = self.document()
        self.setTextCursor(QTextCursor(document.findBlockByNumber(current)))
        self.verticalScrollBar().setValue(document.findBlockByNumber(top).firstLineNumber())
        self.file_reached.emit(self.diff.rows[current].file)

    def _insert_up_to(self, end: int) -> None:
        rows = self.diff.rows[self._inserted : end]
        if not rows:
            return
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(("\n" if self._inserted else "") + "\n".join(row.text for row in rows))
        self._inserted += len(rows)
        if self._inserted < len(self.diff.rows):
            self._insert_soon.start()

    def _visible_rows(self) -> Iterator[tuple[QTextBlock, QRect, DiffRow]]:
        """Yields each row on screen, with its block and its area, which starts at the left of the gutter."""
        block = self.firstVisibleBlock()
        width = self._painter.gutter_width + self.viewport().width()
        top = round(self.blockBoundingGeometry(block).translated(self.contentOffset()).top()) - _PADDING // 2
        while self.diff.rows and block.isValid() and top < self.viewport().height():
            height = round(self.blockBoundingRect(block).height())
            yield block, QRect(0, top, width, height), self.diff.rows[block.blockNumber()]
            top += height
            block = block.next()

    def _paint_headings(self, painter: QPainter, rows: list[tuple[QTextBlock, QRect, DiffRow]]) -> None:
        """Paints the headings, and pins that of the first file on screen until the next one pushes it out."""
        for _, area, row in rows:
            self._painter.paint_over(painter, area, row)
            if self.hasFocus() and row is self.current_row:
                self._painter.paint_focus(painter, area, row)
        if not rows:
            return
        _, first_area, first_row = rows[0]
        next_tops = [area.top() for _, area, row in rows[1:] if row.kind is RowKind.FILE]
        top = min([0, *(next_top - FILE_HEIGHT for next_top in next_tops)])
        self._painter.paint_file(painter, QRect(0, top - 1, first_area.width(), FILE_HEIGHT + 1), first_row.file)

    def _link_at(self, point: QPoint) -> tuple[DiffRow, int] | None:
        if point.y() < FILE_HEIGHT:  # The pinned heading hides what is under it.
            return None
        return next(((row, step) for place, row, step in self.link_places() if place.contains(point)), None)

    def _place_gutter(self) -> None:
        width = self._painter.gutter_width
        viewport = self.viewport().geometry()
        self._gutter.setGeometry(viewport.left() - width, viewport.top(), width, viewport.height())

    def _on_update_request(self, area: QRect, scrolled_by: int) -> None:
        self._gutter.update()
        if scrolled_by:  # Qt moves the pixels, and would take the pinned heading along.
            self.viewport().update()

    def _on_scrolled(self) -> None:
        if self.diff.rows:
            self.file_reached.emit(self.diff.rows[self.firstVisibleBlock().blockNumber()].file)

    def _on_cursor_moved(self) -> None:
        """Scrolls the cursor out from under the pinned heading."""
        self.viewport().update()  # The outline of the focus may have moved.
        row = self.current_row
        if row and row.kind is not RowKind.FILE and 0 <= self.cursorRect().top() < FILE_HEIGHT - _PADDING:
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() - 1)

    def _colour_again(self) -> None:
        self._colours.forget()
        self.viewport().update()
