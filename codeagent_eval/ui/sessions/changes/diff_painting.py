"""Paints what surrounds the text of the diff: the tints, the line numbers, the signs and the headings."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from codeagent_eval.core.model.changes import FileAction, FileChange
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import change_words
from codeagent_eval.transcript.diff_rows import DiffRow, DiffRows, RowKind
from codeagent_eval.ui.shared.typesetter import SIGN_TONES, code_font
from codeagent_eval.ui.widgets.rows import paint_text
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme, font

FILE_HEIGHT = 34
_SIGN_WIDTH = 22
_ICON = 14
_STEPS_LINKED = 4
_FILE_ICONS = {FileAction.ADDED: ("file-plus", "green"), FileAction.DELETED: ("file-x", "red")}
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def file_icon(file: FileChange) -> tuple[str, str]:
    """Returns the icon and the tone that say whether the file was created, deleted or changed."""
    return _FILE_ICONS.get(file.action, ("file-diff", "muted"))


def paint_counts(painter: QPainter, area: QRect, file: FileChange, theme: Theme) -> int:
    """Paints the file's added and removed lines at the right of the area, and returns the width that they take."""
    width = 0
    for count, sign, tone in ((file.removed, "−", "red"), (file.added, "+", "green")):
        if count:
            painter.setPen(theme.color(tone))
            width += paint_text(painter, area.adjusted(0, 0, -width, 0), f"{sign}{count:,}", right=True) + XS + 2
    return width


class DiffPainter:
    """Paints one row at a time. A row's area spans the gutter and the text, which are two widgets."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        self._diff = DiffRows()
        self._number_width = 0
        self._file_font = font(13, bold=True)
        self._link_font = font(12, bold=True)
        self._small_font = font(12)

    @property
    def gutter_width(self) -> int:
        return max(2 * self._number_width, S) + _SIGN_WIDTH

    def start(self, diff: DiffRows) -> None:
        """Prepares to paint this diff. The columns of line numbers are left out if the log gives none."""
        self._diff = diff
        digits = QFontMetrics(code_font()).horizontalAdvance(str(diff.highest_number))
        self._number_width = digits + M if diff.highest_number else 0

    def paint_behind(self, painter: QPainter, area: QRect, row: DiffRow) -> None:
        if tone := SIGN_TONES.get(row.sign):
            painter.fillRect(area, self._theme.fill(tone, 0.12))
        elif row.kind is RowKind.NOTE:
            painter.fillRect(area, self._theme.color("selected"))

    def paint_gutter(self, painter: QPainter, line: QRect, row: DiffRow) -> None:
        """Paints the numbers and the sign beside the first line of the row's text."""
        sign_left = self.gutter_width - _SIGN_WIDTH
        if row.kind is RowKind.NOTE:
            self._paint_icon(painter, sign_left + XS, line, "info", "accent_text")
        if row.kind is not RowKind.LINE:
            return
        painter.setFont(code_font())
        painter.setPen(self._theme.color("muted"))
        for position, number in enumerate((row.old_number, row.new_number)):
            if number:
                cell = QRect(position * self._number_width, line.top(), self._number_width - XS, line.height())
                paint_text(painter, cell, str(number), right=True)
        if tone := SIGN_TONES.get(row.sign):
            painter.setPen(self._theme.color(tone))
            cell = QRect(sign_left, line.top(), _SIGN_WIDTH, line.height())
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, "+" if row.sign == "+" else "−")

    def paint_over(self, painter: QPainter, area: QRect, row: DiffRow) -> None:
        """Covers a heading's text, which is there to be copied and read aloud, with its painted form."""
        if row.kind is RowKind.FILE:
            self.paint_file(painter, area, row.file)
        elif row.kind is RowKind.HUNK:
            self._paint_hunk(painter, area, row)

    def paint_file(self, painter: QPainter, area: QRect, position: int) -> None:
        theme = self._theme
        file = self._diff.files[position]
        painter.fillRect(area, theme.color("background"))
        for edge in (area.top(), area.bottom()):
            painter.fillRect(area.left(), edge, area.width(), 1, theme.color("border"))
        self._paint_icon(painter, M, area, *file_icon(file))
        line = area.adjusted(M + _ICON + S, 0, -M, 0)
        painter.setFont(self._link_font)
        line.setRight(line.right() - paint_counts(painter, line, file, theme) - XS)
        painter.setFont(self._small_font)
        painter.setPen(theme.color("muted"))
        line.setRight(line.right() - paint_text(painter, line, change_words.file_status(file), right=True) - S)
        painter.setFont(self._file_font)
        painter.setPen(theme.color("text"))
        path = painter.fontMetrics().elidedText(one_line(file.path), Qt.TextElideMode.ElideLeft, line.width())
        painter.drawText(line, _LEFT, path)

    def links(self, area: QRect, row: DiffRow) -> list[tuple[QRect, str, int]]:
        """Returns the place, the text and the step of each link in a hunk's heading or a note."""
        named = []
        if row.link:
            named.append((row.link, row.steps[0]))
        elif row.kind is RowKind.HUNK:
            named += [(tr("Step {n}", n=step), step) for step in row.steps[:_STEPS_LINKED]]
            if others := row.steps[_STEPS_LINKED:]:
                named.append((tr("{n} more", n=len(others)), others[0]))
        metrics = QFontMetrics(self._link_font)
        left = self.gutter_width - 1
        links = []
        for text, step in named:
            width = metrics.horizontalAdvance(text) + 2 * XS
            links.append((QRect(left, area.top(), width, area.height()), text, step))
            left += width + XS
        return links

    def paint_focus(self, painter: QPainter, area: QRect, row: DiffRow) -> None:
        """Outlines the link that Enter would follow in a hunk's heading, where the text cursor is covered."""
        if row.kind is RowKind.HUNK and (links := self.links(area, row)):
            painter.setPen(self._theme.color("accent_text"))
            painter.drawRoundedRect(links[0][0].adjusted(0, 3, -1, -4), XS, XS)

    def _paint_hunk(self, painter: QPainter, area: QRect, row: DiffRow) -> None:
        theme = self._theme
        painter.fillRect(area, theme.color("surface"))
        painter.fillRect(area, theme.fill("blue", 0.08))
        self._paint_icon(painter, self.gutter_width - _SIGN_WIDTH + XS, area, "scroll-text", "muted")
        painter.setFont(self._link_font)
        painter.setPen(theme.color("accent_text"))
        rest = area.adjusted(self.gutter_width, 0, -M, 0)
        for place, text, _ in self.links(area, row):
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
            rest.setLeft(place.right() + S)
        painter.setFont(self._small_font)
        painter.setPen(theme.color("muted"))
        paint_text(painter, rest, row.request)

    def _paint_icon(self, painter: QPainter, left: int, line: QRect, name: str, tone: str) -> None:
        painter.drawPixmap(left, line.top() + (line.height() - _ICON) // 2, self._theme.pixmap(name, tone, _ICON))
